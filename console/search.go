package console

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// This file is the header's box, which tries a text as each thing that it could be.

const (
	maxHits        = 10
	correlationIDs = "Correlation ids"
	// probePatience is for all of one round of probes.
	probePatience = 5 * time.Second
)

type searchPage struct {
	Text  string
	Found []*probe
	// Failed are the places that could not be searched, and Problem is why the first could not.
	Failed  []string
	Problem *problem
	Behind  string
	// Key is the text, if that is spelled as one.
	Key ledger.Key
}

// probe is one place to look.
type probe struct {
	Title string
	Hits  []link
	// More leads to the rest, if there is more than a few.
	More string
	look func(context.Context) ([]link, error)
}

func (v *visit) search() error {
	text := strings.TrimSpace(strings.ReplaceAll(v.param("q"), "\u200b", ""))
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' { // as a page shows a value
		text = text[1 : len(text)-1]
	}
	if fault := canon.TextFault(text, ledger.MaxKeyBytes); fault != "" {
		return ledger.ErrInvalid.Errorf("the text to look for %s", fault)
	}
	for _, path := range slices.Compact([]ledger.Key{ledger.Key(v.param("q")), trimPath(text)}) {
		if found, err := v.exists(path); err != nil {
			return err
		} else if found {
			return v.redirect(browseURL(path))
		}
	}
	page := searchPage{Text: text}
	if key := trimPath(text); key.Validate() == nil {
		page.Key = key
	}
	if v.needWarehouse() == nil {
		page.Behind = v.behind(audit.Forever)
	}
	v.tryAll(&page, slices.Concat(v.namesakes(text), v.valueProbes(text), v.historyProbes(text), v.idProbes(text)))
	if len(page.Found) == 0 && page.Key == "" {
		v.tryAll(&page, []*probe{v.keysProbe("Records with this id", reports.KeysEndingIn, ledger.EscapeID(text))})
	}
	// The id of a job or a chain is also the correlation id of its commits, to which its page leads.
	if len(page.Found) == 2 && page.Found[0].Title == correlationIDs && strings.HasSuffix(page.Found[1].Hits[0].URL, "/"+text) {
		page.Found = page.Found[1:]
	}
	if len(page.Found) == 1 && len(page.Found[0].Hits) == 1 && page.Problem == nil && page.Behind == "" {
		return v.redirect(page.Found[0].Hits[0].URL)
	}
	return render(v, "search", "Search", page)
}

// exists reports whether a path is the root, or else a key or a child collection with something to show.
func (v *visit) exists(path ledger.Key) (bool, error) {
	if c := ledger.Collection(path); path == "" || !v.who.Reaches(path) {
		return path == "", nil
	} else if c.Validate() == nil && c.Parent() != "" {
		children, err := v.collections(c.Parent())
		return lists(v.withDeclared(c.Parent(), children), path), err
	} else if path.Validate() != nil {
		return false, nil //nolint:nilerr // it may be anything else
	}
	latest, err := v.catalog.Latest(v.ctx, path)
	if err != nil || latest != nil {
		return latest != nil, err
	}
	children, err := v.collections(path)
	return len(children) > 0, err
}

func (v *visit) tryAll(page *searchPage, probes []*probe) {
	ctx, cancel := context.WithTimeout(v.ctx, probePatience)
	defer cancel()
	var running errgroup.Group
	running.SetLimit(3)
	failures := make([]error, len(probes))
	for i, p := range probes {
		running.Go(func() error {
			p.Hits, failures[i] = p.look(ctx)
			return nil
		})
	}
	_ = running.Wait() // each failure has its own place
	for i, p := range probes {
		if failures[i] != nil {
			if page.Failed = append(page.Failed, p.Title); page.Problem == nil {
				page.Problem = v.describe(failures[i])
			}
		} else if len(p.Hits) > 0 {
			page.Found = append(page.Found, p)
		}
		if len(p.Hits) > maxHits {
			p.Hits = p.Hits[:maxHits]
		} else {
			p.More = ""
		}
	}
}
