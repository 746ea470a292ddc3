package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// signedShop has four commits in Product/tea and one in Product/rice, and a checkpoint of them.
func signedShop(t *testing.T) (_ shop, checkpoint, publicKey string) {
	t.Helper()
	s, key := openShop(t), filepath.Join(t.TempDir(), "key")
	for _, price := range []string{"2", "3", "4"} {
		_, _, err := s.client(time.Minute).CommitAndWait(t.Context(), ops(patch("Product/tea", `{"price":`+price+`}`)))
		testenv.Check(t, err)
	}
	analyst, _ := s.user("analyst")
	daifuku(t, "audit", "keygen", key).prints()
	return s, writeFile(t, "checkpoint", as(t, analyst)("audit", "checkpoint", "--key", key).prints()), key + ".pub"
}

// recompute gives a group's commits the digests and hashes that fit what its rows now hold.
func recompute(t *testing.T, admin *testenv.Database, group ledger.Key) {
	t.Helper()
	admin.Rows(`UPDATE daifuku.change_log SET digest = sha256(salt || convert_to(replace(doc::text, ' ', ''), 'UTF8')) WHERE group_key = $1`, group)
	w, err := warehouse.Open(admin.URL)
	testenv.Check(t, err)
	defer w.Close()
	held, err := w.Port().Identity(t.Context())
	testenv.Check(t, err)
	var prev ledger.Hash
	inspect := func(tick func(*ledger.Commit)) []ledger.Fault {
		_, faults, err := w.Port().Inspect(t.Context(), held.LedgerID, []ledger.Key{group}, nil, tick)
		testenv.Check(t, err)
		return faults
	}
	inspect(func(stored *ledger.Commit) {
		c := *stored
		c.Prev = prev
		prev = c.Sum(held.LedgerID)
		admin.Rows(`WITH c AS (UPDATE daifuku.cursors SET commit_no = $2, hash = $4 WHERE group_key = $1)
			UPDATE daifuku.commit_log SET prev_hash = $3, hash = $4 WHERE group_key = $1 AND commit_no = $2`, group, c.No, c.Prev[:], prev[:])
	})
	if faults := inspect(func(*ledger.Commit) {}); len(faults) > 0 {
		t.Fatalf("the forgery would not pass without a checkpoint: %v", faults)
	}
}

func TestCheckpointCatchesEachTampering(t *testing.T) {
	t.Parallel()
	const tea = ` WHERE group_key = 'Product/tea' AND commit_no `
	inHistory := func(statement string) string {
		return fmt.Sprintf(statement+"; ", "commit_log") + fmt.Sprintf(statement+"; ", "change_log")
	}
	for name, tt := range map[string]struct {
		damage     string
		recomputed bool
		want       string
	}{
		"an edited document": {damage: `UPDATE change_log SET doc = '{"name":"Tea","price":9}'` + tea + `= 2`, want: "Product/tea, commit 2: revision 1 of Product/tea is missing or does not match"},
		"a blanked document": {damage: `UPDATE change_log SET doc = NULL, salt = NULL` + tea + `= 2`, want: "no commit erases it"},
		"an edited actor":    {damage: `UPDATE commit_log SET actor = 'nobody'` + tea + `= 1`, want: "commit 1 does not match its hash"},
		"a change's time":    {damage: `UPDATE change_log SET committed_at = '2001-01-01'` + tea + `= 2`, want: "Product/tea, commit 2"},
		"a change's kind":    {damage: `UPDATE change_log SET kind = '~note'` + tea + `= 2`, want: "Product/tea, commit 2"},
		"a removed commit":   {damage: inHistory(`DELETE FROM %s` + tea + `= 2`), want: "missing: Product/tea, commit 2"},
		"a removed last commit": {
			damage: inHistory(`DELETE FROM %s` + tea + `= 4`), recomputed: true, want: "commit 4: the checkpoint has this commit",
		},
		"reordered commits": {
			damage: inHistory(`UPDATE %s SET commit_no = -commit_no`+tea+`IN (2, 3)`) + inHistory(`UPDATE %s SET commit_no = commit_no + 5`+tea+`< 0`),
			want:   "commit 2 does not match its hash",
		},
		"a removed group": {
			damage: inHistory(`DELETE FROM %s WHERE group_key = 'Product/rice'`) + `DELETE FROM cursors WHERE group_key = 'Product/rice'`,
			want:   "Product/rice, commit 1: the checkpoint has this group",
		},
		"a recomputed chain": {
			damage: `UPDATE change_log SET doc = '{"name":"Tea","price":9}'` + tea + `= 2`, recomputed: true, want: "has been rewritten",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, checkpoint, publicKey := signedShop(t)
			s.Stop(os.Interrupt, time.Minute)
			analyst, _ := s.user("analyst")
			as(t, analyst)("audit", "verify", checkpoint, "--public-key", publicKey).prints("the 5 commits signed")
			s.admin.Rows(`SET search_path = daifuku; ` + inHistory(`ALTER TABLE %s DISABLE TRIGGER USER`) + tt.damage)
			if tt.recomputed {
				recompute(t, s.admin, "Product/tea")
			}
			got := as(t, analyst)("audit", "verify", checkpoint, "--public-key", publicKey).fails(1, "does not match the checkpoint")
			if !strings.Contains(got.Stdout, tt.want) {
				t.Errorf("got %s, want it to hold %s", got.Stdout, tt.want)
			}
		})
	}
}

func TestCheckpointOutlivesWritesAndErasuresButNoEdit(t *testing.T) {
	t.Parallel()
	s, checkpoint, publicKey := signedShop(t)
	s.run("put", "Product/salt", `{}`, "--wait").prints()
	s.run("erase", "Product/tea", "--yes").prints()
	verify := func(content string) outcome {
		return as(t, s.owner)("audit", "verify", writeFile(t, "copy", content), "--public-key", publicKey)
	}
	file, err := os.ReadFile(checkpoint)
	testenv.Check(t, err)
	signed := string(file)
	lines := slices.Collect(strings.Lines(signed))
	verify("\ufeff"+strings.ReplaceAll(signed, "\n", "\r\n\r\n")).prints("the 5 commits signed", "2 commits since, which erase 1 key")
	verify(strings.Replace(signed, `"commit":4`, `"commit":3`, 1)).fails(1, "does not match its signature")
	verify(lines[0]+lines[2]+lines[3]).fails(1, "does not match its signature")
	verify(lines[0]+lines[1]).fails(1, "cut short")
	verify(signed+signed).fails(1, "more after the signature")
	verify("").fails(1, "is not a checkpoint")
	verify(strings.Replace(signed, "Z\"", "\"", 1)).fails(1, "header has been changed")

	other := filepath.Join(t.TempDir(), "other")
	daifuku(t, "audit", "keygen", other).prints()
	daifuku(t, "audit", "keygen", other).fails(1, "exists")
	as(t, s.owner)("audit", "verify", checkpoint, "--public-key", other+".pub").fails(1, "another key")
	as(t, s.owner)("audit", "verify", checkpoint, "--public-key", other).fails(1, "not an Ed25519 public key")
}
