package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/csv"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

func readHeads(text string, key ed25519.PublicKey) (heads []Head, _ error) {
	c, err := openCheckpoint("today", strings.NewReader(text), key, "")
	for ; err == nil && c.next != nil; err = c.advance() {
		heads = append(heads, *c.next)
	}
	return heads, err
}

func TestACheckpointCannotBeChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	testenv.Check(t, WriteKeys(path, path+".pub"))
	if WriteKeys(path, path+".other") == nil {
		t.Error("a key was overwritten")
	}
	private, privateErr := ReadPrivateKey(path)
	public, publicErr := ReadPublicKey(path + ".pub")
	testenv.Check(t, errors.Join(privateErr, publicErr))

	heads := []Head{{"A/1", 3, ledger.Hash{1}}, {"A/2", 4, ledger.Hash{2}}}
	var file strings.Builder
	groups, commits, err := WriteCheckpoint(&file, private, func(begin func(Header) error, visit func(Head) error) error {
		return errors.Join(begin(Header{Position: 12, MadeAt: time.Now()}), visit(heads[0]), visit(heads[1]))
	})
	if groups != 2 || commits != 7 || err != nil {
		t.Fatalf("got %d groups, %d commits, %v", groups, commits, err)
	}
	text := file.String()
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n")} {
		if got, err := readHeads(saved, public); err != nil || !slices.Equal(got, heads) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	line := slices.Collect(strings.Lines(text))
	for _, forged := range []struct{ text, says string }{
		{strings.Replace(text, `"commit":3`, `"commit":2`, 1), "does not match its signature"},
		{strings.Replace(text, `"position":12`, `"position":13`, 1), "does not match its signature"},
		{line[0] + line[2] + line[3], "does not match its signature"},
		{line[0] + line[2] + line[1] + line[3], "does not match its signature"},
		{line[0] + line[1] + line[2], "cut short"},
		{text + line[1], "today:5: there is more"},
		{line[0] + "{\n" + line[3], "today:2:"},
		{line[1], "not a checkpoint"},
	} {
		if _, err := readHeads(forged.text, public); err == nil || !strings.Contains(err.Error(), forged.says) {
			t.Errorf("got %v, want %q, for\n%s", err, forged.says, forged.text)
		}
	}
}

func TestUsersTextStaysTextInEveryFormat(t *testing.T) {
	row := Row{Actor: "=1+1", Reason: "<script>\x1b[2J", Op: "add", Key: "A/1", Path: "n", New: []byte(`"1"`)}
	written := map[string]string{}
	for name, write := range Formats {
		var out strings.Builder
		testenv.Check(t, write(&out, Report{Title: "<script>"}, func(visit func(Row) error) error { return visit(row) }))
		written[name] = out.String()

		cut := errors.New("the warehouse went away")
		if err := write(new(bytes.Buffer), Report{}, func(visit func(Row) error) error { return errors.Join(visit(row), cut) }); !errors.Is(err, cut) {
			t.Errorf("%s: a report that was cut off gives %v", name, err)
		}
	}
	if page := written["html"]; strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("the page is %s", page)
	}
	if table := written["table"]; strings.Contains(table, "\x1b") || !strings.Contains(table, "=1+1") {
		t.Errorf("the table is %q", table)
	}
	if text := written["json"]; strings.Contains(text, "old_value") || !strings.Contains(text, `"new_value": "1"`) {
		t.Errorf("the JSON is %s", text)
	}
	cells, err := csv.NewReader(strings.NewReader(written["csv"])).ReadAll()
	if err != nil || cells[1][1] != "'=1+1" || cells[1][11] != "" || cells[1][12] != `"1"` {
		t.Errorf("the sheet is %q, %v", cells, err)
	}
}

func TestAPeriodIncludesBothOfItsEnds(t *testing.T) {
	tokyo := time.FixedZone("", 9*3600)
	for _, tt := range []struct {
		from, to   string
		difference bool
		want       string
	}{
		{"2026-03-01", "2026-03-01", false, "02-28 14:59:59.999999 to 03-01 14:59:59.999999"},
		{"2026-03-01 09:00:00+00", "2026-03-01T19:00", false, "03-01 08:59:59.999999 to 03-01 10:00:00"},
		{"2026-03-01 09:00:00 UTC", "2026-03-01T19:00", true, "03-01 09:00:00 to 03-01 10:00:00"},
		{"2026/3/1 9:00 +09:00", " 2026-03-01 09:00 (UTC) ", false, "02-28 23:59:59.999999 to 03-01 09:00:00"},
		{"2026-03-01t09:00:00.5z", "2026-03-01 -0500", true, "03-01 09:00:00.5 to 03-02 04:59:59.999999"},
		{"2026-03-02", "2026-03-01", false, "--to is before --from"},
	} {
		const layout = "01-02 15:04:05.999999"
		q := Query{Difference: tt.difference}
		_, err := q.SetPeriod(tt.from, tt.to, tokyo, "--")
		got := q.After.UTC().Format(layout) + " to " + q.Through.UTC().Format(layout)
		if err != nil {
			got = err.Error()
		}
		if got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
	if _, err := new(Query).SetPeriod("1/3/2026", "", tokyo, "--"); err == nil || !strings.HasPrefix(err.Error(), "--from: ") {
		t.Errorf("got %v", err)
	}
}
