package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// confirmPage asks before an undo or a delete.
type confirmPage struct {
	Crumbs                   []link
	Key                      ledger.Key
	Question, Button, Action string
	// Effect says in words what Diff shows.
	Effect string
	Diff   diff
	// Undone is the change that an undo would take back.
	Undone []event
	// Match is the state that the person saw.
	Match string
	Sign  signature
}

type stalePage struct {
	Crumbs []link
	Key    ledger.Key
	Newer  []event
}

// confirm shows what fill makes of the latest revision. If that is not the one that the visitor saw, it shows what has happened instead.
func (v *visit) confirm(fill func(*confirmPage, *rules.Revision) error) error {
	key, err := v.writableKey()
	if err != nil {
		return err
	}
	latest, err := v.catalog.Latest(v.ctx, key)
	switch seen := v.param("match"); {
	case err != nil:
		return err
	case latest == nil:
		return ledger.NotFound(key)
	case latest.Record.Erased:
		return latest.Record.Gone()
	case seen != "" && seen != latest.Record.Tag():
		newer, err := v.eventsSince(latest, seen)
		v.status, v.refused = http.StatusPreconditionFailed, nil
		return cmp.Or(err, render(v, "stale", string(key), stalePage{v.crumbs(key), key, newer}))
	}
	page := confirmPage{Crumbs: v.crumbs(key), Key: key, Match: latest.Record.Tag(), Sign: v.signature()}
	if err := fill(&page, latest); err != nil {
		return err
	}
	return render(v, "confirm", page.Question, page)
}

func (v *visit) confirmDelete() error {
	return v.confirm(func(page *confirmPage, latest *rules.Revision) error {
		page.Question, page.Button, page.Action = "Delete this record?", "Delete it", pageURL("delete", "path", string(page.Key))
		page.Effect = "It can be brought back, and the records beneath it stay."
		page.Diff = v.compare(page.Key.Kind(), latest.Record.Doc, nil, maxDocumentFields)
		return latest.Record.Gone()
	})
}

func (v *visit) confirmUndo() error {
	toRev, err := v.number("to_rev")
	if err != nil {
		return err
	}
	return v.confirm(func(page *confirmPage, latest *rules.Revision) error {
		target, err := v.undoTarget(latest, toRev)
		if err != nil {
			return err
		}
		now := latest.Record
		if !now.Live() {
			now.Doc = nil
		}
		if page.Effect = "The last change added this record, so undoing it deletes the record."; target == nil {
			target = new(ledger.Record)
		} else {
			page.Effect = fmt.Sprintf("The content of revision %d will be written as revision %d.", target.Rev, now.Rev+1)
		}
		page.Diff, page.Action = v.compare(page.Key.Kind(), now.Doc, target.Doc, maxDocumentFields), pageURL("undo", "path", string(page.Key), "to_rev", v.param("to_rev"))
		if toRev != nil {
			page.Question, page.Button = fmt.Sprintf("Bring back revision %d?", *toRev), "Bring it back"
			return nil
		}
		events, _, err := v.timeline(latest, now.Rev, 1)
		page.Question, page.Button, page.Undone = "Undo the last change?", "Undo it", events[:min(len(events), 1)]
		return err
	})
}

// undoTarget returns the revision that an undo would bring back, or nil if it would delete.
func (v *visit) undoTarget(latest *rules.Revision, toRev *int64) (*ledger.Record, error) {
	now := latest.Record
	switch {
	case toRev == nil && !now.Live():
		return &now, nil
	case toRev == nil && now.Rev == latest.Erasure.Below:
		return nil, nil
	}
	target, err := v.front.Get(v.ctx, now.Key, ledger.GetOptions{Rev: cmp.Or(toRev, new(now.Rev-1))})
	if err != nil || toRev == nil && target.End == ledger.Deleted {
		return nil, err
	}
	return &target, nil
}

func (v *visit) delete() error {
	return v.carryOut(ledger.Op{Op: ledger.Delete}, (*visit).confirmDelete)
}

func (v *visit) undo() error {
	toRev, err := v.number("to_rev")
	if err != nil {
		return err
	}
	return v.carryOut(ledger.Op{Op: ledger.Undo, ToRev: toRev}, (*visit).confirmUndo)
}

func (v *visit) carryOut(op ledger.Op, confirmation func(*visit) error) (err error) {
	if op.Key, err = v.writableKey(); err != nil {
		return err
	}
	if op.Rev, err = ledger.ParseMatch(v.param("match")); err != nil {
		return err
	}
	if _, err = v.commit(op); errors.Is(err, ledger.ErrOutcomeUnknown) || errors.Is(err, ledger.ErrUnavailable) {
		return err // whose page offers to send it again
	} else if err != nil {
		return v.again(err, confirmation)
	}
	return v.redirect(browseURL(op.Key))
}
