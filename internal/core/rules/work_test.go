package rules_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// group is a whole group in memory, as a [rules.State] and a [rules.Log].
type group struct {
	t        *testing.T
	commits  []*ledger.Commit
	current  map[ledger.Key]*rules.Revision
	past     []*rules.Revision
	counters map[ledger.Collection]rules.Counter
}

func newGroup(t *testing.T) *group {
	return &group{t: t, current: map[ledger.Key]*rules.Revision{}, counters: map[ledger.Collection]rules.Counter{}}
}

func (g *group) Head(ledger.Key) ledger.Head {
	if len(g.commits) == 0 {
		return ledger.Head{}
	}
	return g.commits[len(g.commits)-1].Head()
}

func (g *group) Current(key ledger.Key) (*rules.Revision, error)    { return g.current[key], nil }
func (g *group) Counter(c ledger.Collection) (rules.Counter, error) { return g.counters[c], nil }

func (g *group) CommitsAfter(_ ledger.Key, no int64) ([]*ledger.Commit, error) {
	return g.commits[no:], nil
}

func (g *group) Past(key ledger.Key, rev int64) (*rules.Revision, error) {
	for _, r := range g.past {
		if r.Record.Key == key && r.Record.Rev == rev {
			return r, nil
		}
	}
	return nil, errors.New("no such revision")
}

func (g *group) run(plan *rules.Plan, err error) (*ledger.Commit, error) {
	testenv.Check(g.t, err)
	effect, err := plan.Apply(g, rules.Stamp{Now: time.Now(), NewID: ledger.NewID})
	if err != nil || effect.Commit == nil {
		return nil, err
	}
	g.commits, g.past = append(g.commits, effect.Commit), append(g.past, effect.Past...)
	maps.Copy(g.current, effect.Current)
	maps.Copy(g.counters, effect.Counters)
	return effect.Commit, nil
}

func (*group) FillDocs([]*ledger.Change) error { return errors.ErrUnsupported }

// commit runs a transaction that is spelled as over HTTP.
func (g *group) commit(body string) (*ledger.Commit, error) {
	var tx ledger.Transaction
	testenv.Check(g.t, json.Unmarshal([]byte(body), &tx))
	return g.run(rules.Prepare(tx, ledger.ID{}, ledger.NewID()))
}

func (g *group) must(body string) *ledger.Commit {
	g.t.Helper()
	c, err := g.commit(body)
	testenv.Check(g.t, err)
	return c
}

func job(asked time.Time, ops ...ledger.Op) rules.Work {
	return rules.Work{Group: "A/1", Ops: ops, Asked: asked, IdempotencyKey: commitfield.ReservedPrefix + "job/1", Extra: map[string]string{commitfield.Job: "1"}}
}

func TestOnlyAChangeToWhatWasReadConflicts(t *testing.T) {
	g := newGroup(t)
	g.must(`{"ops":[{"op":"add","key":"A/1/B/1","doc":{}},{"op":"add","key":"A/1/B/2","doc":{}},{"op":"add","key":"A/1/B/20","doc":{}}]}`)
	g.must(`{"ops":[{"op":"patch","key":"A/1/B/20","rev":0,"doc":{"n":1}},{"op":"add","key":"A/1/B/1/C/1","doc":{}}]}`)
	for span, conflicts := range map[ledger.Span]bool{
		{Path: "A/1/B/2"}: false, {Path: "A/1/B/20"}: true, {Path: "A/1/B/1"}: true,
		{Path: "A/1/B"}: true, {Path: "A/1/B", ThroughSeq: 2}: false, {Path: "A/1/B", FromSeq: 3}: true,
		{Path: "A/1/B", Count: true}: false, {Path: "A/1/B/1/C", Count: true}: true,
	} {
		tx := ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Check, Key: "A/1/B/2"}}, IfCommit: new(int64(1)), Reads: []ledger.Span{span}}
		if _, err := g.run(rules.Prepare(tx, ledger.ID{}, ledger.NewID())); errors.Is(err, ledger.ErrGuardFailed) != conflicts || err != nil && !conflicts {
			t.Errorf("%+v: got %v", span, err)
		}
	}
}

func TestAnErasedRevisionCannotComeBack(t *testing.T) {
	g := newGroup(t)
	g.must(`{"ops":[{"op":"add","key":"A/1","doc":{"secret":1}},{"op":"patch","key":"A/1","rev":0,"doc":{"secret":2}}]}`)
	asked := g.Head("").Time
	erasure, err := g.run(rules.PrepareErasure(rules.Erasing{Path: "A/1"}, []ledger.Key{"A/1"}))
	testenv.Check(t, err)
	latest := g.current["A/1"]
	if !rules.Erases(erasure, "A/1", 1) || rules.Erases(erasure, "A/1", 2) || latest.Record.Doc != nil || latest.Conceal(g.past[0]).Record.Doc != nil {
		t.Errorf("the erasure leaves %+v", latest)
	}
	if _, err := g.commit(`{"ops":[{"op":"undo","key":"A/1","rev":"1-deleted","to_rev":0}]}`); !errors.Is(err, ledger.ErrErased) {
		t.Errorf("an undo gives %v", err)
	}
	late := job(asked, ledger.Op{Op: ledger.Add, Key: "A/1", Force: true, Doc: []byte(`{"secret":3}`)})
	if c, err := g.run(rules.PrepareWork(late)); err != nil || c.Extra[commitfield.Refusal] != string(ledger.ErrErased) || g.current["A/1"] != latest {
		t.Errorf("work from before the erasure gives %+v, %v", c, err)
	}
}

func TestARefusalOfWorkIsACommitThatChangesNoRecord(t *testing.T) {
	g := newGroup(t)
	c, err := g.run(rules.PrepareWork(job(time.Now(), ledger.Op{Op: ledger.Add, Key: "A/1", Doc: []byte(`{}`)}, ledger.Op{Op: ledger.Check, Key: "A/1/B/absent"})))
	testenv.Check(t, err)
	_, why, err := rules.ReadNote(g.current[rules.NoteKey("A/1", 1, commitfield.RefusalNote)].Record.Doc)
	if err != nil || why == "" || c.Extra[commitfield.Refusal] != "not_found" || c.IdempotencyKey() == "" || len(rules.Shown(c)) > 0 || g.current["A/1"] != nil {
		t.Errorf("got %+v, %q, %v", c, why, err)
	}
}

func TestFollowUpsAreStoredWithTheirCause(t *testing.T) {
	g := newGroup(t)
	c := g.must(`{"ops":[{"op":"add","key":"A/1","doc":{}}],"then":[{"ops":[{"op":"add","key":"B","doc":{"n":1}}],"compensate":[{"op":"check","key":"C/1"}]}]}`)
	ops, _, err := rules.ReadNote(g.current[rules.NoteKey("A/1", 1, "1")].Record.Doc)
	testenv.Check(t, err)
	// The id is chosen now, so that every attempt adds the same record. The last step's compensation could never run.
	if ops[0].Key.Validate() != nil || !bytes.Equal(ops[0].Doc, []byte(`{"n":1}`)) || c.Extra[commitfield.Then] != `{"1":"`+string(ops[0].Key)+`"}` || len(rules.Shown(c)) != 1 {
		t.Errorf("got %+v in %+v", ops, c)
	}
}
