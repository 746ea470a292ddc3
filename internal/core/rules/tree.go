package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// TreeStep is one commit of deleting a key with all beneath it, or of undoing that.
type TreeStep struct {
	Top ledger.Key
	// Ops are deletes, or else undos. One whose record is no longer as it expects is passed over.
	Ops []ledger.Op
	// Last marks the step that ends a deletion.
	Undoes, Last bool
	ledger.Origin
}

// Deletion is what a note says of a tree's latest. It is how a deletion that was cut short and its sequel are known for one.
type Deletion struct {
	Done bool `json:"done"`
	// From is its first commit.
	From int64 `json:"from"`
}

// DeletionKey returns the key of that note.
func DeletionKey(top ledger.Key) ledger.Key {
	sum := sha256.Sum256([]byte(top))
	return top.Group().Child(commitfield.NoteKind, "tree."+hex.EncodeToString(sum[:16]))
}

// ReadDeletion returns nil if the note is.
func ReadDeletion(note *Revision) (d *Deletion, err error) {
	if note != nil {
		if err = json.Unmarshal(note.Record.Doc, &d); err != nil {
			err = fmt.Errorf("%s is unreadable; run daifuku verify", note.Record.Key)
		}
	}
	return d, err
}

// PrepareTreeStep plans one. Its keys come from the store, and are not checked.
func PrepareTreeStep(step TreeStep) *Plan {
	field := commitfield.DeleteTree
	if step.Undoes {
		field = commitfield.UndoTree
	}
	p := &Plan{tx: ledger.Transaction{Ops: step.Ops, Origin: step.Origin}, group: step.Top.Group(), extra: map[string]string{field: string(step.Top)}, tree: &step}
	for _, op := range step.Ops {
		p.keys, p.bytes = append(p.keys, op.Key), p.bytes+len(op.Key)
	}
	return p
}

// note writes the tree's note in a deletion's first commit, and in its last.
func (s *TreeStep) note(d *draft, stamp Stamp) error {
	if s.Undoes {
		return nil
	}
	old, err := d.current(DeletionKey(s.Top))
	if err != nil {
		return err
	}
	latest, err := ReadDeletion(old)
	next := Deletion{From: d.Commit.No, Done: s.Last}
	switch {
	case err != nil:
		return err
	case latest == nil || latest.Done && d.changes():
	case latest.Done || !s.Last:
		return nil
	default:
		next.From = latest.From
	}
	doc, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return d.putNote(DeletionKey(s.Top), old, doc, stamp)
}

// waives reports whether one kind's need of another is left unjudged, where the other record is this key. Kinds that need each other
// have no order in which a large tree could be taken apart, so within the tree their needs hold again only once all its steps are done.
func (s *TreeStep) waives(needing, needed *schema.Kind, other ledger.Key) bool {
	return s != nil && other.Within(s.Top) && needing.Rank() == needed.Rank()
}
