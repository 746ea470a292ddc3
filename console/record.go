package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

type recordPage struct {
	Crumbs []link
	Key    ledger.Key
	// State and Tag are those of the latest revision.
	State, Tag string
	CanChange  bool
	Children   []entry
	// Referrers lead to the tables of the records that refer to this one.
	Referrers []link

	// At is the time as it was typed, and Past says which earlier state is shown, if one is.
	At, Past string
	// Shown is nil if there was no document then, and Missing says why.
	Shown    *ledger.Record
	Missing  string
	Document diff
	JSON     string

	Timeline      []event
	NoTimeline    *problem
	Newest, Older string
}

func (v *visit) record(key ledger.Key) error {
	if err := v.admit(key, key.Validate()); err != nil {
		return v.orTrimmed(key, err)
	}
	page := recordPage{Crumbs: v.crumbs(key), Key: key, State: "absent", At: v.param("at"), Referrers: v.referrers(key)}
	latest, err := v.catalog.Latest(v.ctx, key)
	if err != nil {
		return err
	}
	if page.Children, err = v.collections(key); err != nil {
		return err
	}
	if latest == nil && len(page.Children) == 0 {
		if v.status = http.StatusNotFound; trimPath(string(key)) != key {
			return v.redirect(browseURL(trimPath(string(key))))
		}
	} else {
		page.Children = v.withDeclared(key, page.Children)
	}
	if latest != nil {
		page.State, page.Tag, page.CanChange = stateOf(latest.Record), latest.Record.Tag(), v.mayWrite(key) && !latest.Record.Erased
		if err := cmp.Or(v.readDocument(&page, latest.Record), v.readTimeline(&page, latest)); err != nil {
			return err
		}
	}
	return render(v, "record", string(key), page)
}

// readDocument shows the latest revision, or the one that rev or at asks for.
func (v *visit) readDocument(page *recordPage, shown ledger.Record) (err error) {
	var options ledger.GetOptions
	if options.Rev, err = v.number("rev"); err != nil {
		return err
	}
	switch {
	case options.Rev != nil:
		page.Past = fmt.Sprintf("Revision %d", *options.Rev)
	case strings.TrimSpace(page.At) != "":
		at, err := audit.ParseMoment(page.At, time.UTC)
		if err != nil {
			page.Missing, v.status = err.Error(), http.StatusBadRequest
			return nil //nolint:nilerr // the page says so, beside the field
		}
		options.At, page.Past = at.Last, "As it stood at "+toMicrosecond(at.Last)
	}
	if page.Past != "" {
		shown, err = v.front.Get(v.ctx, page.Key, options)
	} else if shown.Erased {
		err = shown.Gone()
	}
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.Code != ledger.ErrUnavailable {
		page.Missing = refusal.Detail
		return nil //nolint:nilerr // that there was no document is an answer
	} else if err != nil {
		return err
	}
	page.Shown, page.Document = &shown, v.compare(page.Key.Kind(), nil, shown.Doc, maxDocumentFields)
	page.JSON = v.url("json", "path", string(page.Key), "rev", strconv.FormatInt(shown.Rev, 10))
	return nil
}

// readTimeline lets the page do without one, since trimmed history needs the warehouse.
func (v *visit) readTimeline(page *recordPage, latest *rules.Revision) error {
	top, path := latest.Record.Rev, string(page.Key)
	if through, err := v.number("through"); err != nil {
		return err
	} else if through != nil && *through < top {
		top, page.Newest = *through, v.url("browse", "path", path)
	}
	events, older, err := v.timeline(latest, top, timelineRevisions)
	if err != nil {
		page.NoTimeline = v.describe(err)
		return nil
	}
	if page.Timeline = events; older != nil {
		page.Older = v.url("browse", "path", path, "through", strconv.FormatInt(*older, 10))
	}
	for i, e := range events {
		if page.CanChange && e.Wrote() && !e.Erased && e.Rev < latest.Record.Rev {
			events[i].BringBack = pageURL("undo", "path", path, "to_rev", strconv.FormatInt(e.Rev, 10), "match", page.Tag)
		}
	}
	return nil
}

func (v *visit) referrers(key ledger.Key) (links []link) {
	for _, k := range v.kinds() {
		eachLeaf("", k.Fields, func(name string, f *schema.Field) {
			if f.Type == schema.Ref && f.Ref.Name == key.Kind() {
				links = append(links, link{k.Name + " by " + name, pageURL("browse", "path", k.Name, "where."+name, string(key))})
			}
		})
	}
	return links
}

// document sends one revision whole, since a page shortens it.
func (v *visit) document() error {
	key, err := v.key()
	if err != nil {
		return err
	}
	rev, err := v.number("rev")
	if err != nil {
		return err
	}
	record, err := v.front.Get(v.ctx, key, ledger.GetOptions{Rev: rev})
	if err == nil {
		v.w.Header().Set("Content-Type", "application/json")
		v.body.Write(v.withoutHidden(record))
	}
	return err
}
