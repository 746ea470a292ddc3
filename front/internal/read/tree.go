package read

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/internal/core/pick"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Tree is Front.TreeWith.
func (rd *Reader) Tree(ctx context.Context, key ledger.Key, options ledger.TreeOptions) (ledger.Tree, error) {
	fields, err := rd.Fields(options.Fields, key.Kind(), true)
	if err = cmp.Or(key.Validate(), err); err != nil {
		return ledger.Tree{}, err
	}
	return server.Bounded(ctx, rd.Server, func(ctx context.Context) (ledger.Tree, error) {
		head, err := rd.Head(ctx, key.Group())
		if err != nil {
			return ledger.Tree{}, err
		}
		t := &growingTree{Reader: rd, key: key, cut: cut{head.No, options.At}, fields: fields, ifEmpty: ledger.NotFound(key)}
		if t.Group = key.Group(); t.at.IsZero() {
			t.Commit = head.No
		}
		if err := t.read(ctx); err != nil || len(t.Records) == 0 {
			return ledger.Tree{}, cmp.Or(err, t.ifEmpty)
		}
		slices.SortFunc(t.Records, func(a, b ledger.Record) int { return cmp.Compare(a.Key, b.Key) })
		return t.Tree, nil
	})
}

// Latests yields the latest revision of each key at and beneath one, however it ended.
func (rd *Reader) Latests(ctx context.Context, top ledger.Key) iter.Seq2[*rules.Revision, error] {
	return func(yield func(*rules.Revision, error) bool) {
		for e, err := range rd.Scan(ctx, entity.Subtree(top)) {
			var latest *rules.Revision
			if err == nil {
				latest, err = entity.DecodeRevision(e)
			}
			if !yield(latest, err) {
				return
			}
		}
	}
}

// Fields is [pick.Parse] under the schema in force.
func (rd *Reader) Fields(text, kind string, beneath bool) (pick.Fields, error) {
	return pick.Parse(text, rd.SchemaUnder(rd.Meta.Last()), kind, beneath)
}

type growingTree struct {
	*Reader
	ledger.Tree
	key ledger.Key
	cut
	fields  pick.Fields
	bytes   int
	ifEmpty error
}

func (t *growingTree) read(ctx context.Context) error {
	var latest []*rules.Revision
	for revision, err := range t.Latests(ctx, t.key) {
		if latest = append(latest, revision); err == nil && len(latest) == woundAtOnce {
			err, latest = t.add(ctx, latest), nil
		}
		if err != nil {
			return err
		}
	}
	return t.add(ctx, latest)
}

func (t *growingTree) add(ctx context.Context, latest []*rules.Revision) error {
	wound, err := t.allAsOf(ctx, latest, t.cut)
	if err != nil {
		return err
	}
	for _, revision := range slices.DeleteFunc(wound, func(r *rules.Revision) bool { return r == nil }) {
		if t.Commit = max(t.Commit, revision.Record.LastCommit()); isShown(revision.Record, t.at) {
			t.Records = append(t.Records, revision.Record)
			added := t.Records[len(t.Records)-1:]
			t.fields.Keep(added)
			t.bytes += len(added[0].Doc)
		} else if revision.Record.Key == t.key {
			t.ifEmpty = revision.Record.Gone()
		}
	}
	if t.bytes > ledger.MaxReadBytes || len(t.Records) > ledger.MaxTreeRecords {
		return ledger.ErrTooLarge.Errorf("the tree at %s is over the limit of %d records or %d bytes; "+
			"list its collections page by page", t.key, ledger.MaxTreeRecords, ledger.MaxReadBytes).For(t.key)
	}
	return nil
}
