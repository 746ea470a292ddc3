//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/typed"
)

// emulator is a way to reach one: directly, or through a proxy.
type emulator struct {
	address string
	scale
}

func onDatastore(tb testing.TB, s scale) []outcome {
	near := emulator{testenv.OwnEmulator(tb), s}
	proxy := testenv.NewProxy(tb, "http://"+near.address)
	proxy.Set(testenv.Distant)
	far := emulator{proxy.Address, s}

	warming := []*side{near.increments("warming up", 1, 32, 32), near.transactions("warming up", 32, 32)}
	alternate(tb, (s.rounds+1)/2, warming...) // the emulator is slow until Java has compiled it

	warm, cold, plain := far.readChangeWrite(false), far.readChangeWrite(true), far.transactions("1 client", 1, 1)
	var contenders []*side
	for _, clients := range []int{1, 2, 4, 8, 64} {
		contenders = append(contenders, far.transactions(fmt.Sprintf("hot group, best of 1 to 64 clients: %d", clients), clients, 1))
	}
	hot, contended := far.increments("hot group, two servers", 2, busyClients, 1), fastest(tb, contenders...)
	alternate(tb, s.rounds, warm, plain, cold, hot, contended)
	return []outcome{
		{"Read, change and write on Datastore at 5 ms, warm: against RunInTransaction", warm, plain, target{rateAtLeast: 1.7}},
		{"The same, cold", cold, plain, target{rateAtLeast: 1}},
		{"Increments of one hot group from two servers: against RunInTransaction's best", hot, contended, target{rateAtLeast: 15}},
	}
}

var projects atomic.Int64

// newProject also points the next client at the emulator.
func (e emulator) newProject(tb testing.TB) string {
	tb.Setenv("DATASTORE_EMULATOR_HOST", e.address)
	return fmt.Sprint("bench", projects.Add(1))
}

// increments divides the clients among fronts that share nothing but the store.
func (e emulator) increments(name string, servers, clients, accounts int) *side {
	return &side{name: "Daifuku, " + name, trial: func(tb testing.TB) sample {
		location, fronts := "datastore://"+e.newProject(tb), make([]*front.Front, servers)
		for i := range fronts {
			fronts[i] = openFront(tb, location, "")
		}
		openAccounts(tb, fronts[0], accounts)
		s := countingCalls(func() sample {
			return drive(tb, clients, e.trial, func(client int, _ *rand.Rand) error { return deposit(tb, fronts[client%servers], client%accounts) })
		})
		checkBalances(tb, fronts[0], accounts, s.done)
		return s
	}}
}

// readChangeWrite is typed.Transact by one client: always of one account, or cold, each time of one that this server has never seen.
func (e emulator) readChangeWrite(cold bool) *side {
	name, accounts := "warm", 1
	if cold {
		name, accounts = "cold", 2+int(e.trial/(10*time.Millisecond)) // each takes at least two round trips
	}
	return &side{name: "Daifuku, read, change and write, " + name, trial: func(tb testing.TB) sample {
		location, next := "datastore://"+e.newProject(tb), 0
		openAccounts(tb, openFront(tb, location, ""), accounts)
		f := openFront(tb, location, "")
		s := countingCalls(func() sample {
			return drive(tb, 1, e.trial, func(int, *rand.Rand) error {
				key := accountKey(next % accounts)
				next++
				_, err := typed.Transact(tb.Context(), f, key, func(tx typed.DB) error {
					a, err := typed.Get[account](tb.Context(), tx, key)
					if err == nil {
						a.Value.Balance++
						_, err = typed.Update(tb.Context(), tx, a)
					}
					return err
				})
				return err
			})
		})
		checkBalances(tb, f, accounts, s.done)
		return s
	}}
}

func (e emulator) officialClient(tb testing.TB, accounts int) (*datastore.Client, []*datastore.Key) {
	client, err := datastore.NewClient(tb.Context(), e.newProject(tb))
	testenv.Check(tb, err)
	tb.Cleanup(func() { testenv.Check(tb, client.Close()) })
	keys, values := make([]*datastore.Key, accounts), make([]account, accounts)
	for n := range accounts {
		keys[n], values[n] = datastore.NameKey("Account", fmt.Sprint(n), nil), newAccount(n)
	}
	_, err = client.PutMulti(tb.Context(), keys, values)
	testenv.Check(tb, err)
	return client, keys
}

// transactions begins each with its lookup, which saves the client's default third round trip, and retries until it wins. It keeps no history.
func (e emulator) transactions(name string, clients, accounts int) *side {
	return &side{name: "RunInTransaction, " + name, trial: func(tb testing.TB) sample {
		client, keys := e.officialClient(tb, accounts)
		update := func(n int, _ *rand.Rand) error {
			_, err := client.RunInTransaction(tb.Context(), func(tx *datastore.Transaction) error {
				var a account
				key := keys[n%accounts]
				if err := tx.Get(key, &a); err != nil {
					return err
				}
				a.Balance++
				_, err := tx.Put(key, &a)
				return err
			}, datastore.BeginLater, datastore.MaxAttempts(10_000))
			return err
		}
		s := countingCalls(func() sample { return drive(tb, clients, e.trial, update) })
		values, total := make([]account, accounts), 0
		testenv.Check(tb, client.GetMulti(tb.Context(), keys, values))
		for _, a := range values {
			total += int(a.Balance)
		}
		if total != s.done {
			tb.Errorf("after %d deposits the balances add up to %d", s.done, total)
		}
		return s
	}}
}
