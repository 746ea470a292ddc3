package console

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type undoPage struct {
	Crumbs []link
	Key    ledger.Key
	// Effect says in words what Diff shows.
	Effect string
	Diff   diff
	// Match is the state that the person saw, and Once keeps a second click from undoing the undo.
	Match, ToRev, Once string
	// AsksName is set where no token gives one.
	AsksName bool
}

func (v *visit) confirmUndo() error {
	key, err := v.writableKey()
	if err != nil {
		return err
	}
	toRev, err := v.number("to_rev")
	if err != nil {
		return err
	}
	latest, err := v.catalog.Latest(v.ctx, key)
	switch {
	case err != nil:
		return err
	case latest == nil:
		return ledger.NotFound(key)
	case latest.Record.Erased:
		return latest.Record.Gone()
	}
	target, err := v.undoTarget(latest, toRev)
	if err != nil {
		return err
	}
	now := latest.Record
	page := undoPage{Crumbs: v.crumbs(key), Key: key, Match: now.Tag(), ToRev: v.param("to_rev"), Once: "console/" + rand.Text(), AsksName: v.who.Actor() == ""}
	if !now.Live() {
		now.Doc = nil
	}
	if target == nil {
		page.Effect, page.Diff = "The last change added this record, so undoing it deletes the record.", compare(now.Doc, nil, maxDocumentFields)
	} else {
		page.Effect = fmt.Sprintf("The content of revision %d will be written as revision %d.", target.Rev, now.Rev+1)
		page.Diff = compare(now.Doc, target.Doc, maxDocumentFields)
	}
	return render(v, "undo", "Undo "+string(key), page)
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

func (v *visit) undo() error {
	key, err := v.writableKey()
	if err != nil {
		return err
	}
	op := ledger.Op{Op: ledger.Undo, Key: key}
	if op.ToRev, err = v.number("to_rev"); err != nil {
		return err
	}
	if op.Rev, err = ledger.ParseMatch(v.param("match")); err != nil {
		return err
	}
	origin := ledger.Origin{Actor: cmp.Or(strings.TrimSpace(v.param("actor")), "console"), Reason: strings.TrimSpace(v.param("reason"))}
	if v.who.Actor() != "" {
		origin.Actor = v.who.Actor()
	} else if strings.HasPrefix(origin.Actor, commitfield.SQLActorPrefix) {
		return ledger.ErrForbidden.Errorf("a name that starts with %q is reserved for changes asked in SQL", commitfield.SQLActorPrefix).For(key)
	}
	if _, err := v.front.Commit(v.ctx, ledger.Transaction{Ops: []ledger.Op{op}, Origin: origin, IdempotencyKey: v.param("once")}); err != nil {
		return err
	}
	return v.redirect(browseURL(key))
}
