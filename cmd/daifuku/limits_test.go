package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const storesSchema = `
Store
  name: string
  Customer
    name: string
    email: string personal
    visits: int
    address personal
      street: string
    contacts[]
      phone: string personal
    stored history
  Sale
    total: decimal
    card: string personal
`

// The first is in each personal field. The second is in all that belongs to the second store, its key too.
const personalSecret, otherSecret = "personal-7f3a", "other-9c1e"

const otherStore = "Store/1" + otherSecret

// stores has two, each with history, an erasure, a hold, a misfit, follow-ups and jobs. A replicator that is not the owner keeps it up.
func stores(t *testing.T) shop {
	t.Helper()
	s := shop{owner: testenv.Postgres(t), rolePrefix: "r" + strings.ToLower(rand.Text())}
	s.admin, _ = s.owner.AsNewUser("SUPERUSER")
	as(t, s.owner)("migrate", "up").prints()
	as(t, s.admin)("roles", "--role-prefix", s.rolePrefix).prints()
	file := writeFile(t, "stores.daifuku", storesSchema)
	as(t, s.owner)("schema", "apply", file).prints()
	replicator, _ := s.user("replicator")
	s.server = serve(t, t.TempDir(), replicator, "--schema", file)
	for store, name := range map[ledger.Key]string{"Store/1": "own", otherStore: otherSecret} {
		customer := fmt.Sprintf(`{"name":%q,"email":%q,"address":{"street":%[2]q},"contacts":[{"phone":%[2]q}]}`, name, personalSecret)
		s.commit(add(store, `{}`), add(store+"/Customer/1", customer), add(store+"/Customer/2", customer), add(store+"/Sale/1", `{"total":5,"card":"`+personalSecret+`"}`))
		s.commit(patch(store+"/Customer/1", `{"visits":1}`))
		s.run("erase", string(store)+"/Customer/2", "--personal", "--yes", "--reason", name).prints()
		s.run("hold", string(store), "--reason", name).prints()
		s.owner.Rows(`SELECT daifuku.request_patch($1, 0, $2, $3)`, store+"/Sale/1", `{"total":"`+name+`"}`, name)
		s.owner.Rows(`SELECT daifuku.request_patch($1, 0, $2, $3)`, store, `{"name":"`+name+`"}`, name)
		timed := ops(add(store+"/Sale/2", `{}`))
		timed.Reason, timed.Then = name, []ledger.Step{{Ops: []ledger.Op{patch(store, `{"name":"`+name+`"}`)}, After: time.Hour}}
		_, err := s.client(0).Commit(t.Context(), timed)
		testenv.Check(t, err)
	}
	testenv.Eventually(t, "the jobs have ended", func() bool {
		return s.owner.Rows(`SELECT count(*), (SELECT count(*) FROM daifuku.timers) FROM daifuku.jobs WHERE state = 'done'`) == "4|2"
	})
	s.admin.Rows(`ANALYZE`)
	return s
}

// arguments has values to try for each type that a function takes.
func (s shop) arguments() map[string][]string {
	var jobs []string
	for job := range strings.Lines(s.owner.Rows(`SELECT quote_literal(job) FROM daifuku.jobs`)) {
		jobs = append(jobs, strings.TrimSpace(job))
	}
	// The key is made up within the call, and a result that only repeats it is no leak.
	return map[string][]string{
		"text": {"'" + otherStore + "/Customer/1'", "'" + otherStore + "'", "'Customer'", "'Store'"}, "text[]": {"ARRAY['" + otherStore + "/Customer/1']"},
		"uuid": jobs, "timestamp with time zone": {"now()"}, "bigint": {"0"}, "integer": {"100"}, "bigint[]": {"'{0}'"}, "boolean": {"true"}, "jsonb": {"'[]'"},
	}
}

// leaks walks the catalog as a user, and names each table, view and function that gives a secret. So it also covers whatever is added later.
func (s shop) leaks(t *testing.T, user *testenv.Database, prelude, secret string) (found []string) {
	t.Helper()
	conn, err := user.Conn(t.Context())
	testenv.Check(t, err)
	defer conn.Close()
	// PostgreSQL runs a cheap function before any filter that no barrier protects, and this one tells what it saw.
	_, err = conn.ExecContext(t.Context(), `CREATE OR REPLACE FUNCTION pg_temp.peek(seen text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$ BEGIN
		IF strpos(seen, '`+secret+`') > 0 THEN RAISE EXCEPTION 'saw it' USING ERRCODE = 'LEAKS'; END IF; RETURN true; END $$`)
	testenv.Check(t, err)
	try := func(name, rows, but string) {
		_, err := conn.ExecContext(t.Context(), fmt.Sprintf(`BEGIN; %s SELECT count(*) FROM %s r WHERE pg_temp.peek(replace(r::text, '%s', ''))`, prelude, rows, but))
		if pq.As(err, "LEAKS") != nil && !slices.Contains(found, name) {
			found = append(found, name)
		}
		_, err = conn.ExecContext(t.Context(), `ROLLBACK`)
		testenv.Check(t, err)
	}
	const ours = `nspname NOT LIKE 'pg\_%' AND nspname <> 'information_schema'`
	for relation := range strings.Lines(s.admin.Rows(`SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'v', 'm', 'p') AND (` + ours + ` OR relname IN ('pg_stats', 'pg_stats_ext')) ORDER BY 1`)) {
		try(strings.TrimSpace(relation), relation, "")
	}
	values := s.arguments()
	for function := range strings.Lines(s.admin.Rows(`SELECT p.oid::regproc, oidvectortypes(proargtypes) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
		WHERE prorettype <> 'trigger'::regtype AND provolatile <> 'i' AND ` + ours)) {
		name, types, _ := strings.Cut(strings.TrimSpace(function), "|")
		calls := []string{""}
		for _, argument := range slices.DeleteFunc(strings.Split(types, ", "), func(name string) bool { return name == "" }) {
			var longer []string
			for _, call := range calls {
				for _, value := range append(values[argument], "NULL") {
					longer = append(longer, call+", "+value+"::"+argument)
				}
			}
			calls = longer
		}
		for _, call := range calls {
			echo := ""
			if strings.Contains(call, otherStore) {
				echo = otherStore
			}
			try(name+"()", name+"("+strings.TrimPrefix(call, ", ")+")", echo)
		}
	}
	return found
}

func TestNoRoleFindsASecretAnywhereInTheCatalog(t *testing.T) {
	t.Parallel()
	s := stores(t)
	analyst, _ := s.user("analyst")
	for secret, places := range map[string][]string{
		personalSecret: {"daifuku.change_log", "report.customer_history", "report.customer__contacts", "report.sale_as_of()", "daifuku.feed()", "daifuku.live_revisions()", "pg_stats"},
		otherSecret:    {"daifuku.commits", "daifuku.jobs", "daifuku.holds", "daifuku.timers", "daifuku.cursors", "masked.customer", "masked.customer_as_of()"},
	} {
		if found := s.leaks(t, analyst, "", secret); slices.ContainsFunc(places, func(place string) bool { return !slices.Contains(found, place) }) {
			t.Fatalf("the walk finds %s only in %q", secret, found)
		}
	}
	reader, _ := s.user("reader")
	if found := s.leaks(t, reader, "", personalSecret); found != nil {
		t.Errorf("a reader finds personal values in %q", found)
	}

	users := map[string]*testenv.Database{}
	for _, role := range []string{"reader", "analyst", "operator", "approver"} {
		var name string
		users[role], name = s.user(role)
		as(t, s.owner)("grant", name, "--under", "Store/1").prints("is limited to the keys under Store/1")
	}
	// These come after the first grant: a kind, a changed view, a migration's table, and more history.
	as(t, s.owner)("schema", "apply", writeFile(t, "next.daifuku", strings.Replace(storesSchema, "total: decimal", "total: decimal\n    note: string", 1)+"  Shelf\n    label: string\n")).prints()
	s.owner.Rows(`CREATE TABLE daifuku.added_later AS SELECT '` + otherSecret + `' AS anything; INSERT INTO daifuku.applied_migrations SELECT 0 WHERE false`)
	s.run("put", otherStore+"/Sale/3", `{"total":1}`, "--wait").prints()
	for role, user := range users {
		for _, prelude := range []string{"", "SET LOCAL ROLE " + s.rolePrefix + "_" + role + ";"} {
			if found := s.leaks(t, user, prelude, otherSecret); found != nil {
				t.Errorf("a limited %s finds the other store in %q, after %q", role, found, prelude)
			}
		}
	}
	if found := s.leaks(t, users["reader"], "", personalSecret); found != nil {
		t.Errorf("a limited reader finds personal values in %q", found)
	}
}

func TestALimitedRoleStillDoesItsJob(t *testing.T) {
	t.Parallel()
	s := stores(t)
	team := s.rolePrefix + "_team"
	s.admin.Rows(`CREATE ROLE ` + team + ` IN ROLE ` + s.rolePrefix + `_operator, ` + s.rolePrefix + `_approver`)
	member, _ := s.owner.AsNewUser("IN ROLE " + team)
	analyst, _ := s.user("analyst")
	const counts = `SELECT (SELECT count(*) FROM report.customer), (SELECT count(*) FROM report.customer_history), (SELECT count(*) FROM masked.customer_as_of(now())),
		(SELECT count(*) FROM daifuku.revisions), (SELECT count(*) FROM daifuku.commits), (SELECT count(DISTINCT key) FROM daifuku.feed(0, 1000)), (SELECT count(*) FROM daifuku.jobs)`
	all := analyst.Rows(counts)
	prepared, err := member.Prepare(`SELECT count(*) FROM report.customer`)
	testenv.Check(t, err)
	defer prepared.Close()
	var before, after int
	testenv.Check(t, prepared.QueryRow().Scan(&before))
	as(t, s.owner)("grant", s.rolePrefix+"_replicator", "--under", "Store/1").fails(1, "it can replicate")
	as(t, s.owner)("grant", "nobody", "--under", "Store/1").fails(1, "no such role")
	as(t, s.owner)("grant", team, "--under", "Store//").fails(1, "Store//")
	as(t, s.owner)("grant", team, "--under", "Store/1/Customer/1", "--under", "Store/1/Sale").prints()
	member.Want("1|2|1|4|3|3|1", counts)
	as(t, s.owner)("grant", team, "--under", "Store/1").prints()
	as(t, member)("grant", team, "--everything").fails(1, "only the owner")
	as(t, analyst)("grant").prints(team, "Store/1")
	if testenv.Check(t, prepared.QueryRow().Scan(&after)); before != 4 || after != 2 {
		t.Errorf("a prepared statement counts %d and then %d", before, after)
	}
	member.Want("2|4|2|8|7|5|2", counts)
	analyst.Want(all, counts)
	member.Want("true", `SELECT error LIKE 'schema_violation: %total%' FROM daifuku.change_requests WHERE state = 'refused'`)
	as(t, member)("audit", "record", "Store/1/Customer/1").prints("visits")

	const limited = "limited to the keys under Store/1"
	member.Refuses(limited, `INSERT INTO ops.sale (_parent_key) VALUES ($1)`, otherStore)
	member.Refuses(limited, `SELECT daifuku.request_delete($1, 1)`, otherStore)
	member.Refuses(limited, `SELECT daifuku.undo_job($1)`, s.owner.Rows(`SELECT job FROM daifuku.change_requests WHERE key = $1`, otherStore))
	member.Want("0", `SELECT daifuku.retry_followups($1)`, s.owner.Rows(`SELECT chain FROM daifuku.timers WHERE group_key = $1`, otherStore))
	member.Rows(`UPDATE ops.customer SET visits = 7`)
	as(t, member)("job", "show", "--wait", member.Rows(latestJob)).prints("2 applied")
	analyst.Want("14", `SELECT sum(visits) FROM report.customer WHERE visits = 7`)
	as(t, s.owner)("job", "policy", "--require-approval").prints()
	s.owner.Rows(`UPDATE ops.customer SET visits = 8`)
	member.Refuses(limited, `SELECT daifuku.approve_job($1)`, s.owner.Rows(latestJob))

	s.run("verify").prints()
	copyWithoutRights(t, s.owner).Want("0|1", `SELECT count(*), (SELECT count(*) FROM daifuku.grants WHERE replaced_at IS NULL) FROM daifuku.unguarded()`)
	s.owner.Rows(`ALTER TABLE report.sale DISABLE ROW LEVEL SECURITY`)
	if got := s.run("verify").fails(1, ""); !strings.Contains(got.Stdout, "can read all of report.sale") {
		t.Errorf("got %+v", got)
	}
	as(t, s.owner)("grant", team, "--everything").prints("no limit")
	s.run("verify").prints()
	member.Want("4", `SELECT count(*) FROM ops.customer`)
}

func TestMaskedFollowsTheSchema(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	reader, _ := s.user("reader")
	apply := func(source string) outcome {
		return as(t, s.owner)("schema", "apply", writeFile(t, "next.daifuku", source))
	}
	wantTwins := func() {
		t.Helper()
		const shape = `SELECT relname, attname, format_type(atttypid, NULL) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
			WHERE relnamespace = $1::regnamespace AND relkind IN ('r', 'v') AND relname !~ '^_' ORDER BY relname, attnum`
		testenv.Eventually(t, "the schema is ready", func() bool { return s.owner.Rows(`SELECT bool_and(ready) FROM daifuku.schema_versions`) == "true" })
		s.owner.Want(s.owner.Rows(shape, "report"), shape, "masked")
	}
	const tea = `SELECT (SELECT name FROM masked.%[1]s WHERE _id = 'tea'), (SELECT name FROM masked.%[1]s_history WHERE _id = 'tea'), name, price FROM masked.%[1]s_as_of(now()) WHERE _id = 'tea'`
	reader.Want("Tea|Tea|Tea|1.10", fmt.Sprintf(tea, "product"))
	reader.Refuses("permission denied", `SELECT FROM report.product`)
	apply(strings.Replace(shopSchema, "name: string", "name: string personal", 1)).prints()
	reader.Want("|||1.10", fmt.Sprintf(tea, "product"))
	wantTwins()

	s.owner.Rows(`CREATE VIEW public.mine AS SELECT stars FROM masked.review_as_of(now())`)
	const next = "Product as item\n  name: string personal\n  price: float\n  Review\n    text: string\n"
	apply(next).fails(1, "mine")
	s.owner.Rows(`DROP VIEW public.mine`)
	apply(next).prints()
	wantTwins()
	reader.Want("|||1.1", fmt.Sprintf(tea, "item"))
}
