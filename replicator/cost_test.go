package replicator

import (
	"fmt"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type cost struct{ reads, writes, deletes int }

func costOf(t *testing.T, f *front.Front, work func()) cost {
	registry := prometheus.NewRegistry()
	registry.MustRegister(f.Metrics())
	counts := func() map[string]int {
		families, err := registry.Gather()
		testenv.Check(t, err)
		byOp := map[string]int{}
		for _, family := range families {
			for _, m := range family.GetMetric() {
				if family.GetName() == "daifuku_store_operations_total" {
					byOp[m.GetLabel()[0].GetValue()] = int(m.GetCounter().GetValue())
				}
			}
		}
		return byOp
	}
	before := counts()
	work()
	after := counts()
	return cost{after["read"] - before["read"], after["write"] - before["write"], after["delete"] - before["delete"]}
}

// docs/costs.md gives these figures. Each is the least of three tries, since one may include a timed read of Meta or the receipt.
func TestCostOnDatastore(t *testing.T) {
	t.Parallel()
	location := testenv.Datastore(t)
	f, other := openFront(t, location), openFront(t, location)
	r, _ := join(t, f, testenv.Postgres(t).URL)
	sweep := func(ledger.Key) {
		testenv.Check(t, r.shipper.ShipAll(t.Context()))
	}
	sweep("")
	steps := []struct {
		name string
		want cost
		work func(group ledger.Key)
	}{
		{"add a root", cost{2, 4, 0}, func(g ledger.Key) { commit(t, f, "", op(ledger.Add, g, `{}`)) }},
		{"sweep one commit", cost{5, 1, 1}, sweep},
		{"sweep nothing", cost{1, 0, 0}, sweep},
		{"add a child", cost{0, 5, 0}, func(g ledger.Key) { commit(t, f, "", op(ledger.Add, g+"/B/1", `{}`)) }},
		{"change a root", cost{0, 3, 0}, func(g ledger.Key) { commit(t, f, "", op(ledger.Patch, g, `{"n":1}`)) }},
		{"change it with a key", cost{0, 4, 0}, func(g ledger.Key) { commit(t, f, "k1", op(ledger.Patch, g, `{"n":2}`)) }},
		{"change two with a key", cost{0, 5, 0}, func(g ledger.Key) {
			commit(t, f, "k2", op(ledger.Patch, g, `{"n":3}`), op(ledger.Patch, g+"/B/1", `{"n":3}`))
		}},
		{"change a child", cost{0, 4, 0}, func(g ledger.Key) { commit(t, f, "", op(ledger.Patch, g+"/B/1", `{"n":4}`)) }},
		{"delete a child", cost{0, 5, 0}, func(g ledger.Key) { commit(t, f, "", op(ledger.Delete, g+"/B/1", "")) }},
		{"sweep six commits", cost{11, 1, 6}, sweep},
		{"change a record that is not cached", cost{2, 3, 0}, func(g ledger.Key) {
			commit(t, other, "", op(ledger.Add, g+"cold", `{}`))
			commit(t, f, "", op(ledger.Patch, g+"cold", `{"n":1}`))
		}},
		{"sweep two commits", cost{6, 1, 2}, sweep},
		{"change two groups", cost{0, 6, 0}, func(g ledger.Key) {
			_, err := f.Commit(t.Context(), ledger.Transaction{AcrossGroups: true, Ops: []ledger.Op{op(ledger.Patch, g, `{}`), op(ledger.Patch, g+"cold", `{}`)}})
			testenv.Check(t, err)
		}},
		{"change one and check another", cost{0, 5, 1}, func(g ledger.Key) {
			_, err := f.Commit(t.Context(), ledger.Transaction{AcrossGroups: true, Ops: []ledger.Op{op(ledger.Patch, g, `{}`), op(ledger.Check, g+"cold", "")}})
			testenv.Check(t, err)
		}},
		{"snapshot of two", cost{4, 0, 0}, func(g ledger.Key) {
			_, err := f.Snapshot(t.Context(), []ledger.Key{g, g + "cold"})
			testenv.Check(t, err)
		}},
		{"status", cost{5, 0, 0}, func(ledger.Key) { status(t, r) }},
		{"get", cost{1, 0, 0}, func(g ledger.Key) {
			_, err := f.Get(t.Context(), g, ledger.GetOptions{})
			testenv.Check(t, err)
		}},
	}
	least := make([]cost, len(steps))
	for try := range 3 {
		sweep("")
		for i, step := range steps {
			got := costOf(t, f, func() { step.work(ledger.NewKey("A", fmt.Sprint(try))) })
			if try == 0 {
				least[i] = got
			}
			least[i] = cost{min(got.reads, least[i].reads), min(got.writes, least[i].writes), min(got.deletes, least[i].deletes)}
		}
	}
	for i, step := range steps {
		if least[i] != step.want {
			t.Errorf("%s: got %+v, want %+v", step.name, least[i], step.want)
		}
	}
}

func TestCostOfIndexesOnDatastore(t *testing.T) {
	t.Parallel()
	f := openUsers(t, testenv.Datastore(t), usersSchema+"  n: int\n  sorted(n)")
	for n := range 22 {
		commit(t, f, "", user(fmt.Sprint(n), fmt.Sprint(n)))
	}
	n := 0
	for name, step := range map[string]struct {
		want cost
		work func()
	}{
		"change a sorted value": {cost{0, 4, 1}, func() { commit(t, f, "", op(ledger.Patch, "User/1", fmt.Sprintf(`{"n":%d}`, n))) }},
		"change a unique value": {cost{0, 5, 2}, func() { commit(t, f, "", user("2", fmt.Sprint("new", n))) }},
		"find a page": {cost{43, 0, 0}, func() {
			_, err := f.Find(t.Context(), "User", ledger.FindOptions{Sort: []string{"n"}, Limit: 20})
			testenv.Check(t, err)
		}},
	} {
		var tries []cost
		for range 3 {
			n++
			tries = append(tries, costOf(t, f, step.work))
		}
		if !slices.Contains(tries, step.want) {
			t.Errorf("%s: got %v, want %v", name, tries, step.want)
		}
	}
}
