package entity

import (
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// maxPackedBytes is how large the revisions in it may make a Commit entity. Any others are entities of their own.
const maxPackedBytes = 256 << 10

// StoredCommit is a Commit entity. The commit lacks its own documents, and DocBytes is how large they are.
type StoredCommit struct {
	*ledger.Commit
	DocBytes int
	// Packs is false for one that format 1 wrote, which has nothing of what follows.
	Packs bool
	// Generation is that of its marker.
	Generation Generation
	// Replaced has the Revision before each that the commit wrote, if there was one. Its Value is nil if it is stored apart.
	Replaced []store.Entity
}

// ReplacedBy returns the keys of the revisions that a commit made past ones, in order.
func ReplacedBy(c *ledger.Commit) (keys []store.Key) {
	for i := range c.Changes {
		if change := &c.Changes[i]; change.Rev > 0 && change.Writes() {
			keys = append(keys, RevisionKey(change.Key, change.Rev-1))
		}
	}
	return keys
}

// Replace puts a revision in the place of the one that the commit holds. If it has grown too large for that, it must be stored apart.
func (s StoredCommit) Replace(past store.Entity) (apart bool) {
	i, size := slices.IndexFunc(s.Replaced, func(e store.Entity) bool { return e.Key == past.Key }), 0
	grows := len(past.Value)+len(past.Doc) > len(s.Replaced[i].Value)+len(s.Replaced[i].Doc)
	s.Replaced[i] = past
	for _, e := range s.Replaced {
		size += len(e.Value) + len(e.Doc)
	}
	if apart = grows && size > maxPackedBytes; apart {
		s.Replaced[i] = store.Entity{Key: past.Key}
	}
	return apart
}

// Encode keeps the documents apart from the value, and their lengths in it. So whoever blanks one changes the value too.
func (s StoredCommit) Encode() store.Entity {
	return s.endWith(s.encodeBody())
}

func (s StoredCommit) encodeBody() wire.Writer {
	w := make(wire.Writer, 0, 320)
	w.Bytes(s.Hash[:])
	w.Int(int64(s.DocBytes))
	w.Int(s.No)
	return s.AppendBody(w)
}

func (s StoredCommit) endWith(w wire.Writer) store.Entity {
	var docs []byte
	w.Int(s.Generation.No)
	w.Int(int64(s.Generation.Lanes))
	for _, past := range s.Replaced {
		w.Bytes(past.Value)
		w.Int(int64(len(past.Doc)))
		docs = append(docs, past.Doc...)
	}
	return store.Entity{Key: CommitKey(s.Group, s.No), Value: w, Doc: docs}
}

// DecodeCommit is the inverse of Encode.
func DecodeCommit(e *store.Entity) (StoredCommit, error) {
	return decode(e, func(r *wire.Reader) StoredCommit {
		s := readBody(r, ledger.Key(e.Key.Group))
		if s.Packs = r.More(); !s.Packs {
			return s
		}
		s.Generation = Generation{No: r.Int(), Lanes: int(r.Int())}
		docs := e.Doc
		for _, key := range ReplacedBy(s.Commit) {
			past := store.Entity{Key: key, Value: r.Bytes()}
			if n := min(uint64(r.Int()), uint64(len(docs))); n > 0 {
				past.Doc, docs = docs[:n:n], docs[n:]
			}
			s.Replaced = append(s.Replaced, past)
		}
		return s
	})
}

func readBody(r *wire.Reader, group ledger.Key) StoredCommit {
	c := &ledger.Commit{Group: group}
	r.Fill(c.Hash[:])
	docBytes := r.Int()
	c.No = r.Int()
	r.Fill(c.Prev[:])
	r.Fill(c.ID[:])
	c.Time = r.Time()
	c.Origin = ledger.Origin{Actor: r.Text(), OnBehalfOf: r.Text(), Reason: r.Text(), CorrelationID: r.Text()}
	for range r.Len() {
		change := ledger.Change{Op: ledger.OpKind(r.Text()), Key: ledger.Key(r.Text()), Rev: r.Int(), Seq: r.Int()}
		r.Fill(change.Digest[:])
		c.Changes = append(c.Changes, change)
	}
	if n := r.Len(); n > 0 {
		c.Extra = map[string]string{}
		for range n {
			name := r.Text()
			c.Extra[name] = r.Text()
		}
	}
	return StoredCommit{Commit: c, DocBytes: int(docBytes)}
}

// Mutations starts with the insert of the commit, which is the compare-and-swap. It
// brings the effect's trails and runs of ids up to date, so it is called once for each.
func Mutations(effect *rules.Effect, generation Generation) []store.Mutation {
	const others = 4 // Commit, Request, the marker and Head
	mutations := make([]store.Mutation, 1, others+len(effect.Current)+len(effect.Counters))
	put := func(e store.Entity) { mutations = append(mutations, store.Mutation{Entity: e}) }
	c := effect.Commit
	stored := StoredCommit{Commit: c, DocBytes: c.DocBytes(), Generation: generation, Replaced: make([]store.Entity, len(effect.Past))}
	body := stored.encodeBody()
	room := maxPackedBytes - len(body)
	for i, revision := range effect.Past {
		if past := EncodePast(revision); len(past.Value)+len(past.Doc) <= room {
			stored.Replaced[i], room = past, room-len(past.Value)-len(past.Doc)
		} else {
			put(past)
		}
	}
	mutations[0] = store.Mutation{Entity: stored.endWith(body), Insert: true}
	ExtendTrails(effect, put)
	for _, revision := range effect.Current {
		put(EncodeRecord(revision))
	}
	for _, key := range effect.Numbered {
		counter := effect.Counters[key.Siblings()]
		counter.Recent = AddToRun(counter.Recent, key, effect.Current[key].Record.Seq, put)
		effect.Counters[key.Siblings()] = counter
	}
	for collection, counter := range effect.Counters {
		put(EncodeCounter(collection, counter))
	}
	if key := c.IdempotencyKey(); key != "" {
		mutations = append(mutations, store.Mutation{Entity: EncodeCommitNo(RequestKey(c.Group, c.Actor, key), c.No), Insert: true})
	}
	return mutations
}
