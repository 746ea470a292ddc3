package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestTransferFromTheCommandLineAndItsAudit(t *testing.T) {
	t.Parallel()
	db, key := testenv.Postgres(t), filepath.Join(t.TempDir(), "key")
	s := serve(t, t.TempDir(), db)
	s.run("put", "Account/a", `{"balance":50}`).prints()
	s.run("put", "Account/b", `{"balance":0}`, "--wait").prints()
	daifuku(t, "audit", "keygen", key).prints()
	checkpoint := writeFile(t, "checkpoint", as(t, db)("audit", "checkpoint", "--key", key).prints())

	const transfer = `{"reason": "rent", "ops": [{"op": "increment", "key": "Account/a", "field": "balance", "by": -30, "min": 0},` + "\r\n" +
		`{"op": "increment", "key": "Account/b", "field": "balance", "by": 30}]}`
	s.run("transact", transfer).fails(1, "across_groups")
	s.run("transact", `{"opps": []}`).fails(1, `unknown field "opps"`)
	s.run("transact").fails(2, "on standard input")
	s.run("transact", `{"actor": "desk", "ops": []}`, "--actor", "till").fails(2, "--actor give different values")
	piped := command(t, "transact", "--across-groups", "--wait", "--actor", "teller")
	piped.Env, piped.Stdin = append(piped.Env, "DAIFUKU_URL="+s.url), strings.NewReader("\ufeff"+transfer)
	finish(t, piped).prints(`"commits":[{"group":"Account/a","commit":2,`)
	s.run("transact", transfer, "--across-groups").fails(1, "guard_failed")
	s.run("get", "Account/a", "Account/b", "--snapshot").prints(`{"balance":20}`, `{"balance":30}`)
	db.Want("2|teller|rent", `SELECT count(*), actor, reason FROM daifuku.commits WHERE transaction_id IS NOT NULL GROUP BY 2, 3`)

	// The checkpoint is older than the transfer, so only the part that is left can tell.
	check := []string{"audit", "verify", checkpoint, "--public-key", key + ".pub"}
	as(t, db)(check...).prints()
	db.Rows(`SET search_path = daifuku; ALTER TABLE commit_log DISABLE TRIGGER USER; ALTER TABLE change_log DISABLE TRIGGER USER;
		DELETE FROM commit_log WHERE group_key = 'Account/a' AND commit_no = 2; DELETE FROM change_log WHERE group_key = 'Account/a' AND commit_no = 2;
		DELETE FROM cursors WHERE group_key = 'Account/a'; RESET search_path`)
	if o := as(t, db)(check...); o.Code != 1 || !strings.Contains(o.Stdout, "Account/a, commit 2: the warehouse lacks this part of the transaction") {
		t.Errorf("got %+v", o.Outcome)
	}
}
