package entity

import (
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A group has two anchors, its Head and its root's Record. Each store transaction writes the group's head
// into one of them: into the Record if it writes that anyway, and otherwise into the Head. The later of the two is true.
//
// That write is also the fence. It is on the condition that the anchor is still what the writer saw, and
// a trim raises both to the last commit that it removes. So a server that knows only an earlier head
// fails there, though the place of its next commit is free again.

// Anchors are a group's, as one lookup found them. Either entity may be nil.
type Anchors struct {
	Head, Root *store.Entity
	// InHead and InRoot are what each takes for the group's head.
	InHead, InRoot ledger.Head
}

// AnchorKeys returns the key of each group's Head, and then of its root's Record.
func AnchorKeys(groups []ledger.Key) []store.Key {
	keys := make([]store.Key, 0, 2*len(groups))
	for _, group := range groups {
		keys = append(keys, HeadKey(group), RecordKey(group))
	}
	return keys
}

// RootKey is RecordKey for a group, whether or not that is a valid key.
func RootKey(group string) store.Key { return store.Key{Kind: Record, Group: group, Name: "/"} }

// IsRoot reports whether a key is that of a root's Record.
func IsRoot(key store.Key) bool { return key == RootKey(key.Group) }

// DecodeAnchors returns what it could read, also beside an error.
func DecodeAnchors(head, root *store.Entity) (a Anchors, err error) {
	a.Head, a.Root = head, root
	if a.InHead, err = decode(head, readHead); a.InHead.No == 0 {
		return a, err
	}
	a.InRoot, err = decode(root, func(r *wire.Reader) ledger.Head {
		_, carried := readRevision(r, root)
		return carried
	})
	return a, err
}

// Last returns the group's head.
func (a Anchors) Last() ledger.Head { return a.Of("").Head }

// Of returns the head together with the other anchor's.
func (a Anchors) Of(group ledger.Key) exchange.GroupHead {
	if a.InRoot.No > a.InHead.No {
		return exchange.GroupHead{Group: group, Head: a.InRoot, Earlier: a.InHead}
	}
	return exchange.GroupHead{Group: group, Head: a.InHead, Earlier: a.InRoot}
}

// Raise returns what brings both anchors up to a commit that is to be trimmed. One that a writer keeps busy is there already.
func (a Anchors) Raise(group ledger.Key, to ledger.Head) (mutations []store.Mutation, _ error) {
	if a.InHead.No < to.No {
		mutations = append(mutations, store.Mutation{Entity: EncodeHead(group, to)}.Expecting(a.Head))
	}
	root, err := DecodeRevision(a.Root)
	if root != nil && a.InRoot.No < to.No {
		mutations = append(mutations, store.Mutation{Entity: EncodeRoot(root, to)}.Expecting(a.Root))
	}
	return mutations, err
}

// EncodeHead returns a group's Head entity.
func EncodeHead(group ledger.Key, head ledger.Head) store.Entity {
	w := make(wire.Writer, 0, 48)
	writeHead(&w, head)
	return store.Entity{Key: HeadKey(group), Value: w}
}

// EncodeRoot returns the Record of a group's root, with the group's head in it.
func EncodeRoot(root *rules.Revision, head ledger.Head) store.Entity {
	return encodeRevision(RecordKey(root.Record.Key), root, root.Trail, head)
}

func writeHead(w *wire.Writer, head ledger.Head) {
	w.Int(head.No)
	w.Bytes(head.Hash[:])
	w.Time(head.Time)
}

func readHead(r *wire.Reader) (head ledger.Head) {
	head.No = r.Int()
	r.Fill(head.Hash[:])
	head.Time = r.Time()
	return head
}
