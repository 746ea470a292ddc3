package console

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// This file has the places in which the header's box looks.

func keyLink(key ledger.Key) link { return link{string(key), browseURL(key)} }

// namesakes looks in the front, for a kind of that name and for the root records of that id.
func (v *visit) namesakes(text string) []*probe {
	rootKinds := sync.OnceValues(func() ([]exchange.Counted, error) { return v.catalog.Collections(v.ctx, "", maxKinds) })
	kinds := &probe{Title: "Kinds", look: func(context.Context) (hits []link, _ error) {
		roots, err := rootKinds()
		var known []string
		for _, c := range roots {
			if v.who.Reaches(ledger.Key(c.Collection)) {
				known = append(known, string(c.Collection))
			}
		}
		for _, k := range v.kinds() {
			known = append(known, k.Name)
		}
		for _, name := range known {
			if strings.EqualFold(name, string(trimPath(text))) {
				hits = append(hits, keyLink(ledger.Key(name)))
			}
		}
		return slices.Compact(hits), err
	}}
	ids := &probe{Title: "Records with this id", look: func(ctx context.Context) (hits []link, _ error) {
		roots, err := rootKinds()
		var keys []ledger.Key
		for _, c := range roots {
			if key := c.Collection.Key(text); key.Validate() == nil && v.who.Reaches(key) {
				keys = append(keys, key)
			}
		}
		if len(keys) == 0 {
			return nil, err
		}
		records, err := v.front.GetMany(ctx, keys)
		for _, r := range records {
			if r != nil {
				hits = append(hits, keyLink(r.Key))
			}
		}
		return hits, err
	}}
	return []*probe{kinds, ids}
}

// valueProbes has one for each field that an index serves, and that could hold the text.
func (v *visit) valueProbes(text string) (probes []*probe) {
	for _, k := range v.kinds() {
		eachLeaf("", k.Fields, func(name string, f *schema.Field) {
			isIndexed, noCase := f.Indexed || f.Type == schema.Ref, false
			for _, x := range k.Indexes {
				if t := x.Terms[0]; t.Path[len(t.Path)-1] == f {
					isIndexed, noCase = true, noCase || t.NoCase
				}
			}
			if isIndexed && k.CheckSearch(name, text) == "" {
				probes = append(probes, v.valueProbe(k.Name, name, text, noCase))
			}
		})
	}
	return probes
}

func (v *visit) valueProbe(kind, name, text string, noCase bool) *probe {
	p, spellings := &probe{Title: kind + " by " + name}, []string{text}
	if noCase {
		spellings = slices.Compact(append(spellings, strings.ToLower(text)))
	}
	p.look = func(ctx context.Context) (hits []link, _ error) {
		if noCase {
			if owner, err := v.indexed.OwnerOf(ctx, kind, name, text); err != nil {
				return nil, err
			} else if owner != "" && v.who.Reaches(owner) {
				hits = append(hits, keyLink(owner))
			}
		}
		for _, spelling := range spellings {
			found, err := v.find(ctx, kind, ledger.FindOptions{Where: map[string]string{name: spelling}, Limit: maxHits + 1}, func() {})
			if err != nil {
				return nil, err
			}
			if len(found.Records) > 0 {
				p.More = pageURL("browse", "path", kind, "where."+name, spelling)
			}
			for _, r := range found.Records {
				if !slices.Contains(hits, keyLink(r.Key)) {
					hits = append(hits, keyLink(r.Key))
				}
			}
		}
		return hits, nil
	}
	return p
}

// sqlProbe is one that only the warehouse can answer.
func (v *visit) sqlProbe(title string, look func(context.Context) ([]link, error)) *probe {
	return &probe{Title: title, look: func(ctx context.Context) ([]link, error) {
		if err := v.needWarehouse(); err != nil {
			return nil, err
		}
		return look(ctx)
	}}
}

func (v *visit) historyProbes(text string) []*probe {
	changes := func(title, filter string, q audit.Query) *probe {
		q.Within, q.Through = v.who.Within(), audit.Forever
		return v.sqlProbe(title, func(ctx context.Context) ([]link, error) {
			if found, err := v.sql.Search(ctx, q, audit.Bookmark{}, 1); len(found) == 0 {
				return nil, err
			}
			return []link{{text, pageURL("audit", filter, text)}}, nil
		})
	}
	return []*probe{changes("Actors", "actor", audit.Query{Actor: text}), changes(correlationIDs, "correlation", audit.Query{Correlation: text})}
}

func (v *visit) keysProbe(title string, find func(reports, context.Context, string, []string, int) ([]ledger.Key, error), text string) *probe {
	return v.sqlProbe(title, func(ctx context.Context) (hits []link, _ error) {
		keys, err := find(v.sql, ctx, text, v.who.Within(), maxHits)
		for _, key := range keys {
			hits = append(hits, keyLink(key))
		}
		return hits, err
	})
}

// idProbes are for the id of a job, a chain or a transaction across groups.
func (v *visit) idProbes(text string) (probes []*probe) {
	digits := idDigits(text)
	if len(digits) == idLength {
		probes = append(probes, v.keysProbe("Written by this transaction", reports.KeysOfTransaction, digits))
	}
	if digits == "" || v.who.Within() != nil {
		return probes
	}
	return append(probes, v.sqlProbe("Jobs", func(ctx context.Context) (hits []link, _ error) {
		jobs, err := v.queue.Jobs(ctx, exchange.JobQuery{Prefix: dashed(digits), Limit: maxHits})
		for _, j := range jobs {
			hits = append(hits, link{j.ID, "/console/jobs/" + j.ID})
		}
		return hits, err
	}), v.sqlProbe("Chains of follow-ups", func(ctx context.Context) (hits []link, _ error) {
		chains, err := v.queue.Chains(ctx, digits, maxHits)
		for _, c := range chains {
			hits = append(hits, link{c.ID, "/console/chains/" + c.ID})
		}
		return hits, err
	}))
}

const idLength = 32

var idStart = regexp.MustCompile(`^[0-9a-f]{6,32}$`)

// idDigits returns those of a UUID, or of its start, and "" for any other text.
func idDigits(text string) string {
	return idStart.FindString(strings.ToLower(strings.ReplaceAll(text, "-", "")))
}

// dashed spells digits as PostgreSQL does a UUID.
func dashed(digits string) string {
	for _, at := range []int{20, 16, 12, 8} {
		if len(digits) > at {
			digits = digits[:at] + "-" + digits[at:]
		}
	}
	return digits
}
