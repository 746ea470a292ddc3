package offline_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

// page is a document that remembers every edit, so that one which was overwritten shows.
type page struct {
	Edits []string `json:"edits"`
	Count int      `json:"count"`
}

var groups = []ledger.Key{"A/1", "A/2"}

// editor uses a device at random. Each write has its own name as its reason.
type editor struct {
	*device
	rng *rand.Rand
	// seen holds records as they were read or written, perhaps long ago, as an open form would.
	seen             map[ledger.Key]*ledger.Record
	queued, reported map[string]bool
}

func (e *editor) step(name string) {
	key := groups[e.rng.IntN(len(groups))].Child("Page", strconv.Itoa(e.rng.IntN(3)))
	switch die := e.rng.IntN(100); {
	case die < 50:
		e.edit(name, key)
	case die < 65:
		delete(e.seen, key)
	case die < 75:
		e.disturb()
	case die < 78:
		e.restart()
	case die < 83:
		e.giveUpConflicts()
	default:
		if _, err := e.sync(); err != nil && !errors.Is(err, ledger.ErrUnavailable) && !errors.Is(err, ledger.ErrOutcomeUnknown) {
			e.t.Fatal(err)
		}
	}
}

// disturb leaves the network up, down, or failing one request in three.
func (e *editor) disturb() {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(e.rng.Uint64(), 0))
	fates := [][]fate{{delivered}, {dropped}, {delivered, delivered, delivered, delivered, dropped, replyLost}}[e.rng.IntN(3)]
	e.network.Store(new(func(*http.Request) fate {
		mu.Lock()
		defer mu.Unlock()
		return fates[rng.IntN(len(fates))]
	}))
}

func (e *editor) edit(name string, key ledger.Key) {
	if e.seen[key] == nil {
		if record, err := e.get(key); err == nil {
			e.seen[key] = &record
		}
	}
	seen, op := e.seen[key], ledger.Op{Op: ledger.Add, Key: key, Force: true, Doc: []byte(encode(e.t, page{Edits: []string{name}}))}
	switch die := e.rng.IntN(10); {
	case seen == nil:
	case die == 0:
		op = ledger.Op{Op: ledger.Delete, Key: key, Rev: ledger.Rev(seen.Rev)}
	case die < 4:
		op = increment(key, "count", "1")
	default:
		var p page
		testenv.Check(e.t, json.Unmarshal(seen.Doc, &p))
		p.Edits = append(p.Edits, name)
		op = update(seen, encode(e.t, p))
	}
	records, err := e.commit(name, op)
	if delete(e.seen, key); err == nil {
		if e.queued[name] = true; records[0].Live() {
			e.seen[key] = records[0]
		}
	} else if errors.Is(err, ledger.ErrInvalid) {
		e.t.Fatal(err)
	}
}

func (e *editor) giveUpConflicts() {
	conflicts, err := e.conflicts()
	testenv.Check(e.t, err)
	for _, c := range conflicts {
		e.reported[c.Origin.Reason] = true
		testenv.Check(e.t, e.resolve(c))
	}
}

// appliedWrites checks that each commit changed only what its writer meant to, and counts the commits by reason.
func appliedWrites(w *world) map[string]int {
	applied, pages := map[string]int{}, map[ledger.Key]page{}
	for _, group := range groups {
		history, err := w.front.Changes(w.t.Context(), group, ledger.ChangesOptions{Limit: ledger.MaxPageSize})
		testenv.Check(w.t, err)
		for _, c := range history.Commits {
			applied[c.Reason]++
			change := c.Changes[0]
			want, got := pages[change.Key], page{}
			switch change.Op {
			case ledger.Delete:
				delete(pages, change.Key)
				continue
			case ledger.Increment:
				want.Count++
			default:
				want.Edits = append(want.Edits, c.Reason)
			}
			if testenv.Check(w.t, json.Unmarshal(change.Doc, &got)); !reflect.DeepEqual(got, want) {
				w.t.Errorf("%s overwrote %s: it is %+v, not %+v", c.Reason, change.Key, got, want)
			}
			pages[change.Key] = got
		}
	}
	return applied
}

func converge(t *testing.T, seed uint64, steps int, kinds ...func(*testing.T, string) replica) (applied map[string]int, reported map[string]bool) {
	w, rng, queued := newWorld(t, nil), rand.New(rand.NewPCG(seed, 0)), map[string]bool{}
	reported = map[string]bool{}
	var editors []*editor
	for _, w.open = range kinds {
		editors = append(editors, &editor{w.device(groups...), rng, map[ledger.Key]*ledger.Record{}, queued, reported})
	}
	for n := range steps {
		editors[rng.IntN(len(editors))].step(fmt.Sprint("w", n))
	}
	for _, e := range slices.Concat(editors, editors) {
		e.connect(delivered)
		e.mustSync()
		e.giveUpConflicts()
	}
	for _, group := range groups {
		want, err := w.front.List(t.Context(), group.Collection("Page"), ledger.ListOptions{})
		testenv.Check(t, err)
		for i, e := range editors {
			if got, err := e.list(group.Collection("Page")); err != nil || encode(t, append([]ledger.Record{}, got...)) != encode(t, append([]ledger.Record{}, want.Records...)) {
				t.Errorf("device %d has %s, %v; the server has %s", i, encode(t, got), err, encode(t, want.Records))
			}
		}
	}
	applied = appliedWrites(w)
	for name := range queued {
		if times := applied[name]; times > 1 || (times == 1) == reported[name] {
			t.Errorf("%s was applied %d times, and reported as a conflict: %t", name, times, reported[name])
		}
	}
	if len(applied)+len(reported) != len(queued) || len(applied) == 0 || len(reported) == 0 {
		t.Errorf("of %d writes, %d were applied and %d reported", len(queued), len(applied), len(reported))
	}
	return applied, reported
}

var seeds = flag.Uint64("seeds", 8, "how many runs of the test of convergence")

func TestThreeClientsConvergeAndLoseNothingUnreported(t *testing.T) {
	t.Parallel()
	var applied, reported int
	run := func(name string, seed uint64, kinds ...func(*testing.T, string) replica) {
		t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
			a, r := converge(t, seed, 400, kinds...)
			applied, reported = applied+len(a), reported+len(r)
		})
	}
	for seed := range *seeds {
		if run("go", seed, openInGo, openInGo, openInGo); seed%8 == 0 {
			run("two browsers", seed, openIn(browsers.Chromium), openInGo, openIn(browsers.Firefox))
		}
	}
	t.Logf("%d writes were applied, and %d reported as conflicts", applied, reported)
}
