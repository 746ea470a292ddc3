package console

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// editPage changes a record or, if its Path is a collection, adds one.
type editPage struct {
	Crumbs []link
	Path   ledger.Key
	// ID is a new record's, as it was typed.
	ID, IDProblem string
	// Rev is the revision that the form was made from.
	Rev      int64
	Document *control
	Sign     signature
	// Newer is what others have done since the form was opened.
	Newer []event
	// Unsaved means that the page has typing which leaving it would lose.
	Unsaved bool
	Veil    veil
}

func (p editPage) kind() string {
	if p.Path.IsCollection() {
		return ledger.Collection(p.Path).Kind()
	}
	return p.Path.Kind()
}

// newEditPage also returns the document of a revision, or of the live one. That is nil for a new record.
func (v *visit) newEditPage(rev *int64) (*editPage, []byte, error) {
	path := ledger.Key(v.param("path"))
	page := &editPage{Crumbs: v.crumbs(path), Path: path, ID: v.param("id"), Sign: v.signature()}
	if !path.IsCollection() {
		if _, err := v.writableKey(); err != nil {
			return nil, nil, err
		}
		record, err := v.front.Get(v.ctx, path, ledger.GetOptions{Rev: rev})
		page.Rev = record.Rev
		return page, record.Doc, err
	}
	if err := ledger.Collection(path).Validate(); err != nil {
		return nil, nil, err
	} else if refusal := v.who.Refusal(path, true); refusal != nil {
		return nil, nil, refusal
	} else if s := v.front.Schema(); s != nil && s.CheckCollection(ledger.Collection(path)) != "" {
		return nil, nil, ledger.ErrInvalid.Errorf("%s", s.CheckCollection(ledger.Collection(path)))
	}
	return page, nil, nil
}

func (v *visit) controls(kind string, stored []byte, typed url.Values, saving bool) *control {
	k := v.kindNamed(kind)
	if k != nil && stored != nil {
		stored = k.Renamed(stored)
	}
	b := formBuilder{typed: typed, saving: saving, hides: func(path string) bool { return v.hides(kind, path) }}
	return b.document(k, stored)
}

func (v *visit) showForm(page *editPage) error {
	// The form has its own button for that, since a link would lose the typing.
	page.Veil, v.veil = v.veil, veil{}
	if page.Path.IsCollection() {
		return render(v, "edit", "Add to "+string(page.Path), page)
	}
	return render(v, "edit", "Edit "+string(page.Path), page)
}

func (v *visit) openForm() error {
	page, stored, err := v.newEditPage(nil)
	if err != nil {
		return err
	}
	page.Document = v.controls(page.kind(), stored, nil, false)
	return v.showForm(page)
}

// submitForm saves, unless the button was one that only changes the form.
func (v *visit) submitForm() error {
	rev, err := v.number("rev")
	if err != nil {
		return err
	}
	page, stored, err := v.newEditPage(cmp.Or(rev, new(int64)))
	if err != nil {
		return err
	}
	saving := v.r.PostForm.Has("save")
	page.Document = v.controls(page.kind(), stored, v.r.PostForm, saving)
	if saving {
		key, err := v.save(page)
		if err == nil {
			return v.redirect(browseURL(key))
		} else if err := v.explainRefusal(page, err); err != nil {
			return err
		}
	}
	page.Unsaved = saving || page.ID != "" || page.Document.changed()
	return budgeted(func(v *visit) error { return v.showForm(page) })(v)
}

var errMarked = ledger.ErrSchemaViolation.Errorf("nothing was saved. Mend what is marked below, and save again")

func (v *visit) save(page *editPage) (ledger.Key, error) {
	unreadable := false
	page.Document.each(func(c *control) bool { unreadable = unreadable || c.Problems != nil; return true })
	op := ledger.Op{Op: ledger.Update, Key: page.Path, Rev: ledger.Record{Rev: page.Rev}.Match(), Doc: page.Document.value}
	switch id := strings.TrimSpace(page.ID); {
	case unreadable:
		return "", errMarked
	case op.Doc == nil:
		return "", ledger.ErrInvalid.Errorf("a document is a JSON object, such as {}")
	case !page.Path.IsCollection() && !page.Document.changed():
		return "", ledger.ErrInvalid.Errorf("no field has changed, so nothing was saved")
	case page.Path.IsCollection() && id != "":
		op.Op, op.Rev, op.Key = ledger.Add, ledger.Match{}, ledger.Collection(page.Path).Key(id)
	case page.Path.IsCollection():
		op.Op, op.Rev = ledger.Add, ledger.Match{}
	}
	return v.commit(op)
}

// explainRefusal puts each cause beside its field.
func (v *visit) explainRefusal(page *editPage, why error) (err error) {
	refusal, ok := errors.AsType[*ledger.Error](why)
	if !ok {
		return why
	}
	mark := func(path, problem string) {
		c := page.Document.at(path)
		if c.Path != path {
			problem = strings.TrimSpace(path + " " + problem)
		} else if c.Widget == hiddenWidget {
			problem = "is refused; show the personal fields to see why"
		}
		c.Problems, why = append(c.Problems, problem), errMarked
	}
	for _, violation := range refusal.Violations {
		mark(violation.Path, violation.Problem)
	}
	for _, name := range refusal.Fields {
		mark(name, "is taken: another record has the same "+strings.Join(refusal.Fields, " and "))
	}
	if refusal.Code == ledger.ErrIdempotencyMismatch { // as after Back
		v.r.Form.Del("once")
		page.Sign, why = v.signature(), ledger.ErrIdempotencyMismatch.Errorf("this form has added a record already. Save again to add another")
	}
	switch isNew := page.Path.IsCollection(); {
	case refusal.Code == ledger.ErrExists:
		page.IDProblem, why = refusal.Detail, errMarked
	case refusal.Code == ledger.ErrErased && !isNew:
		return why
	case !isNew && slices.Contains([]ledger.Code{ledger.ErrRevisionMismatch, ledger.ErrDeleted, ledger.ErrIdempotencyMismatch}, refusal.Code):
		why, err = ledger.ErrRevisionMismatch.Errorf("nothing was saved, since this record has changed since you opened it"), v.catchUp(page)
	}
	focusFirst(page.Document, func(c *control) bool { return c.Problems != nil })
	v.refused = v.explain(why)
	return err
}

// catchUp makes a stale form anew from the latest revision. It keeps the visitor's typing in each field that the others have left alone.
func (v *visit) catchUp(page *editPage) error {
	latest, err := v.catalog.Latest(v.ctx, page.Path)
	if err != nil || latest == nil {
		return cmp.Or[error](err, ledger.NotFound(page.Path))
	} else if latest.Record.Erased {
		return latest.Record.Gone()
	}
	if page.Newer, err = v.eventsSince(latest, ledger.Record{Rev: page.Rev}.Tag()); err != nil || !latest.Record.Live() {
		return err
	}
	kind, typed, lost := page.kind(), maps.Clone(v.r.PostForm), map[string]string{}
	theirs, wasRedacted := v.controls(kind, latest.Record.Doc, nil, false), latest.Redaction.Below[rules.Seed] > page.Rev
	page.Document.each(func(mine *control) bool {
		switch same := theirs.at(mine.Path); {
		case mine.Widget == objectWidget:
			return true
		case !mine.changed() || wasRedacted && v.isPersonal(kind, mine.Path):
			delete(typed, mine.Input())
		case same.Path != mine.Path || !bytes.Equal(same.stored, mine.stored):
			delete(typed, mine.Input())
			lost[mine.Path] = cmp.Or(mine.Text, typedIn(mine), "nothing")
		}
		return false
	})
	page.Rev, page.Document = latest.Record.Rev, v.controls(kind, latest.Record.Doc, typed, false)
	for path, text := range lost {
		c := page.Document.at(path)
		c.Problems = append(c.Problems, "was changed by somebody else, and shows their value. You had typed "+text)
	}
	return nil
}

// typedIn spells out the inputs of a list that were changed.
func typedIn(list *control) string {
	var typed []string
	list.each(func(c *control) bool {
		if c.Text != "" && c.changed() {
			typed = append(typed, c.Path+": "+c.Text)
		}
		return true
	})
	return strings.Join(typed, "; ")
}
