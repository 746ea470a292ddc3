package write

import (
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// anchor ends the batch with its groups' heads, so a reader who sees a head can see all the rest. Each is on the condition
// that its anchor is unchanged. Of a group that was only looked at, it also insists that the next commit's place is still free.
func (b *batch) anchor() {
	b.mutations = slices.DeleteFunc(b.mutations, func(m store.Mutation) bool { return entity.IsRoot(m.Key) })
	b.places, b.firstAnchor = nil, len(b.mutations)
	for _, l := range b.lines() {
		s, root := l.state, l.state.records[l.group]
		if s.head.No == s.confirmed {
			b.mutations = append(b.mutations, store.Unchanged(entity.CommitKey(l.group, s.confirmed+1), nil), store.Unchanged(entity.HeadKey(l.group), s.headEntity))
			continue
		}
		writesRoot := root != nil && root.LastCommit() > s.confirmed
		if writesRoot {
			b.mutations = append(b.mutations, store.Mutation{Entity: entity.EncodeRoot(root, s.head)}.Expecting(s.rootEntity))
		}
		// A trim cannot raise a root that is not there, so the absence of one is no fence.
		if !writesRoot || s.rootEntity == nil {
			b.mutations = append(b.mutations, store.Mutation{Entity: entity.EncodeHead(l.group, s.head)}.Expecting(s.headEntity))
		}
	}
}

// keepAnchors notes what a batch that has won left in them.
func (b *batch) keepAnchors() {
	for _, m := range b.mutations[b.firstAnchor:] {
		switch left := (&store.Entity{Key: m.Key, Value: m.Value, Version: m.Written}); {
		case m.Delete:
		case m.Key.Kind == store.Head:
			b.states.of(ledger.Key(m.Key.Name)).headEntity = left
		default:
			b.states.of(ledger.Key(m.Key.Group)).rootEntity = left
		}
	}
}
