//go:build linux

package bench

import (
	"database/sql"
	"math/rand/v2"
	"path/filepath"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// againstSQLite sets two libraries against each other, in this process.
func againstSQLite(tb testing.TB, s scale) []outcome {
	testenv.Compiler.Need(tb)
	accounts := s.manyAccounts()
	ours := &side{name: "Daifuku, in process", trial: func(tb testing.TB) sample {
		f := openFront(tb, storeOf(tb, accounts), accountSchema)
		update := func(_ int, random *rand.Rand) error { return deposit(tb, f, random.IntN(accounts)) }
		warmUp := drive(tb, busyClients, s.trial/3, update)
		got := drive(tb, busyClients, s.trial, update)
		checkBalances(tb, f, accounts, warmUp.done+got.done)
		return got
	}}
	theirs, limit := sqliteUpdates(s, accounts), barePebble(s, accounts)
	alternate(tb, s.rounds, ours, theirs, limit)
	return []outcome{
		{"Updates in process, spread out: against SQLite with a history trigger", ours, theirs, target{rateAtLeast: 3}},
		{"The same against their limit, which is Pebble alone", ours, limit, target{}},
	}
}

const sqliteTables = `
CREATE TABLE account (id INTEGER PRIMARY KEY, rev, changed_at, balance, city, email, name, note, status, street);
CREATE TABLE account_history (id, rev, changed_at, balance, city, email, name, note, status, street, PRIMARY KEY (id, rev));
CREATE TRIGGER keep_history AFTER UPDATE ON account BEGIN
	INSERT INTO account_history VALUES (OLD.id, OLD.rev, OLD.changed_at, OLD.balance, OLD.city, OLD.email, OLD.name, OLD.note, OLD.status, OLD.street);
END;
INSERT INTO account SELECT key, 0, unixepoch('subsec'), value ->> 'balance', value ->> 'city', value ->> 'email', value ->> 'name',
	value ->> 'note', value ->> 'status', value ->> 'street' FROM json_each(?)`

// sqliteUpdates has one client on one connection. SQLite takes one writer at a time, so more would only wait.
func sqliteUpdates(s scale, accounts int) *side {
	return &side{name: "SQLite, in process", trial: func(tb testing.TB) sample {
		db, err := sql.Open("sqlite3", filepath.Join(tb.TempDir(), "bench.db")+"?_journal=WAL&_sync=FULL&_cache_size=-40000")
		testenv.Check(tb, err)
		defer db.Close()
		db.SetMaxOpenConns(1)
		_, err = db.Exec(sqliteTables, accountsJSON(tb, accounts))
		testenv.Check(tb, err)
		statement, err := db.Prepare( //nolint:sqlclosecheck // it misses the defer beside a closure
			`UPDATE account SET balance = balance + 1, rev = rev + 1, changed_at = unixepoch('subsec') WHERE id = ?`)
		testenv.Check(tb, err)
		defer statement.Close()
		update := func(_ int, random *rand.Rand) error {
			_, err := statement.Exec(random.IntN(accounts))
			return err
		}
		warmUp := drive(tb, 1, s.trial/3, update)
		got := drive(tb, 1, s.trial, update)
		var mode string
		var total, kept int
		testenv.Check(tb, db.QueryRow(`SELECT (SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous),
			sum(balance), (SELECT count(*) FROM account_history) FROM account`).Scan(&mode, &total, &kept))
		if deposits := warmUp.done + got.done; mode != "wal2" || total != deposits || kept != deposits {
			tb.Errorf("in the mode %s, %d deposits add up to %d, with %d rows of history", mode, deposits, total, kept)
		}
		return got
	}}
}
