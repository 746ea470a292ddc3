package front

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// model is the rules written a second time, as plainly as possible: whole
// histories in maps, documents of small integers, and a copy for rolling back.
// It shares no code with package ledger.
type model struct {
	histories map[string][]modelRevision
	// numbered lists each child collection's keys in the order of first add.
	numbered map[string][]string
	commits  map[string]int64
}

type modelDoc map[string]int

type modelRevision struct {
	doc                 modelDoc
	commit, endedCommit int64
	end                 string
}

type modelOp struct {
	kind, key string
	// rev and toRev are -1 if not given. rev is -2 for "*".
	rev, toRev    int
	force, absent bool
	// In a patch, 0 stands for null.
	doc, guard     modelDoc
	by, floor, top int
}

func newModel() *model {
	return &model{map[string][]modelRevision{}, map[string][]string{}, map[string]int64{}}
}

func (m *model) clone() *model {
	c := &model{map[string][]modelRevision{}, maps.Clone(m.numbered), maps.Clone(m.commits)}
	for key, history := range m.histories {
		c.histories[key] = slices.Clone(history)
	}
	return c
}

func groupOf(key string) string { return strings.Join(strings.Split(key, "/")[:2], "/") }

func collectionOf(key string) string { return key[:strings.LastIndex(key, "/")] }

// commit returns the records that the operations leave, or the error and where.
func (m *model) commit(ops []modelOp, ifCommit int64) string {
	group := groupOf(ops[0].key)
	for i, op := range ops {
		if groupOf(op.key) != group {
			return fmt.Sprint("cross_group at ", i)
		}
	}
	if ifCommit >= 0 && ifCommit != m.commits[group] {
		return "guard_failed"
	}
	next, number := m.clone(), m.commits[group]+1
	var records []string
	for i, op := range ops {
		if code := next.apply(op, number); code != "" {
			return fmt.Sprint(code, " at ", i)
		}
		if op.kind != "check" {
			next.commits[group] = number
		}
		if op.kind == "check" && op.absent {
			records = append(records, "absent")
		} else {
			records = append(records, next.show(op.key, len(next.histories[op.key])-1))
		}
	}
	*m = *next
	return fmt.Sprint("commit ", m.commits[group], records)
}

func (m *model) live(key string) bool {
	history := m.histories[key]
	return len(history) > 0 && history[len(history)-1].end == ""
}

func (m *model) refusal(op modelOp) string {
	history, live := m.histories[op.key], m.live(op.key)
	switch {
	case op.absent && live:
		return "guard_failed"
	case op.kind == "add" && (live || len(history) > 0 && !op.force):
		return "exists"
	case op.kind == "add" || op.absent:
		return ""
	case len(history) == 0:
		return "not_found"
	case !live && (op.kind != "undo" || op.rev == -2 || op.guard != nil):
		return "deleted"
	case op.rev >= 0 && op.rev != len(history)-1:
		return "revision_mismatch"
	}
	for field, want := range op.guard {
		if got, ok := history[len(history)-1].doc[field]; !ok || got != want {
			return "guard_failed"
		}
	}
	return ""
}

func (m *model) apply(op modelOp, commit int64) (code string) {
	if code := m.refusal(op); code != "" || op.kind == "check" {
		return code
	}
	history := m.histories[op.key]
	last := len(history) - 1
	doc := op.doc
	switch op.kind {
	case "patch":
		doc = maps.Clone(history[last].doc)
		for field, value := range op.doc {
			if doc[field] = value; value == 0 {
				delete(doc, field)
			}
		}
	case "increment":
		doc = maps.Clone(history[last].doc)
		if doc["a"] += op.by; doc["a"] < op.floor || doc["a"] > op.top {
			return "guard_failed"
		}
	case "undo":
		switch {
		case op.toRev > last:
			return "not_found"
		case op.toRev >= 0:
			doc = history[op.toRev].doc
		case !m.live(op.key):
			doc = history[last].doc
		case last > 0 && history[last-1].end == "superseded":
			doc = history[last-1].doc
		}
	}
	if m.live(op.key) {
		history[last].endedCommit, history[last].end = commit, map[bool]string{true: "deleted", false: "superseded"}[doc == nil]
	}
	if doc != nil {
		m.histories[op.key] = append(history, modelRevision{doc: doc, commit: commit})
	}
	if collection := collectionOf(op.key); last < 0 && op.key != groupOf(op.key) {
		m.numbered[collection] = append(slices.Clone(m.numbered[collection]), op.key)
	}
	return ""
}

func (d modelDoc) json(nullForZero bool) []byte {
	if d == nil {
		return nil
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		if nullForZero && d[name] == 0 {
			fields = append(fields, fmt.Sprintf("%q:null", name))
		} else {
			fields = append(fields, fmt.Sprintf("%q:%d", name, d[name]))
		}
	}
	return []byte("{" + strings.Join(fields, ",") + "}")
}

const shownRecord = "%s rev %d seq %d %s commit %d to %d %s"

func (m *model) show(key string, rev int) string {
	r, seq := m.histories[key][rev], slices.Index(m.numbered[collectionOf(key)], key)+1
	return fmt.Sprintf(shownRecord, key, rev, seq, r.doc.json(false), r.commit, r.endedCommit, r.end)
}

func show(r ledger.Record) string {
	return fmt.Sprintf(shownRecord, r.Key, r.Rev, r.Seq, r.Doc, r.Commit, r.EndedCommit, r.End)
}

// showLive shows those of the keys that are live.
func (m *model) showLive(keys []string) (shown []string) {
	for _, key := range keys {
		if m.live(key) {
			shown = append(shown, m.show(key, len(m.histories[key])-1))
		}
	}
	return shown
}

// at shows what a key held just after a commit.
func (m *model) at(key string, commit int64) string {
	shown := "not_found"
	for rev, r := range m.histories[key] {
		if r.commit <= commit && (r.end == "" || r.endedCommit > commit) {
			return m.show(key, rev)
		} else if r.commit <= commit {
			shown = "deleted"
		}
	}
	return shown
}
