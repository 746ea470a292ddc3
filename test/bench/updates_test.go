//go:build linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// againstPostgres sets daifuku serve, on the embedded store, against a PostgreSQL server that keeps history with a trigger.
func againstPostgres(tb testing.TB, s scale) []outcome {
	many := s.manyAccounts()
	spread, typed, direct := servedUpdates(s, "spread out", many), updatesUntilTyped(s, many), bestDirectUpdates(tb, s, "spread out", many, 16, busyClients)
	hot, directHot := servedUpdates(s, "one hot row", 1), bestDirectUpdates(tb, s, "one hot row", 1, 1, 4, 16)
	alternate(tb, s.rounds, spread, direct, typed, directHot, hot)
	return []outcome{
		{"Updates over HTTP, spread out: against PostgreSQL with a history trigger", spread, direct, target{rateAtLeast: 1.5}},
		{"The same, until all is in typed tables", typed, direct, target{rateAtLeast: 0.8}},
		{"Updates over HTTP, one hot row: against the same", hot, directHot, target{rateAtLeast: 4}},
	}
}

// servedUpdates enforces the schema, as the baseline does its columns, and has no warehouse.
func servedUpdates(s scale, shape string, accounts int) *side {
	return &side{name: "Daifuku, " + shape, trial: func(tb testing.TB) sample {
		server := startServer(tb, "--store", storeOf(tb, accounts), "--schema", schemaFile(tb, accountSchema))
		update := httpDeposits(tb, server.url, accounts)
		warmUp := drive(tb, busyClients, s.trial/3, update)
		got := drive(tb, busyClients, s.trial, update)
		got.note = server.peak()
		checkBalances(tb, server, accounts, warmUp.done+got.done)
		return got
	}}
}

// pipeline is a server with a warehouse, whose typed table has every account.
type pipeline struct {
	*server
	db     *testenv.Database
	update operation
}

func startPipeline(tb testing.TB, accounts int) pipeline {
	p := pipeline{db: newPostgres(tb)}
	p.server = startServer(tb, "--store", storeOf(tb, accounts), "--schema", schemaFile(tb, accountSchema), "--warehouse", p.db.URL)
	p.awaitShipped(tb)
	p.update = httpDeposits(tb, p.url, accounts)
	return p
}

// awaitTyped returns once the typed table has exactly so many deposits.
func (p pipeline) awaitTyped(tb testing.TB, deposits int) {
	for began := time.Now(); p.db.Rows(`SELECT sum(balance) FROM report.account`) != fmt.Sprint(deposits); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 10*time.Minute {
			tb.Fatalf("the typed table has not come to %d deposits", deposits)
		}
	}
}

func updatesUntilTyped(s scale, accounts int) *side {
	return &side{name: "Daifuku, spread out, until typed", trial: func(tb testing.TB) sample {
		p := startPipeline(tb, accounts)
		warmUp := drive(tb, busyClients, s.trial/3, p.update)
		p.awaitTyped(tb, warmUp.done)
		got := drive(tb, busyClients, 2*s.trial, p.update)
		rest := metered(func() { p.awaitTyped(tb, warmUp.done+got.done) })
		got.elapsed, got.serverCPU, got.note = got.elapsed+rest.elapsed, got.serverCPU+rest.serverCPU, p.peak()
		return got
	}}
}

const accountTables = `
CREATE TABLE account (
	id bigint PRIMARY KEY, rev bigint NOT NULL DEFAULT 0, changed_at timestamptz NOT NULL DEFAULT now(), balance bigint NOT NULL,
	city text, email text, name text, note text, status text, street text
) WITH (fillfactor = 70);
CREATE TABLE account_history (LIKE account, PRIMARY KEY (id, rev));
CREATE FUNCTION keep_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO account_history VALUES (OLD.*);
	RETURN NULL;
END $$;
CREATE TRIGGER keep_history AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION keep_history()`

// bestDirectUpdates gives PostgreSQL the number of connections that suits it best, as a pool would.
func bestDirectUpdates(tb testing.TB, s scale, shape string, accounts int, connections ...int) *side {
	var ways []*side
	for _, n := range connections {
		ways = append(ways, directUpdates(s, shape, accounts, n))
	}
	return fastest(tb, ways...)
}

func directUpdates(s scale, shape string, accounts, connections int) *side {
	return &side{name: fmt.Sprintf("PostgreSQL, %s, %d connections", shape, connections), trial: func(tb testing.TB) sample {
		db := newPostgres(tb)
		db.Want("on|on", `SELECT current_setting('fsync'), current_setting('synchronous_commit')`)
		db.Rows(accountTables)
		db.Rows(`INSERT INTO account SELECT i - 1, 0, now(), a.* FROM json_array_elements($1) WITH ORDINALITY d (doc, i),
			json_to_record(doc) a (balance bigint, city text, email text, name text, note text, status text, street text)`, accountsJSON(tb, accounts))
		db.Rows(`VACUUM ANALYZE account`)
		update := sqlCalls(tb, db.URL, connections, accounts, `UPDATE account SET balance = balance + 1, rev = rev + 1, changed_at = now() WHERE id = $1`)
		warmUp := drive(tb, connections, s.trial/3, update)
		got := drive(tb, connections, s.trial, update)
		db.Want(fmt.Sprintf("%d|%[1]d", warmUp.done+got.done), `SELECT sum(balance), (SELECT count(*) FROM account_history) FROM account`)
		return got
	}}
}

// atSize keeps the whole pipeline at its top load for five minutes, and measures the last fifth. It runs once.
func atSize(tb testing.TB, s scale) []outcome {
	with := func(accounts int) *side {
		return &side{name: fmt.Sprintf("Daifuku, %s groups, replicating", figure(float64(accounts))), trial: func(tb testing.TB) sample {
			p := startPipeline(tb, accounts)
			before := drive(tb, busyClients, 80*s.trial, p.update)
			got := drive(tb, busyClients, 20*s.trial, p.update)
			got.note = p.peak() + p.db.Rows(`SELECT '; ' || round(100.0 * sum(balance) / $1) || '% typed by the end' FROM report.account`, before.done+got.done)
			checkBalances(tb, p, accounts, before.done+got.done)
			return got
		}}
	}
	many, base := with(s.records), with(few)
	alternate(tb, 1, many, base)
	return []outcome{{"Updates over HTTP at a million groups, in the fifth minute: against 1,000", many, base, target{rateAtLeast: 0.7}}}
}
