//go:build linux

package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// transfers has each client pay 1 from an account of its own into account 0. Every account is an entity group.
func transfers(tb testing.TB, s scale) []outcome {
	proxy := testenv.NewProxy(tb, "http://"+testenv.OwnEmulator(tb))
	warming := emulator{proxy.Address, s}
	alternate(tb, 3, warming.payments("warming up", 64), warming.paymentsInTransaction("warming up", 1)) // the emulator is slow until Java has compiled it
	proxy.Set(testenv.Distant)
	far := emulator{proxy.Address, s}

	one, plain := far.payments("transfer, 1 client, 5 ms", 1), far.paymentsInTransaction("transfer, 1 client, 5 ms", 1)
	var contenders []*side
	for _, clients := range []int{1, 2, 4, 8, 64} {
		contenders = append(contenders, far.paymentsInTransaction(fmt.Sprintf("into a hot account, 5 ms, best of 1 to 64 clients: %d", clients), clients))
	}
	hot, contended := far.payments("into a hot account, 5 ms, 64 clients", 64), fastest(tb, contenders...)
	alternate(tb, s.rounds, one, plain, hot, contended)
	linked, apart := drainingTransfers(tb, s, true), drainingTransfers(tb, s, false)
	alternate(tb, (s.rounds+1)/2, linked, apart)
	return []outcome{
		{"Transfer, 1 client, 5 ms: against RunInTransaction", one, plain, target{rateAtLeast: 1.7}},
		{"Transfers into a hot account, 5 ms: against RunInTransaction's best", hot, contended, target{rateAtLeast: 10}},
		{"Draining random transfers: against as many commits with no links", linked, apart, target{}},
	}
}

// drainingTransfers makes a backlog on the embedded store in which every account is linked to every other, or else none is.
func drainingTransfers(tb testing.TB, s scale, linked bool) *side {
	b := backlog{tb.TempDir(), s.records / 2}
	within(tb, func(tb testing.TB) bool {
		f, accounts := openFront(tb, b.dir, ""), s.manyAccounts()
		openAccounts(tb, f, accounts)
		each(tb, (b.revisions-accounts)/2, func(i int) error {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			from := random.IntN(accounts)
			tx := payment(from, (from+1+random.IntN(accounts-1))%accounts)
			if !linked {
				return errors.Join(commit(tb, f, tx.Ops[0]), commit(tb, f, tx.Ops[1]))
			}
			_, err := f.Commit(tb.Context(), tx)
			return err
		})
		return true
	})
	return b.drain(map[bool]string{true: " transfers", false: " their halves, each a transaction"}[linked], "")
}

func payment(from, to int) ledger.Transaction {
	return ledger.Transaction{AcrossGroups: true, Ops: []ledger.Op{
		{Op: ledger.Increment, Key: accountKey(from), Field: "balance", By: "-1"},
		{Op: ledger.Increment, Key: accountKey(to), Field: "balance", By: "1"},
	}}
}

func (e emulator) payments(name string, clients int) *side {
	return &side{name: "Daifuku, " + name, trial: func(tb testing.TB) sample {
		f := openFront(tb, "datastore://"+e.newProject(tb), "")
		openAccounts(tb, f, 1+clients)
		s := countingCalls(func() sample {
			return drive(tb, clients, e.trial, func(client int, _ *rand.Rand) error {
				_, err := f.Commit(tb.Context(), payment(1+client, 0))
				return err
			})
		})
		checkBalances(tb, f, 1, s.done)
		checkBalances(tb, f, 1+clients, 0)
		return s
	}}
}

// paymentsInTransaction reads both accounts in one lookup, which also begins the transaction. It keeps no history.
func (e emulator) paymentsInTransaction(name string, clients int) *side {
	return &side{name: "RunInTransaction, " + name, trial: func(tb testing.TB) sample {
		client, keys := e.officialClient(tb, 1+clients)
		s := countingCalls(func() sample {
			return drive(tb, clients, e.trial, func(n int, _ *rand.Rand) error {
				_, err := client.RunInTransaction(tb.Context(), func(tx *datastore.Transaction) error {
					pair, accounts := []*datastore.Key{keys[1+n], keys[0]}, make([]account, 2)
					if err := tx.GetMulti(pair, accounts); err != nil {
						return err
					}
					accounts[0].Balance--
					accounts[1].Balance++
					_, err := tx.PutMulti(pair, accounts)
					return err
				}, datastore.BeginLater, datastore.MaxAttempts(10_000))
				return err
			})
		})
		accounts, paid := make([]account, len(keys)), 0
		testenv.Check(tb, client.GetMulti(tb.Context(), keys, accounts))
		for _, a := range accounts[1:] {
			paid -= int(a.Balance)
		}
		if paid != s.done || int(accounts[0].Balance) != s.done {
			tb.Errorf("after %d transfers %d has been paid, and %d received", s.done, paid, accounts[0].Balance)
		}
		return s
	}}
}
