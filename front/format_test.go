package front

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cloud.google.com/go/datastore"
	"github.com/cockroachdb/pebble/v2"

	"github.com/daifuku-ledger/daifuku/front/internal/store/cloud"
	"github.com/daifuku-ledger/daifuku/internal/outbox"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/internal/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// testdata/format1 is an embedded store that a build of format 1 wrote. Never regenerate it.
func TestFormat1OpensWhole(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		if project, ok := strings.CutPrefix(location, cloud.Scheme); ok {
			dir := t.TempDir()
			testenv.Check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
			copyToDatastore(t, dir, project)
		} else {
			testenv.Check(t, os.CopyFS(location, os.DirFS("testdata/format1")))
		}
		s := startServer(t, sharedStore(t, location), Options{})
		const shop = "Shop/a%2Fb"
		s.wantRecord(shop, strong, `1 {"n":9007199254740994,"name":"大福"}`)
		s.wantRecord(shop, ledger.GetOptions{Rev: new(int64(0))}, `0 {"n":9007199254740993,"name":"大福"}`)
		s.wantRecord(shop+"/Order/o2", strong, "deleted")
		s.wantRecord("Shop/3", strong, "0 {}")

		repeat := s.must(ledger.Transaction{
			IdempotencyKey: "k", IfCommit: new(int64(1)), Origin: ledger.Origin{Actor: "till", Reason: "sale"},
			Ops: []ledger.Op{
				{Op: ledger.Check, Key: shop, If: []byte(`{"name":"大福"}`)}, add(shop+"/Order", `{"total":1.10}`), add(shop+"/Order/o2", `{}`),
				{Op: ledger.Increment, Key: shop, Field: "n", By: "1", Min: "0"},
			},
		})
		next := s.must(ops(add(shop+"/Order/o3", `{}`)))
		page, err := s.List(t.Context(), shop+"/Order", ledger.ListOptions{})
		testenv.Check(t, err)
		status, err := s.Outbox().Backlog(t.Context())
		testenv.Check(t, err)
		got := fmt.Sprint(repeat.Hash.String()[:8], " ", page.Records[0].Key.ID(), " ", *page.Count, next.Records[0].Seq, status.Backlog)
		if want := "0d6ccadb ftosrnzz52zikdc35tt4vfztta 2 3 6"; got != want {
			t.Errorf("the repeat's hash, a generated id, the count, the next seq and the backlog are %s, want %s", got, want)
		}

		var prev ledger.Hash
		for no := int64(1); no <= 4; no++ {
			commits, err := s.Outbox().Commits(t.Context(), []outbox.Place{{Group: shop, No: no}}, 1)
			testenv.Check(t, err)
			if err := commits[0].Verify(s.meta.last().LedgerID); err != nil || commits[0].Prev != prev {
				t.Errorf("commit %d breaks the chain: %v", no, err)
			}
			prev = commits[0].Hash
		}
	})
}

// copyToDatastore writes an embedded store's entities as docs/format.md says, with none of our store code.
func copyToDatastore(t *testing.T, dir, project string) {
	db, err := pebble.Open(dir, &pebble.Options{ReadOnly: true})
	testenv.Check(t, err)
	defer db.Close()
	client, err := datastore.NewClient(t.Context(), project)
	testenv.Check(t, err)
	defer client.Close()
	entities, err := db.NewIter(nil)
	testenv.Check(t, err)
	defer entities.Close()
	for entities.First(); entities.Valid(); entities.Next() {
		parts, fields := strings.Split(string(entities.Key()), "\x00"), wire.NewReader(entities.Value())
		key := datastore.NameKey("Daifuku"+parts[0], "d:"+parts[2], nil)
		if parts[1] != "" {
			key.Parent = datastore.NameKey("DaifukuHead", "d:"+parts[1], nil)
		}
		properties := datastore.PropertyList{{Name: "value", Value: fields.Bytes(), NoIndex: true}}
		if doc := fields.Bytes(); doc != nil {
			properties = append(properties, datastore.Property{Name: "doc", Value: doc, NoIndex: true})
		}
		_, err := client.Put(t.Context(), key, &properties)
		testenv.Check(t, err)
	}
}
