package importer_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/importer"
	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/infer"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/exporter"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func (s site) put(id int, doc []byte) {
	_, err := s.Commit(s.t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Put, Key: ledger.Key(fmt.Sprint("Shop/1/Item/", id)), Doc: doc}}})
	testenv.Check(s.t, err)
}

func (s site) inferred() *schema.Schema {
	var survey infer.Survey
	for record, err := range exporter.Read(s.t.Context(), s, ledger.ExportOptions{}) {
		testenv.Check(s.t, err)
		survey.Add(record.Key, record.Doc)
	}
	source, _, err := survey.Draft()
	testenv.Check(s.t, err)
	return testenv.Schema(s.t, source)
}

func (s site) exportCSV(under *schema.Schema) (*bytes.Buffer, []exporter.Loss) {
	var file bytes.Buffer
	counts, err := exporter.CSV(&file, exporter.Read(s.t.Context(), s, ledger.ExportOptions{}), under)
	testenv.Check(s.t, err)
	return &file, counts.Losses
}

func TestOurOwnCSVComesBackUnchanged(t *testing.T) {
	t.Parallel()
	names := []string{"a", "b", "a.b", `"a"`, "", " a", "A", "_key", "=x", "a,b", "a\r\nb", "名前"}
	texts := []string{"", " ", "x", "a\r\nb\nc\r", `"`, "=1", "'", "NULL", `\N`, "1.50", "a,b", "\t", "Total", "A/1"}
	for seed := range uint64(40) {
		random, s := rand.New(rand.NewPCG(seed, 1)), newSite(t)
		var object func(depth int) []byte
		object = func(depth int) []byte {
			members := canon.Object{}
			for range 1 + random.IntN(4) {
				name := names[random.IntN(len(names))]
				if members[name] = canon.Quote(texts[random.IntN(len(texts))]); depth < 2 && random.IntN(3) == 0 {
					members[name] = object(depth + 1)
				}
			}
			return members.Bytes()
		}
		for id := range 4 {
			s.put(id, object(0))
		}
		for _, under := range []*schema.Schema{nil, s.inferred()} {
			file, losses := s.exportCSV(under)
			text := file.String()
			if said := s.load("a.csv", "", file, func(im *importer.Importer) { im.Schema = under }); said != "0 added, 0 updated, 4 unchanged, 0 rejected" || losses != nil {
				t.Fatalf("seed %d: %s\n%v\n%q\n%s\n%v", seed, said, losses, text, s.items(), under)
			}
		}
	}
}

func TestExportSaysWhatCSVCannotCarry(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put(1, []byte(`{"a":{"n":1},"b":[],"c":null,"d":{}}`))
	if _, losses := s.exportCSV(nil); len(losses) != 2 || losses[0].Values != 2 || losses[0].Column != "a.n" || losses[1].Values != 2 || losses[1].Key != "Shop/1/Item/1" {
		t.Errorf("got %+v", losses)
	}
}

func TestImportingAgainUnderAnInferredSchemaChangesNothing(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"a.csv":   "item_id,price,zip,since,address.city\n1,1.50,007,2026-01-31,Nara\n2,2e3,12,2026-02-01,\n",
		"a.jsonl": `{"item_id":1,"price":"1.50","lines":[{"price":"2.50"}]}` + "\n" + `{"item_id":2,"price":2}`,
	} {
		s := newSite(t)
		s.want(s.load(name, template, strings.NewReader(content)), "2 added")
		drafted := s.inferred()
		under := func(im *importer.Importer) { im.Schema = drafted }
		s.want(s.load(name, template, strings.NewReader(content), under), "0 updated, 2 unchanged, 0 rejected")
		s.want(s.load(name, template, strings.NewReader(strings.Replace(content, "1.50", "1.5", 1)), under), "1 updated, 1 unchanged")
	}
}
