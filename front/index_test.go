package front

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

const shopFields = `
Customer
  email: string
  n: int
  Order
    number: int
    status: enum(open, shipped)
    placed: int
    until: int
`

const shopLines = `
    unique(number) in Customer
    sorted(status, placed desc) in Customer
    sorted(placed) in Customer
  unique(email nocase)
`

func shopServer(t *testing.T, shared store.Store) testServer {
	return startServer(t, shared, Options{Schema: testenv.Schema(t, shopFields+shopLines)})
}

func put(key ledger.Key, doc string) ledger.Op {
	return ledger.Op{Op: ledger.Put, Key: key, Doc: []byte(doc)}
}

func withEmail(id, email string) ledger.Op {
	return put(ledger.NewKey("Customer", id), fmt.Sprintf(`{"email":%q}`, email))
}

func (s testServer) options(under ledger.Key, query string) (string, ledger.FindOptions) {
	kind, options, err := search.Parse(ledger.Span{Path: under, Find: query})
	testenv.Check(s.tb, err)
	return kind, options
}

func (s testServer) wantFound(under ledger.Key, query, want string) {
	s.tb.Helper()
	kind, options := s.options(under, query)
	var ids []string
	for item, err := range typed.Find[json.RawMessage](s.tb.Context(), s.Front, kind, options) {
		testenv.Check(s.tb, err)
		ids = append(ids, item.Key.ID())
	}
	if got := strings.Join(ids, " "); got != want {
		s.tb.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func (s testServer) indexFaults(repair bool) (faults []ledger.Fault) {
	_, err := s.port.CheckIndexes(s.tb.Context(), repair, func() {}, func(found []ledger.Fault) { faults = append(faults, found...) })
	testenv.Check(s.tb, err)
	return faults
}

func (s testServer) wantSoundIndexes() {
	s.tb.Helper()
	if faults := s.indexFaults(false); len(faults) > 0 {
		s.tb.Errorf("the indexes have faults: %v", faults)
	}
}

func TestOneOf64RacersGetsAnAddress(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		servers := []testServer{shopServer(t, shared), startServer(t, shared, Options{})}
		var winners atomic.Int32
		var racers sync.WaitGroup
		for i := range 64 {
			racers.Go(func() {
				_, err := servers[i%2].Commit(t.Context(), ops(withEmail(fmt.Sprint(i), []string{"ann@é.example", "ANN@É.example", "Ann@é.example"}[i%3])))
				if err == nil {
					winners.Add(1)
				} else if _, unwritten := servers[0].Get(t.Context(), ledger.NewKey("Customer", fmt.Sprint(i)), strong); !errors.Is(err, ledger.ErrNotUnique) || !errors.Is(unwritten, ledger.ErrNotFound) {
					t.Errorf("racer %d got %v, and then %v", i, err, unwritten)
				}
			})
		}
		if racers.Wait(); winners.Load() != 1 {
			t.Errorf("%d won", winners.Load())
		}
		servers[0].wantSoundIndexes()
	})
}

func TestUniqueValuesAreFreedAndSwapped(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := shopServer(t, shared)
		order := func(id string, number string) ledger.Op {
			return put("Customer/1/Order/"+ledger.Key(id), `{"number":`+number+`}`)
		}
		s.must(ops(order("a", "1"), order("b", "2"), order("c", "null"), order("d", "null")))
		s.must(ops(put("Customer/2/Order/a", `{"number":1}`)))
		_, err := s.Commit(t.Context(), ops(order("e", "3"), order("f", `"1.0"`)))
		if refusal, _ := errors.AsType[*ledger.Error](err); refusal == nil || refusal.Code != ledger.ErrNotUnique || *refusal.OpIndex != 1 ||
			fmt.Sprint(refusal.Fields) != "[number]" || strings.Contains(asJSON(t, refusal), "Order/a") {
			t.Errorf("got %v", err)
		}
		s.refuses(ledger.ErrNotUnique, ops(order("e", "3"), order("f", "3")))
		s.must(ops(order("a", "2"), order("b", "1")))
		s.wantFound("Customer/1", "Order?sort=number", "c d b a")

		s.must(ops(remove("Customer/1/Order/a"), order("e", "2")))
		s.refuses(ledger.ErrNotUnique, ops(ledger.Op{Op: ledger.Undo, Key: "Customer/1/Order/a", Rev: ledger.Rev(1)}))
		s.refuses(ledger.ErrNotUnique, ops(ledger.Op{Op: ledger.Add, Key: "Customer/1/Order/a", Doc: []byte(`{"number":1}`), Force: true}))
		s.refuses(ledger.ErrNotUnique, ops(ledger.Op{Op: ledger.Increment, Key: "Customer/1/Order/b", Field: "number", By: "1"}))

		long := strings.Repeat("x", 500_000)
		s.must(ops(withEmail("1", long+"a")))
		s.must(ops(withEmail("2", long+"b")))
		s.refuses(ledger.ErrNotUnique, ops(withEmail("3", long+"A")))
		s.wantFound("", "Customer?sort=-email", "2 1")
		s.wantSoundIndexes()
	})
}

func asJSON(t *testing.T, refusal *ledger.Error) string {
	text, err := json.Marshal(refusal)
	testenv.Check(t, err)
	return string(text)
}

func TestOneBatchTakesAndFreesValuesInOrder(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := shopServer(t, shared)
		s.must(ops(withEmail("other", "taken")))
		held, release := s.spy.holdNextCommit()
		first := s.later(t.Context(), ops(withEmail("1", "a")))
		<-held
		var answers []func() (ledger.Result, error)
		for _, email := range []string{"b", "taken", "a", "c"} {
			answers = append(answers, s.queue(t.Context(), ops(withEmail("1", email))))
		}
		release()
		for i, answer := range append(answers, first) {
			if _, err := answer(); errors.Is(err, ledger.ErrNotUnique) != (i == 1) || i != 1 && err != nil {
				t.Errorf("write %d got %v", i, err)
			}
		}
		s.must(ops(withEmail("2", "a"), withEmail("2", "b")))
		s.refuses(ledger.ErrNotUnique, ops(withEmail("3", "c")))
		s.wantSoundIndexes()
	})
}

func TestATakenValueIsNoRefusalWhileAnAttemptMayStillLand(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a, b := shopServer(t, shared), shopServer(t, shared)
		b.must(ops(withEmail("2", "x")))
		var delayed func() error
		a.spy.nextCommits(func(send func() error) error {
			delayed = send
			return store.ErrUnknown
		})
		a.refuses(ledger.ErrOutcomeUnknown, ops(withEmail("1", "x")))
		b.must(ops(remove("Customer/2")))
		testenv.Check(t, delayed())
		b.wantFound("", "Customer?where.email=x", "1")
	})
}

func TestIndexesCostAWriteNoRoundTripAndAPageItsOwnSize(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		s := shopServer(t, shared)
		var adds []ledger.Op
		for i := range 200 {
			adds = append(adds, add(ledger.Key(fmt.Sprint("Customer/1/Order/", i)), fmt.Sprintf(`{"number":%d,"placed":%d,"status":"open"}`, i, i)))
		}
		s.must(ops(adds...))
		s.spy.calls.Store(0)
		if s.must(ops(update("Customer/1/Order/7", 0, `{"number":-1,"placed":999,"status":"open"}`))); s.spy.calls.Load() != 1 {
			t.Errorf("a write took %d calls", s.spy.calls.Load())
		}
		for query, first := range map[string]string{"Order?where.status=open&sort=-placed": "7", "Order?where.status=open&gt.placed=100&sort=placed": "101"} {
			kind, options := s.options("Customer/1", query)
			options.Limit = 10
			s.spy.entitiesRead.Store(0)
			page, err := s.Find(t.Context(), kind, options)
			if read := s.spy.entitiesRead.Load(); err != nil || len(page.Records) != 10 || page.Records[0].Key.ID() != first || read > 2*11+2 {
				t.Errorf("%s read %d entities, and gave %v, %v", query, read, page.Records, err)
			}
		}
	})
}

func TestAStrongSearchThatNoLineServesSaysWhatWould(t *testing.T) {
	t.Parallel()
	s := shopServer(t, sharedStore(t, t.TempDir()))
	for _, c := range []struct {
		under       ledger.Key
		query, want string
	}{
		{"", "Order?where.status=open&sort=-placed", "in the schema: sorted(status, placed desc)"},
		{"Customer/1", "Order?where.status=open", "sorted(status) in Customer"},
		{"Customer/1", "Order?sort=status,placed", "sorted(status, placed) in Customer"},
		{"Customer/1", "Order?gt.placed=1", "give sort=placed, since a line reads a range in its own order"},
		{"Customer/1", "Order?gt.placed=1&lt.until=3&sort=placed", "leave out those on until and check them yourself"},
		{"Customer/1/Order/1", "Order?sort=placed", "give under the key of such a record"},
		{"", "Order?sort=plaecd", `did you mean "placed"?`},
		{"", "Order?prefix.placed=1", "use gte and lt"},
		{"", "Order?gt.placed=soon", `not "soon"`},
	} {
		kind, options := s.options(c.under, c.query)
		if _, err := s.Find(t.Context(), kind, options); !errors.Is(err, ledger.ErrInvalid) || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want it to end with %s", c.query, err, c.want)
		}
	}
}

type booking struct {
	Placed int `json:"placed"`
	Until  int `json:"until"`
}

// book refuses a booking that overlaps the last one to start before it ends.
func book(t *testing.T, db typed.DB, b booking, meanwhile func()) (runs int, _ error) {
	_, err := typed.Transact(t.Context(), db, "Customer/1", func(tx typed.DB) error {
		runs++
		before := ledger.FindOptions{LT: map[string]string{"placed": fmt.Sprint(b.Until)}, Sort: []string{"-placed"}, Limit: 2}
		for last, err := range typed.FindIn[booking](t.Context(), tx, "Order", before) {
			if err != nil {
				return err
			} else if last.Value.Until > b.Placed {
				return errOverlap
			}
			break
		}
		if runs == 1 {
			meanwhile()
		}
		_, err := typed.AddTo(t.Context(), tx, "Customer/1/Order", b)
		return err
	})
	return runs, err
}

var errOverlap = errors.New("it overlaps another")

func TestNoTwoBookingsOverlapUnder32Writers(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		servers := []testServer{shopServer(t, shared), shopServer(t, shared)}
		var writers sync.WaitGroup
		var booked atomic.Int32
		for i := range 32 {
			writers.Go(func() {
				for round := range 2 {
					start := (7*i + 13*round) % 40
					if _, err := book(t, servers[i%2].Front, booking{start, start + 2 + i%3}, func() {}); err == nil {
						booked.Add(1)
					} else if !errors.Is(err, errOverlap) {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		free, count := 0, int32(0)
		for b, err := range typed.Find[booking](t.Context(), servers[0].Front, "Order", ledger.FindOptions{Under: "Customer/1", Sort: []string{"placed"}}) {
			if testenv.Check(t, err); b.Value.Placed < free {
				t.Errorf("%+v starts before %d", b.Value, free)
			}
			free, count = b.Value.Until, count+1
		}
		if count != booked.Load() || count < 6 {
			t.Errorf("%d were booked, and %d are there", booked.Load(), count)
		}
	})
}

func TestOnlyAChangeToWhatASearchShowedRunsItAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, shared store.Store) {
		a, b := shopServer(t, shared), shopServer(t, shared)
		at := func(id string, placed int) ledger.Op {
			return put("Customer/1/Order/"+ledger.Key(id), fmt.Sprintf(`{"placed":%d,"until":%d}`, placed, placed+1))
		}
		for i, c := range []struct {
			name      string
			meanwhile []ledger.Op
			runs      int
		}{
			{"another kind", []ledger.Op{withEmail("1", "x")}, 1},
			{"one after the range", []ledger.Op{at("late", 40)}, 1},
			{"one before the last that was read", []ledger.Op{at("early", 11), remove("Customer/1/Order/early")}, 1},
			{"one that enters", []ledger.Op{at("late", 25)}, 2},
			{"one that enters and leaves", []ledger.Op{at("late", 25), at("late", 50)}, 2},
			{"the one that was read", []ledger.Op{remove("Customer/1/Order/seen")}, 2},
		} {
			a.must(ops(at("early", 10), at("seen", 20), at("late", 50)))
			writer := []testServer{a, b}[i%2]
			runs, err := book(t, a.Front, booking{30, 31}, func() {
				for _, op := range c.meanwhile {
					writer.must(ops(op))
				}
			})
			if err != nil || runs != c.runs {
				t.Errorf("%s: %d runs, %v", c.name, runs, err)
			}
			made, err := typed.Latest[booking](t.Context(), a.Front, "Customer/1/Order")
			testenv.Check(t, err)
			a.must(ops(remove(made.Key)))
		}
	})
}
