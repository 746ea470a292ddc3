//go:build linux

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

// account is the record of most work here, about 230 bytes as JSON. An update adds 1 to its balance.
type account struct {
	Balance int64  `json:"balance" datastore:",noindex"`
	City    string `json:"city" datastore:",noindex"`
	Email   string `json:"email" datastore:",noindex"`
	Name    string `json:"name" datastore:",noindex"`
	Note    string `json:"note" datastore:",noindex"`
	Status  string `json:"status" datastore:",noindex"`
	Street  string `json:"street" datastore:",noindex"`
}

const accountSchema = `Account
  balance: int!
  city: string
  email: string
  name: string
  note: string
  status: enum(open, closed)
  street: string
`

// manyAccounts is what "spread out" means.
func (s scale) manyAccounts() int { return min(10_000, s.records/10) }

// newAccount is part random, so that it does not compress better than real data.
func newAccount(n int) account {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	return account{
		City: fmt.Sprint("City ", random.IntN(1000)), Email: fmt.Sprintf("%x@example.com", random.Uint64()),
		Name: fmt.Sprint("Customer ", n), Status: "open", Street: fmt.Sprint(random.IntN(500), " Station Road"),
		Note: fmt.Sprintf("Opened at the counter, under the references %x and %x", random.Uint64(), random.Uint64()),
	}
}

func accountKey(n int) ledger.Key { return ledger.Key("Account/" + strconv.Itoa(n)) }

func addAccount(key ledger.Key, n int) ledger.Op {
	doc, _ := json.Marshal(newAccount(n)) // none of its fields can fail
	return ledger.Op{Op: ledger.Add, Key: key, Doc: doc}
}

func accountsJSON(tb testing.TB, accounts int) string {
	all := make([]account, accounts)
	for n := range all {
		all[n] = newAccount(n)
	}
	text, err := json.Marshal(all)
	testenv.Check(tb, err)
	return string(text)
}

// ledgerAPI is a front or a client.
type ledgerAPI interface {
	Commit(context.Context, ledger.Transaction) (ledger.Result, error)
	Get(context.Context, ledger.Key, ledger.GetOptions) (ledger.Record, error)
	GetMany(context.Context, []ledger.Key) ([]*ledger.Record, error)
	List(context.Context, ledger.Collection, ledger.ListOptions) (ledger.Page, error)
}

func commit(tb testing.TB, db ledgerAPI, ops ...ledger.Op) error {
	_, err := db.Commit(tb.Context(), ledger.Transaction{Ops: ops})
	return err
}

func deposit(tb testing.TB, db ledgerAPI, n int) error {
	return commit(tb, db, ledger.Op{Op: ledger.Increment, Key: accountKey(n), Field: "balance", By: "1"})
}

// each does something n times, 64 at once.
func each(tb testing.TB, n int, do func(i int) error) {
	tb.Helper()
	const workers = 64
	var group errgroup.Group
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < n && err == nil; i += workers {
				err = do(i)
			}
			return err
		})
	}
	testenv.Check(tb, group.Wait())
}

func openAccounts(tb testing.TB, db ledgerAPI, accounts int) {
	each(tb, accounts, func(n int) error { return commit(tb, db, addAccount(accountKey(n), n)) })
}

// storeOf returns a closed store with so many accounts, of which nothing has been shipped.
func storeOf(tb testing.TB, accounts int) string {
	dir := tb.TempDir()
	return within(tb, func(tb testing.TB) string {
		openAccounts(tb, openFront(tb, dir, ""), accounts)
		return dir
	})
}

// checkBalances fails unless every acknowledged deposit is there, once.
func checkBalances(tb testing.TB, db ledgerAPI, accounts, deposits int) {
	total := 0
	keys := make([]ledger.Key, accounts)
	for n := range keys {
		keys[n] = accountKey(n)
	}
	for some := range slices.Chunk(keys, 500) {
		records, err := db.GetMany(tb.Context(), some)
		testenv.Check(tb, err)
		for _, record := range records {
			var a struct{ Balance int }
			testenv.Check(tb, json.Unmarshal(record.Doc, &a))
			total += a.Balance
		}
	}
	if total != deposits {
		tb.Errorf("after %d deposits the balances add up to %d", deposits, total)
	}
}

// parseSchema gives nil for no source.
func parseSchema(tb testing.TB, source string) *schema.Schema {
	if source == "" {
		return nil
	}
	return testenv.Schema(tb, source)
}

func openFront(tb testing.TB, location, schemaSource string) *front.Front {
	f, err := front.Open(tb.Context(), location, front.Options{Schema: parseSchema(tb, schemaSource)})
	testenv.Check(tb, err)
	tb.Cleanup(func() { testenv.Check(tb, f.Close()) })
	return f
}

// join gives a front a warehouse, in a cluster of its own.
func join(tb testing.TB, f *front.Front, schemaSource string, settings ...string) (*replicator.Replicator, *testenv.Database) {
	db := newPostgres(tb, settings...)
	w, err := warehouse.Open(db.URL)
	testenv.Check(tb, err)
	tb.Cleanup(func() { testenv.Check(tb, w.Close()) })
	r := replicator.New(f, w, replicator.Options{Schema: parseSchema(tb, schemaSource)})
	testenv.Check(tb, r.Prepare(tb.Context()))
	testenv.Check(tb, r.Backfill(tb.Context()))
	return r, db
}

// inBackground runs until stop, which may be called twice.
func inBackground(tb testing.TB, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(tb.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		run(ctx)
	}()
	stop = func() {
		cancel()
		<-ended
	}
	tb.Cleanup(stop)
	return stop
}
