package main

import (
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const analystDeletes = `SELECT daifuku.request_delete('Product/tea', 0)`

// copyWithoutRights loads a dump such as Cloud SQL asks for into a new database.
func copyWithoutRights(t *testing.T, from *testenv.Database) *testenv.Database {
	t.Helper()
	bin, err := localpg.BinDir()
	testenv.Check(t, err)
	to, dump := testenv.Postgres(t), filepath.Join(t.TempDir(), "dump")
	finish(t, exec.Command(filepath.Join(bin, "pg_dump"), "--no-owner", "--no-acl", "--file", dump, from.URL)).prints()
	finish(t, exec.Command(filepath.Join(bin, "psql"), "-X", "-v", "ON_ERROR_STOP=1", "--file", dump, to.URL)).prints()
	return to
}

func TestDumpWithoutRightsLetsNoAnalystWrite(t *testing.T) {
	t.Parallel()
	store, original := t.TempDir(), testenv.Postgres(t)
	as(t, original)("replicate", "--once", "--store", store, "--schema", writeFile(t, "shop.daifuku", shopSchema)).prints()
	for name, mend := range map[string]func(shop){
		"roles":   func(s shop) { as(t, s.admin)("roles", "--role-prefix", s.rolePrefix).prints() },
		"a start": func(s shop) { as(t, s.owner)("replicate", "--once", "--store", store).prints() },
		"repair":  func(s shop) { as(t, s.owner)("verify", "--repair", "--store", store).prints() },
	} {
		s := shop{owner: copyWithoutRights(t, original), rolePrefix: "r" + strings.ToLower(rand.Text())}
		s.admin, _ = s.owner.AsNewUser("SUPERUSER")
		reader, user := s.owner.AsNewUser("")
		s.owner.Rows(`GRANT USAGE ON SCHEMA daifuku TO ` + user)
		if got := as(t, s.owner)("verify", "--store", store).fails(1, "faults that stand").Stdout; !strings.Contains(got, "every user may call daifuku.") {
			t.Errorf("before %s, verify printed %s", name, got)
		}
		mend(s)
		reader.Refuses("permission denied for function", analystDeletes)
		as(t, s.owner)("verify", "--store", store).prints("no faults")
		const open = `SELECT proname FROM pg_proc WHERE pronamespace = 'daifuku'::regnamespace AND has_function_privilege('public', oid, 'EXECUTE') ORDER BY 1`
		s.owner.Want(original.Rows(open), open)
	}
}

// A managed database's administrator may create roles, and has no right on the owner's tables.
func TestRolesScriptSuitsAnAdministratorWhoIsNoSuperuser(t *testing.T) {
	t.Parallel()
	db, prefix := testenv.Postgres(t), "r"+strings.ToLower(rand.Text())
	owner := as(t, db)
	owner("migrate", "up").prints()
	admin, _ := db.AsNewUser("CREATEROLE")
	admin.Rows(owner("roles", "--role-prefix", prefix).fails(1, "give the script").Stdout)
	owner("roles", "--role-prefix", prefix).prints("_analyst reads")

	analyst, name := db.AsNewUser("")
	db.Rows(`GRANT ` + prefix + `_analyst TO ` + name)
	analyst.Want("0", `SELECT count(*) FROM daifuku.records`)
	analyst.Refuses("permission denied", analystDeletes)
	as(t, analyst)("roles", "--role-prefix", prefix).fails(1, "may not")
}

func TestEachRoleDoesItsPartAcrossASwapOfColumns(t *testing.T) {
	t.Parallel()
	db, prefix := testenv.Postgres(t), "r"+strings.ToLower(rand.Text())
	owner := as(t, db)
	owner("migrate", "up").prints()
	admin, _ := db.AsNewUser("SUPERUSER")
	as(t, admin)("roles", "--role-prefix", prefix).prints()
	member := func(role string) *testenv.Database {
		user, name := db.AsNewUser("")
		admin.Rows(`GRANT ` + prefix + role + ` TO ` + name)
		return user
	}
	analyst, operator := member("_analyst"), member("_operator")
	owner("schema", "apply", writeFile(t, "v1.daifuku", "Item\n  n: int\n"), "--store", t.TempDir()).prints()
	s := serve(t, t.TempDir(), member("_replicator"), "--no-migrate")
	s.run("put", "Item/a", `{"n":1.5}`).prints()
	s.run("put", "Item/a", `{"n":2}`, "--rev", "0", "--wait").prints()
	analyst.Want("Item/a|0", `SELECT key, rev FROM daifuku.problems`)

	s.run("schema", "apply", writeFile(t, "v2.daifuku", "Item\n  n: decimal(..5)\n  stored history\n"), "--warehouse", db.URL).prints()
	s.run("put", "Item/a", `{"n":3}`, "--rev", "1", "--wait").prints()
	analyst.Want("6.5|3|0", `SELECT sum(n), (SELECT n FROM report.item_as_of(now())), (SELECT count(*) FROM daifuku.problems) FROM report.item_history`)
	operator.Want("Item/a|n", `UPDATE ops.item SET n = n * 2; SELECT key, path FROM daifuku.dry_run()`)
	s.run("erase", "Item/a", "--yes").prints()
	analyst.Want("3|0", `SELECT count(*) FILTER (WHERE _erased), count(n) FROM report.item_history`)
	s.run("verify").prints("no faults")
}
