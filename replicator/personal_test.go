package replicator

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const customerSchema = `
Customer
  name: string
  email: string! personal was mail
  spent: decimal
  phones: string[] personal
  address
    street: string personal
    city: string
  contacts[]
    role: string
    phone: string! personal
  unique(email)
  stored history
  Payment
    amount: decimal
  Card
    holder: string personal
    expires: int
`

var personal = ledger.EraseOptions{Personal: true, Subtree: true}

func customerDoc(id string) string {
	return strings.ReplaceAll(`{"name":"Tea house","email":"§@`+id+`","spent":1.10,"phones":["§"],
		"address":{"street":"§","city":"Nara"},"contacts":[{"role":"buyer","phone":"§"}]}`, "§", secret)
}

const bareCustomer = `{"address":{"city":"Nara"},"contacts":[{"role":"buyer"}],"name":"Tea house","spent":%s}`

// customers has Customer/1 with three revisions, a payment and a deleted card, all shipped.
func customers(t *testing.T, location, source string) (*front.Front, *Replicator, *testenv.Database) {
	t.Helper()
	f, db := openUsers(t, location, source), testenv.Postgres(t)
	r, _ := join(t, f, db.URL)
	r.useSchema(testenv.Schema(t, source))
	commit(t, f, "sign-up", op(ledger.Add, "Customer/1", customerDoc("1")))
	commit(t, f, "", op(ledger.Patch, "Customer/1", `{"spent":2.20}`), op(ledger.Add, "Customer/1/Payment/1", `{"amount":50}`))
	commit(t, f, "", op(ledger.Patch, "Customer/1", `{"spent":3.30}`), op(ledger.Add, "Customer/1/Card/1", `{"holder":"`+secret+`","expires":30}`))
	commit(t, f, "", op(ledger.Delete, "Customer/1/Card/1", ""))
	testenv.Check(t, errors.Join(r.Drain(t.Context()), r.Backfill(t.Context())))
	return f, r, db
}

func wantSpent(t *testing.T, f *front.Front, amounts ...string) {
	t.Helper()
	page, err := f.History(t.Context(), "Customer/1", ledger.HistoryOptions{})
	testenv.Check(t, err)
	if !slices.EqualFunc(page.Records, amounts, func(r ledger.Record, spent string) bool { return string(r.Doc) == fmt.Sprintf(bareCustomer, spent) }) {
		t.Errorf("the history is %s, want just %v", jsonOf(page), amounts)
	}
}

func TestPersonalFieldsGoAndEveryOtherValueStays(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := customers(t, location, customerSchema)
		const totals = `SELECT (SELECT sum(spent) FROM report.customer_as_of(t)), (SELECT sum(amount) FROM report.payment_as_of(t)), (SELECT sum(expires) FROM report.card_as_of(t))
			FROM (SELECT committed_at FROM daifuku.commits WHERE commit_no <= 4 UNION SELECT now() + '1 hour' ORDER BY 1) times (t)`
		before, cached := db.Rows(totals), ledger.GetOptions{MaxAge: time.Hour}
		if record := must(f.Get(t.Context(), "Customer/1", cached)); !strings.Contains(string(record.Doc), secret) || !storeHasSecret(t, location) || !strings.Contains(tablesWithSecret(db), "_past_") {
			t.Fatal("the search cannot find it")
		}
		erased := erase(t, f, "Customer/1", personal)
		wantFaults(t, r, false, "") // while the warehouse has yet to hear of it
		finish(t, r)
		testenv.Check(t, r.AwaitErasure(t.Context(), erased))
		wantNoSecret(t, location, db)
		wantSpent(t, f, "1.10", "2.20", "3.30", "3.30")
		db.Want(before, totals)
		db.Want("Customer/1|3\nCustomer/1/Card/1|1", `SELECT key, rev FROM daifuku.redactions ORDER BY key`)
		db.Want("true|true", `SELECT done, fields -> 'Customer' ? 'mail' FROM daifuku.erasures`)
		wantFaults(t, r, false, "")
		if record := must(f.Get(t.Context(), "Customer/1", cached)); strings.Contains(string(record.Doc), secret) || erased.Keys != 2 {
			t.Errorf("the cache has %s, after %+v", record.Doc, erased)
		}

		_, repeated := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{op(ledger.Add, "Customer/1", customerDoc("1"))}, IdempotencyKey: "sign-up", Origin: ledger.Origin{Actor: "clerk", Reason: "stock"}})
		_, stale := f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Update, Key: "Customer/1", Rev: ledger.Rev(2), Doc: []byte(customerDoc("1"))}}})
		if !errors.Is(repeated, ledger.ErrErased) || !errors.Is(stale, ledger.ErrRevisionMismatch) {
			t.Errorf("a repeat gets %v, and a writer who read it before %v", repeated, stale)
		}
		commit(t, f, "", op(ledger.Patch, "Customer/1", `{"spent":4}`), ledger.Op{Op: ledger.Undo, Key: "Customer/1", Rev: ledger.AnyLive(), ToRev: new(int64(0))},
			ledger.Op{Op: ledger.Undo, Key: "Customer/1/Card/1", Rev: ledger.Rev(1)})
		wantSpent(t, f, "1.10", "2.20", "3.30", "3.30", "4", "1.10")

		tamper(t, db, `DELETE FROM change_log WHERE key = 'Customer/1' AND rev = 1`)
		_, err := r.Verify(t.Context(), ledger.VerifyOptions{Repair: true})
		testenv.Check(t, err)
		finish(t, r)
		wantFaults(t, r, false, "")
		wantNoSecret(t, location, db)
		commit(t, f, "", op(ledger.Add, "Customer/2", customerDoc("1"))) // the unique value is free
	})
}

func TestAFieldThatIsMarkedLaterOrRemovedIsErasedToo(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	f, r, db := customers(t, location, strings.ReplaceAll(customerSchema, " personal", ""))
	apply := func(source string) {
		_, err := f.ApplySchema(t.Context(), testenv.Schema(t, source), ledger.Origin{})
		testenv.Check(t, err)
	}
	if _, err := f.Erase(t.Context(), "Customer/1", personal); !errors.Is(err, ledger.ErrInvalid) || !strings.Contains(err.Error(), "marks no field of Customer") {
		t.Errorf("with none marked: %v", err)
	}
	apply(strings.Replace(strings.ReplaceAll(customerSchema, " personal", ""), "street: string", "street: string personal", 1))
	erase(t, f, "Customer/1", personal)
	apply(customerSchema)
	apply(strings.Replace(customerSchema, "  phones: string[] personal\n", "", 1))
	erase(t, f, "Customer/1", personal)
	erase(t, f, "Customer/1", personal)
	finish(t, r)
	wantSpent(t, f, "1.10", "2.20", "3.30", "3.30", "3.30")
	wantNoSecret(t, location, db)
	wantFaults(t, r, false, "")

	erase(t, f, "Customer/1", ledger.EraseOptions{})
	finish(t, r)
	db.Want("0", `SELECT count(doc) + count(salts) FROM daifuku.change_log WHERE key = 'Customer/1'`)
	wantFaults(t, r, false, "")
}

// redactAndDie stands for a caller who dies as soon as the commit is made.
func redactAndDie(t *testing.T, f *front.Front) {
	t.Helper()
	fields := rules.Fields{"Customer": {"email", "phones", "address.street", "contacts.phone"}, "Card": {"holder"}}
	plan, err := rules.PrepareErasure(rules.Erasing{Path: "Customer/1", Subtree: true, Fields: fields}, []ledger.Key{"Customer/1", "Customer/1/Card/1"})
	testenv.Check(t, err)
	_, err = f.Port().Run(t.Context(), plan)
	testenv.Check(t, err)
}

func TestALongTrimmedHistoryLosesItsFieldsAtOnceAndAWorkerScrubsIt(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	f, r, db := customers(t, location, customerSchema)
	for i := range 6 {
		commit(t, f, "", slices.Repeat([]ledger.Op{{Op: ledger.Increment, Key: "Customer/1", Field: "spent", By: "1"}}, 400)...)
		if i == 3 {
			trimAll(t, r)
		}
	}
	redactAndDie(t, f)
	for _, rev := range []int64{0, 2000, 2402} {
		if record := must(f.Get(t.Context(), "Customer/1", ledger.GetOptions{Rev: &rev})); string(record.Doc) != fmt.Sprintf(bareCustomer, map[int64]string{0: "1.10", 2000: "2001.30", 2402: "2403.30"}[rev]) {
			t.Errorf("revision %d is %s", rev, record.Doc)
		}
	}
	if page := must(f.Changes(t.Context(), "Customer/1", ledger.ChangesOptions{})); strings.Contains(jsonOf(page), secret) {
		t.Error("the trimmed commits still show it")
	}
	testenv.Check(t, r.Drain(t.Context()))
	db.Want("false|true", `SELECT done, EXISTS (SELECT FROM report.customer_history WHERE email IS NOT NULL) FROM daifuku.erasures`)
	finish(t, r)
	db.Want("true|2404", `SELECT done, (SELECT count(spent) FROM report.customer_history) FROM daifuku.erasures`)
	wantNoSecret(t, location, db)
	wantFaults(t, r, false, "")
	trimAll(t, r)
	wantFaults(t, r, false, "")
}

func TestNoRestoreBringsPersonalFieldsBack(t *testing.T) {
	t.Parallel()
	location, older := t.TempDir(), t.TempDir()
	f, _, db := customers(t, location, customerSchema)
	testenv.Check(t, errors.Join(f.Close(), os.CopyFS(older, os.DirFS(location))))
	f = openFront(t, location)
	r, _ := join(t, f, db.URL)
	erase(t, f, "Customer/1", personal)
	must(f.Hold(t.Context(), "Customer/1/Payment/1", ledger.Origin{}))
	commit(t, f, "", op(ledger.Patch, "Customer/1", `{"spent":4}`))
	finish(t, r)
	for _, tt := range []struct {
		location string
		options  RestoreOptions
	}{{older, RestoreOptions{}}, {t.TempDir(), RestoreOptions{}}, {t.TempDir(), RestoreOptions{KeepHistory: time.Nanosecond, Force: true}}} {
		restored := openFront(t, tt.location)
		r, _ := join(t, restored, db.URL)
		must(r.Restore(t.Context(), tt.options))
		wantFaults(t, r, false, "")
		wantSpent(t, restored, "1.10", "2.20", "3.30", "3.30", "4")
		wantNoSecret(t, tt.location, db)
		if _, err := restored.Erase(t.Context(), "Customer/1", personal); !errors.Is(err, ledger.ErrHeld) {
			t.Errorf("under the hold: %v", err)
		}
	}
}

func TestQueuedWorkLosesOnlyWhatIsPersonal(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	f, r, db := customers(t, location, customerSchema)
	for i, doc := range []string{`{"spent":9}`, `{"address":{"street":"` + secret + `"}}`} {
		must(f.Commit(t.Context(), ledger.Transaction{
			Ops: []ledger.Op{op(ledger.Add, ledger.Key(fmt.Sprint("Customer/", i+2)), fmt.Sprintf(`{"email":"%d"}`, i))}, Then: []ledger.Step{step(op(ledger.Patch, "Customer/1", doc))},
		}))
	}
	db.Rows(`UPDATE ops.customer SET email = $1 WHERE _id = '1'`, secret)
	db.Rows(`UPDATE ops.payment SET amount = 60`)
	erase(t, f, "Customer/1", personal)
	finish(t, r)
	db.Want("Customer/2|done\nCustomer/3|compensated", `SELECT group_key, state FROM daifuku.followups ORDER BY 1`)
	db.Want("Customer/1|refused|\nCustomer/1/Payment/1|applied|"+`{"amount": 60}`, `SELECT key, state, doc FROM daifuku.change_requests ORDER BY 1`)
	wantSpent(t, f, "1.10", "2.20", "3.30", "3.30", "9")
	wantNoSecret(t, location, db)
	wantFaults(t, r, false, "")
}

func TestVerifyFindsAFieldThatIsLeftOrGoneWithoutCause(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	f, r, db := customers(t, location, customerSchema)
	db.Refuses("is history", `UPDATE daifuku.change_log SET doc = doc - 'email', salt = NULL, salts = '{}' WHERE key = 'Customer/1'`)
	db.Rows(`CREATE TABLE public.kept AS SELECT * FROM daifuku.change_log`)
	erase(t, f, "Customer/1", personal)
	finish(t, r)
	db.Refuses("is history", `UPDATE daifuku.change_log SET doc = doc || '{"spent": 0}' WHERE key = 'Customer/1' AND rev = 0`)
	tamper(t, db, `UPDATE change_log c SET (doc, salt, salts) = (k.doc, k.salt, NULL) FROM public.kept k WHERE (c.key, c.rev, k.key, k.rev) = (k.key, k.rev, 'Customer/1', 1)`)
	wantFaults(t, r, false, "unerased Customer/1 5, derived Customer/1 5")
	must(r.Verify(t.Context(), ledger.VerifyOptions{Repair: true}))
	wantFaults(t, r, false, "")
	wantNoSecret(t, location, db)

	tamper(t, db, `UPDATE change_log SET doc = doc - 'spent' WHERE key = 'Customer/1' AND rev = 1`)
	wantFaults(t, r, false, "warehouse_damaged Customer/1 2, derived Customer/1 5")
}

func TestSaltsThatOutgrowTheirPlace(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := customers(t, location, customerSchema)
		contacts := func(n int) ledger.Op {
			return op(ledger.Patch, "Customer/1", `{"contacts":[`+strings.Repeat(`{"phone":"1"},`, n)+`{"phone":"`+secret+`"}]}`)
		}
		commit(t, f, "", contacts(4000), contacts(4001), contacts(4002), contacts(4003), contacts(4004), contacts(0))
		erase(t, f, "Customer/1", personal)
		finish(t, r)
		wantNoSecret(t, location, db)
		wantFaults(t, r, false, "")

		commit(t, f, "", contacts(20_000), contacts(0))
		if _, err := f.Erase(t.Context(), "Customer/1", personal); !errors.Is(err, ledger.ErrTooLarge) || !strings.Contains(err.Error(), "revision 10 of Customer/1") {
			t.Errorf("got %v", err)
		}
		if record := must(f.Get(t.Context(), "Customer/1", ledger.GetOptions{})); record.Rev != 11 {
			t.Errorf("the refusal has left revision %d", record.Rev)
		}
	})
}

func TestAHoldRefusesEveryErasureThatWouldTouchIt(t *testing.T) {
	testenv.EachStore(t, func(t *testing.T, location string) {
		f, r, db := customers(t, location, customerSchema)
		other := f
		if strings.HasPrefix(location, "datastore://") {
			other = openFront(t, location)
			commit(t, other, "", op(ledger.Patch, "Customer/1", `{"name":"Tea house"}`)) // so that it has the group in memory
		}
		refuses := func(key ledger.Key, options ledger.EraseOptions) {
			t.Helper()
			if _, err := other.Erase(t.Context(), key, options); !errors.Is(err, ledger.ErrHeld) {
				t.Errorf("%s with %+v: got %v", key, options, err)
			}
		}
		counsel := ledger.Origin{Actor: "counsel", Reason: "case 7"}
		must(f.Hold(t.Context(), "Customer/1/Card/1", counsel))
		refuses("Customer/1/Card/1", ledger.EraseOptions{})
		refuses("Customer/1", personal)
		must(f.Hold(t.Context(), "Customer/1", counsel))
		must(f.ReleaseHold(t.Context(), "Customer/1/Card/1", ledger.Origin{Actor: "counsel", Reason: "widened"}))
		refuses("Customer/1/Payment/1", ledger.EraseOptions{})
		_, unknown := f.Hold(t.Context(), "Customer/one", counsel)
		_, beneath := f.ReleaseHold(t.Context(), "Customer/1/Card/1", counsel)
		if !errors.Is(unknown, ledger.ErrNotFound) || !strings.Contains(fmt.Sprint(beneath), "under that of Customer/1") {
			t.Errorf("got %v and %v", unknown, beneath)
		}
		commit(t, f, "", op(ledger.Delete, "Customer/1/Payment/1", ""))
		finish(t, r)
		db.Want("Customer/1/Card/1|counsel|case 7|widened\nCustomer/1|counsel|case 7|", `SELECT key, actor, reason, release_reason FROM daifuku.holds ORDER BY commit_no`)
		db.Want("0", `SELECT count(*) FROM daifuku.erasures`)
		must(f.ReleaseHold(t.Context(), "Customer/1", counsel))
		erase(t, other, "Customer/1", ledger.EraseOptions{Subtree: true})
		finish(t, r)
		wantFaults(t, r, false, "")
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func jsonOf[T any](value T) string { return string(must(json.Marshal(value))) }
