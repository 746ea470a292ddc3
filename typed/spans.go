package typed

import (
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// This file notes what a transaction learns from pages and trees, so that only a change to that makes it run again.

// page reads one, and lets note add the spans that the caller will see. It pins a key of the collection too,
// since a commit needs an operation to carry its if_commit.
func (p *pending) page(ctx context.Context, collection ledger.Collection, options ledger.ListOptions, note func(covered ledger.Span)) (ledger.Page, error) {
	return passOn(ctx, p, collection.Key("-"), func() (ledger.Page, error) {
		if collection.Parent() == "" {
			return ledger.Page{}, ledger.ErrCrossGroup.Errorf("the root collection %s spans groups", collection)
		} else if !options.At.IsZero() {
			return ledger.Page{}, ledger.ErrInvalid.Errorf("a transaction lists the present; list the past outside it")
		}
		page, err := p.db.List(ctx, collection, options)
		if err != nil {
			return page, err
		}
		p.sawAt(collection.Parent().Group(), page.Commit)
		note(covered(collection, options, page))
		return page, nil
	})
}

// covered relies on a cursor being the last seq of its page. Any other leaves that end open, which is safe.
func covered(collection ledger.Collection, options ledger.ListOptions, page ledger.Page) ledger.Span {
	seqOf := func(cursor ledger.Cursor, step int64) int64 {
		seq, err := strconv.ParseUint(string(cursor), 10, 62)
		if err != nil {
			return 0
		}
		return max(int64(seq)+step, 0)
	}
	start, step := options.FromSeq, int64(1)
	if options.Descending {
		step = -1
	}
	if options.After != "" {
		start = seqOf(options.After, step)
	}
	span := ledger.Span{Path: ledger.Key(collection), FromSeq: start, ThroughSeq: start}
	*farEnd(&span, options) = seqOf(page.Next, 0)
	return span
}

// farEnd is the end of a span toward which a walk runs.
func farEnd(span *ledger.Span, options ledger.ListOptions) *int64 {
	if options.Descending {
		return &span.FromSeq
	}
	return &span.ThroughSeq
}

func (p *pending) List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	return p.page(ctx, collection, options, func(covered ledger.Span) {
		p.spans = append(p.spans, &covered, &ledger.Span{Path: covered.Path, Count: true})
	})
}

// countPage is List for a caller that looks only at the count.
func (p *pending) countPage(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	return p.page(ctx, collection, options, func(covered ledger.Span) { p.spans = append(p.spans, &ledger.Span{Path: covered.Path, Count: true}) })
}

// walk is All, whose caller sees no count, and nothing past the record at which it stops.
func walk[T any](ctx context.Context, p *pending, collection ledger.Collection, options ledger.ListOptions) iter.Seq2[Item[T], error] {
	return func(yield func(Item[T], error) bool) {
		var seen *ledger.Span
		extend := func(covered ledger.Span) {
			if seen == nil {
				seen = &covered
				p.spans = append(p.spans, seen)
			}
			*farEnd(seen, options) = *farEnd(&covered, options)
		}
		for item, err := range pages[T](ledger.Key(collection), options.After, func(after ledger.Cursor) ([]ledger.Record, ledger.Cursor, error) {
			options := options
			options.After = after
			page, err := p.page(ctx, collection, options, extend)
			return page.Records, page.Next, err
		}) {
			if yield(item, err) {
				continue
			} else if err == nil {
				p.mu.Lock()
				*farEnd(seen, options) = item.Seq
				p.mu.Unlock()
			}
			return
		}
	}
}

func (p *pending) Tree(ctx context.Context, key ledger.Key) (ledger.Tree, error) {
	// An empty tree is an error, which names no commit. A page beneath the key does.
	whole := func(ledger.Span) { p.spans = append(p.spans, &ledger.Span{Path: key}) }
	if _, err := p.page(ctx, key.Collection(rules.NoKind), ledger.ListOptions{Limit: 1}, whole); err != nil {
		return ledger.Tree{}, err
	}
	return p.db.Tree(ctx, key)
}

// reads is nil if there are too many to send. Any commit on a group that was paged is then a conflict.
func (p *pending) reads() (spans []ledger.Span) {
	for _, span := range p.spans {
		if !slices.Contains(spans, *span) {
			spans = append(spans, *span)
		}
		if _, known := p.snapshots[span.Path.Group()]; !known || len(spans) > ledger.MaxSpans {
			return nil
		}
	}
	return spans
}
