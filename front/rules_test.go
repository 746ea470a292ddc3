package front

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

const billingSchema = `
Tenant
  Invoice
    number: int serial(1001)
    status: enum(draft, issued) = draft
    total: decimal scale(2)!
    paid: decimal scale(2) = 0
    customer: ref(Customer) exists
    lines[]
      product: ref(Product) exists
    check(paid <= total)
    frozen(total, customer) unless status = draft
    keep unless status = draft
    needs parent
  Customer
    email: string
    unique(email) in Tenant
    needs parent
  Product
`

func billingServer(t *testing.T, shared store.Store) testServer {
	return startServer(t, shared, Options{Schema: testenv.Schema(t, billingSchema)})
}

func patch(key ledger.Key, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Patch, Key: key, Rev: ledger.AnyLive(), Doc: []byte(doc)}
}

// breaks checks that a refusal names a line.
func (s testServer) breaks(line string, op ...ledger.Op) {
	s.tb.Helper()
	_, err := s.Commit(s.tb.Context(), ops(op...))
	if refusal, _ := errors.AsType[*ledger.Error](err); !errors.Is(err, ledger.ErrSchemaViolation) || refusal.Violations[0].Rule != line || !strings.Contains(refusal.Detail, line) {
		s.tb.Errorf("got %v, want the line %s", err, line)
	}
}

// eraseAtOnce does not wait for other servers.
func (s testServer) eraseAtOnce(keys ...ledger.Key) {
	plan, err := rules.PrepareErasure(rules.Erasing{Path: keys[0]}, keys)
	testenv.Check(s.tb, err)
	_, err = s.port.Run(s.tb.Context(), plan)
	testenv.Check(s.tb, errors.Join(err, s.port.Scrub(s.tb.Context(), keys)))
}

func (s testServer) wantSound() {
	s.tb.Helper()
	_, err := s.port.CheckIndexes(s.tb.Context(), false, func() {}, func(faults []ledger.Fault) { s.tb.Error(faults) })
	if faults := s.inspect(); err != nil || faults != "" {
		s.tb.Error(faults, err)
	}
}

func TestNeedsGoByATransactionsOutcome(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a := billingServer(t, shared)
		b := startServer(t, shared, Options{}) // it has no schema of its own
		const tenant, customer, invoice, exists = "Tenant/t", "Tenant/t/Customer/c", "Tenant/t/Invoice/i", "customer: ref(Customer) exists"
		doc := `{"customer":"` + customer + `","total":5}`
		b.breaks("needs parent", add(customer, `{}`))
		b.must(ops(add(invoice, doc), add(customer, `{}`), add(tenant, `{}`)))
		b.must(ops(add("Tenant/u", `{}`)))
		b.breaks(exists, add("Tenant/u/Invoice/i", doc))
		b.breaks("lines.product: ref(Product) exists", patch(invoice, `{"lines":[{"product":"Tenant/t/Product/p"}]}`))
		b.breaks(exists, remove(customer))
		b.breaks(exists, remove(customer), patch(invoice, `{"total":6}`))
		b.breaks("needs parent", remove(tenant))
		b.must(ops(remove(tenant), remove(customer), remove(invoice)))
		undo := func(key ledger.Key) ledger.Op { return ledger.Op{Op: ledger.Undo, Key: key, Rev: ledger.Rev(0)} }
		b.breaks(exists, undo(tenant), undo(invoice))
		b.must(ops(undo(invoice), undo(tenant), undo(customer), patch(invoice, `{"status":"issued"}`)))
		b.breaks("frozen(total, customer) unless status = draft", ledger.Op{Op: ledger.Undo, Key: invoice, Rev: ledger.AnyLive()})

		b.eraseAtOnce(customer)
		b.must(ops(ledger.Op{Op: ledger.Increment, Key: invoice, Field: "paid", By: "5"}))
		b.breaks("check(paid <= total)", ledger.Op{Op: ledger.Increment, Key: invoice, Field: "paid", By: "0.01"})
		b.eraseAtOnce(tenant, invoice)
		a.breaks("needs parent", add("Tenant/t/Invoice/j", `{"total":1}`))
		a.wantSound()
	})
}

func TestADeleteSeesAReferenceFromEarlierInItsBatch(t *testing.T) {
	s := billingServer(t, sharedStore(t, t.TempDir()))
	s.must(ops(add("Tenant/t", `{}`), add("Tenant/t/Product/p", `{}`), add("Tenant/t/Product/q", `{}`), add("Tenant/t/Invoice/1", `{"lines":[{"product":"Tenant/t/Product/q"}],"total":1}`)))
	held, release := s.spy.holdNextCommit()
	first := s.later(t.Context(), ops(patch("Tenant/t", `{}`)))
	<-held
	moved := s.queue(t.Context(), ops(patch("Tenant/t/Invoice/1", `{"lines":[{"product":"Tenant/t/Product/p"}]}`)))
	needed, freed := s.queue(t.Context(), ops(remove("Tenant/t/Product/p"))), s.queue(t.Context(), ops(remove("Tenant/t/Product/q")))
	release()
	for _, wait := range []func() (ledger.Result, error){first, moved, freed} {
		_, err := wait()
		testenv.Check(t, err)
	}
	if _, err := needed(); !errors.Is(err, ledger.ErrSchemaViolation) {
		t.Errorf("got %v", err)
	}
}

func TestALineThatIsAddedLaterProtectsOlderRecords(t *testing.T) {
	s := startServer(t, sharedStore(t, t.TempDir()), Options{LeaveAsIs: true}) // so that it builds nothing by itself
	s.must(ops(add("Tenant/t", `{}`), add("Tenant/t/Customer/c", `{}`), add("Tenant/t/Invoice/1", `{"customer":"Tenant/t/Customer/c","gone":1,"total":1.005}`)))
	_, err := s.ApplySchema(t.Context(), testenv.Schema(t, billingSchema), ledger.Origin{})
	testenv.Check(t, err)
	s.refuses(ledger.ErrUnavailable, ops(remove("Tenant/t/Customer/c")))
	testenv.Check(t, s.port.Build(t.Context(), s.port.Meta.Last(), func(context.Context) error { return nil }, func() {}))
	s.breaks("customer: ref(Customer) exists", remove("Tenant/t/Customer/c"))

	item, err := typed.Get[struct {
		Paid json.Number `json:"paid,omitzero"`
	}](t.Context(), s, "Tenant/t/Invoice/1")
	testenv.Check(t, err)
	item.Value.Paid = "1"
	_, err = typed.Update(t.Context(), s, item)
	testenv.Check(t, err)
	s.wantRecord("Tenant/t/Invoice/1", strong, `1 {"customer":"Tenant/t/Customer/c","gone":1,"number":1001,"paid":1,"status":"draft","total":1.005}`)
	s.wantRecord("Tenant/t/Invoice/1", ledger.GetOptions{Rev: new(int64(0))}, `0 {"customer":"Tenant/t/Customer/c","gone":1,"total":1.005}`)
}

func TestAPutThatOnlyLacksWhatIsFilledInWritesNothing(t *testing.T) {
	s := billingServer(t, sharedStore(t, t.TempDir()))
	const invoice = "Tenant/t/Invoice/1"
	s.must(ops(add("Tenant/t", `{}`), put(invoice, `{"total":1}`)))
	tx := keyed("k", put(invoice, `{"total":"1"}`), put(invoice, `{"total":2}`))
	for _, replayed := range []bool{false, true} {
		if got := s.must(tx); got.Replayed != replayed || got.Records[0].Rev != 0 || got.Records[1].Rev != 1 {
			t.Errorf("got %+v", got)
		}
	}
	type draft struct {
		Number int64  `json:"number"`
		Status string `json:"status,omitzero"`
		Total  int    `json:"total"`
	}
	result, err := typed.Transact(t.Context(), s, "Tenant/t", func(tx typed.DB) error {
		item, err := typed.AddTo(t.Context(), tx, "Tenant/t/Invoice", draft{Total: 3})
		if item.Value.Total++; err != nil || item.Value != (draft{0, "draft", 4}) {
			return fmt.Errorf("got %+v: %w", item.Value, err)
		}
		_, err = typed.Update(t.Context(), tx, item)
		return err
	})
	if err != nil || string(result.Records[1].Doc) != `{"number":1002,"paid":0,"status":"draft","total":4}` {
		t.Errorf("got %+v, %v", result, err)
	}
}

// bill is an invoice, for a model that shares no code with the rules. Its amounts are whole quarters.
type bill struct {
	Number      int64
	Status      string
	Total, Paid float64
	Customer    ledger.Key
	Lines       []struct{ Product ledger.Key }
}

// faultsIn goes through a tenant's commits, and says after which of them a rule does not hold.
func faultsIn(t *testing.T, commits []ledger.GroupCommit) (faults []string) {
	live, last := map[ledger.Key]bool{}, map[ledger.Key]*bill{}
	for _, c := range commits {
		expect := func(holds bool, key ledger.Key, what string) {
			if !holds {
				faults = append(faults, fmt.Sprintf("commit %d: %s %s", c.Commit, key, what))
			}
		}
		for _, x := range c.Changes {
			if live[x.Key] = x.Doc != nil; x.Key.Kind() != "Invoice" {
				continue
			}
			before, now := last[x.Key], new(bill)
			isIssued := before != nil && before.Status != "draft"
			if x.Doc == nil {
				expect(!isIssued, x.Key, "was not kept")
				continue
			}
			testenv.Check(t, json.Unmarshal(x.Doc, now))
			expect(now.Number == 1000+x.Seq && now.Status != "", x.Key, "is not filled in")
			expect(now.Paid <= now.Total && now.Total*4 == float64(int(now.Total*4)), x.Key, "has a wrong amount")
			expect(!isIssued || now.Status != "draft" && now.Total == before.Total && now.Customer == before.Customer, x.Key, "was not frozen")
			last[x.Key] = now
		}
		for key, isLive := range live {
			expect(!isLive || key.Kind() == "Tenant" || key.Kind() == "Product" || live[key.Parent()], key, "has no parent")
			if b := last[key]; isLive && b != nil {
				expect(b.Customer == "" || live[b.Customer], key, "has no customer")
				expect(!slices.ContainsFunc(b.Lines, func(l struct{ Product ledger.Key }) bool { return !live[l.Product] }), key, "lacks a product")
			}
		}
	}
	return faults
}

func randomBilling(rng *rand.Rand, tenant ledger.Key) ledger.Op {
	some := func(kind string) ledger.Key { return tenant.Child(kind, fmt.Sprint(rng.IntN(3))) }
	oneOf := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	invoice := some("Invoice")
	key := []ledger.Key{invoice, invoice, some("Customer"), some("Product"), tenant}[rng.IntN(5)]
	field := oneOf(`"customer":"`+string(some("Customer"))+`"`, `"customer":null`, `"paid":`+oneOf("1", "9"), `"number":1002`, `"status":`+oneOf(`"draft"`, `null`, `null`, `"issued"`),
		fmt.Sprintf(`"lines":[{"product":%q},{"product":%q}]`, some("Product"), some("Product")))
	total := `"total":` + oneOf("2", "7.25", "7.50", "7.125")
	switch rng.IntN(9) {
	case 0:
		return put(invoice, "{"+field+","+total+"}")
	case 1:
		return patch(invoice, "{"+oneOf(field, total)+"}")
	case 2:
		return ledger.Op{Op: ledger.Increment, Key: invoice, Field: oneOf("paid", "total"), By: ledger.Decimal(oneOf("1.25", "-1.25"))}
	case 3, 4:
		return remove(key)
	case 5:
		return ledger.Op{Op: ledger.Undo, Key: key, Rev: ledger.Rev(rng.Int64N(2)), ToRev: []*int64{nil, new(int64(0))}[rng.IntN(2)]}
	case 6:
		return ledger.Op{Op: ledger.Undo, Key: invoice, Rev: ledger.AnyLive()}
	}
	if key == invoice {
		return put(invoice, "{"+total+"}")
	}
	return put(key, `{}`)
}

func TestNoMixOfOperationsOnTwoServersBreaksARule(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		servers, tenants := []testServer{billingServer(t, shared), billingServer(t, shared)}, 40
		if _, alone := shared.(store.Exclusive); !alone {
			tenants = 5
		}
		var mu sync.Mutex
		refusedBy := map[string]int{}
		act := func(s testServer, rng *rand.Rand, tenant ledger.Key) {
			var err error
			switch n := rng.IntN(25); n {
			case 0:
				_, err = s.DeleteTree(t.Context(), tenant, ledger.Origin{})
			case 1:
				_, err = s.UndoTree(t.Context(), tenant, ledger.Origin{})
			default:
				_, err = s.Commit(t.Context(), ops([]ledger.Op{randomBilling(rng, tenant), randomBilling(rng, tenant)}[:1+n%4/3]...))
			}
			mu.Lock()
			defer mu.Unlock()
			if refusal, _ := errors.AsType[*ledger.Error](err); errors.Is(err, ledger.ErrSchemaViolation) {
				refusedBy[refusal.Violations[0].Rule]++
			} else if errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrOutcomeUnknown) {
				t.Error(err)
			}
		}
		commits := 0
		for n := range tenants {
			tenant := ledger.NewKey("Tenant", fmt.Sprint(n))
			servers[0].must(ops(add(tenant, `{}`), add(tenant+"/Customer/0", `{}`), add(tenant+"/Product/0", `{}`), add(tenant+"/Invoice/0", `{"total":2}`)))
			var clients sync.WaitGroup
			for client := range 4 {
				clients.Go(func() {
					for rng, i := rand.New(rand.NewPCG(uint64(n), uint64(client))), 0; i < 40; i++ {
						act(servers[client%2], rng, tenant)
					}
				})
			}
			clients.Wait()
			page, err := servers[0].Changes(t.Context(), tenant, ledger.ChangesOptions{Limit: ledger.MaxPageSize})
			if faults := faultsIn(t, page.Commits); err != nil || faults != nil {
				t.Fatal(faults, err)
			}
			commits += len(page.Commits)
		}
		if servers[0].wantSound(); commits < 10*tenants || len(refusedBy) < 5 || tenants > 5 && len(refusedBy) < 8 {
			t.Errorf("that proves little: %d commits, and refusals by %v", commits, refusedBy)
		}
	})
}
