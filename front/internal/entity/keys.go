// Package entity is the front's stored format: the key and the bytes of each
// kind of entity, the same in both stores. docs/format.md describes it.
package entity

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// The kinds of entity, beside store.Head.
const (
	Commit   store.Kind = "Commit"
	Record   store.Kind = "Record"
	Revision store.Kind = "Revision"
	Trail    store.Kind = "Trail"
	Floor    store.Kind = "Floor"
	Counter  store.Kind = "Counter"
	Slot     store.Kind = "Slot"
	Request  store.Kind = "Request"
	Index    store.Kind = "Index"
	Outbox   store.Kind = "Outbox"
	Turn     store.Kind = "Turn"
	Setting  store.Kind = "Meta"
)

// The entities of which there is one.
var (
	MetaKey     = store.Key{Kind: Setting, Name: "ledger"}
	ReceiptKey  = store.Key{Kind: Setting, Name: "receipt"}
	BuildKey    = store.Key{Kind: Setting, Name: "build"}
	TroublesKey = store.Key{Kind: Setting, Name: "troubles"}
)

// number has a fixed width, so that names sort by it.
func number(n int64) string {
	var raw [8]byte
	var digits [16]byte
	binary.BigEndian.PutUint64(raw[:], uint64(n))
	return string(hex.AppendEncode(digits[:0], raw[:]))
}

func numberIn(name string) int64 {
	n, _ := strconv.ParseInt(name[strings.LastIndexByte(name, '/')+1:], 16, 64)
	return n
}

// Describe names an entity of a group for a person.
func Describe(key store.Key) string {
	path := string(RecordPath(key))
	switch key.Kind {
	case Commit:
		return fmt.Sprintf("commit %d", numberIn(key.Name))
	case Record:
		return "the record " + path
	case Revision:
		return fmt.Sprintf("revision %d of %s", numberIn(key.Name), path)
	case Trail:
		return fmt.Sprintf("the trail of %s below revision %d", path, numberIn(key.Name))
	case Floor:
		return "the group's floor"
	case Counter:
		return "the counter of " + path
	case Slot:
		return fmt.Sprintf("seq %d of %s", numberIn(key.Name), path)
	}
	return "the entry for an idempotency key"
}

// inGroup names an entity by its path beneath the group, which is "" for the root record.
func inGroup(kind store.Kind, path ledger.Key, suffix string) store.Key {
	group := path.Group()
	return store.Key{Kind: kind, Group: string(group), Name: string(path[len(group):]) + "/" + suffix}
}

// HeadKey lists a group, and is one of its two anchors.
func HeadKey(group ledger.Key) store.Key { return store.Key{Kind: store.Head, Name: string(group)} }

// TurnKey is where a server asks another to let it write to a group.
func TurnKey(group ledger.Key) store.Key { return store.Key{Kind: Turn, Name: string(group)} }

// CommitKey holds a commit, with the revisions that it replaced and without those that it wrote.
func CommitKey(group ledger.Key, no int64) store.Key {
	return store.Key{Kind: Commit, Group: string(group), Name: number(no)}
}

// CommitNo is the inverse of CommitKey. It is 0 for a name that holds no number.
func CommitNo(commit store.Key) int64 { return numberIn(commit.Name) }

// RecordKey holds a key's latest revision. Its name ends in a slash, so it is
// the prefix of the names of exactly the records beneath it.
func RecordKey(key ledger.Key) store.Key { return inGroup(Record, key, "") }

// RecordPath returns the key or collection that an entity of a group is about.
func RecordPath(key store.Key) ledger.Key {
	return ledger.Key(key.Group + key.Name[:max(strings.LastIndexByte(key.Name, '/'), 0)])
}

// RevisionKey names a revision that is no longer the latest. It is an entity of its own only if no Commit holds it.
func RevisionKey(key ledger.Key, rev int64) store.Key { return inGroup(Revision, key, number(rev)) }

// CounterKey holds a child collection's counter.
func CounterKey(c ledger.Collection) store.Key { return inGroup(Counter, ledger.Key(c), "") }

// CountedCollection is the inverse of CounterKey.
func CountedCollection(counter store.Key) ledger.Collection {
	return ledger.Collection(counter.Group + counter.Name[:len(counter.Name)-1])
}

// SlotKey holds the id that has a seq, if no run of ids does. The Slot at the end of a run holds all of it.
func SlotKey(c ledger.Collection, seq int64) store.Key {
	return inGroup(Slot, ledger.Key(c), number(seq))
}

// RequestKey holds the number of the commit that used an idempotency key.
func RequestKey(group ledger.Key, actor, idempotencyKey string) store.Key {
	var w wire.Writer
	w.Text(actor)
	w.Text(idempotencyKey)
	sum := sha256.Sum256(w)
	return store.Key{Kind: Request, Group: string(group), Name: hex.EncodeToString(sum[:])}
}

// FloorKey says how far a group has been trimmed.
func FloorKey(group ledger.Key) store.Key { return inGroup(Floor, group, "") }

// BeforeUsersGroups precedes every group that a caller can name, and follows the schema's.
const BeforeUsersGroups = "A"

// AfterAllGroups follows every group, since a kind starts with a letter.
const AfterAllGroups = "~"

// PrefixEnd returns the first name after all that start with prefix, which ends in a slash.
func PrefixEnd(prefix string) string { return prefix[:len(prefix)-1] + "0" }

// DerivedKinds are a group's entities beside its Head, its Floor and its commits. What
// moves from one to another moves to a later kind, so that a reader sees it at least once.
var DerivedKinds = []store.Kind{Record, Revision, Trail, Counter, Slot, Request}

// DocumentKinds are the kinds of entity that hold documents.
var DocumentKinds = []store.Kind{Record, Revision, Commit}

// RecordKeys is RecordKey for each.
func RecordKeys(keys []ledger.Key) []store.Key {
	stored := make([]store.Key, len(keys))
	for i, key := range keys {
		stored[i] = RecordKey(key)
	}
	return stored
}

// CommitKeys is CommitKey for each.
func CommitKeys(refs []exchange.CommitRef) []store.Key {
	keys := make([]store.Key, len(refs))
	for i, place := range refs {
		keys[i] = CommitKey(place.Group, place.No)
	}
	return keys
}

// WholeGroup is the range of a group's entities of one kind.
func WholeGroup(kind store.Kind, group ledger.Key) store.Range {
	return store.Range{Kind: kind, Group: string(group), ToGroup: store.Successor(string(group))}
}

// Subtree is the range of the records at and beneath a key. It ends before the group's notes, whose kind starts with ~.
func Subtree(key ledger.Key) store.Range {
	top := RecordKey(key)
	return store.Range{Kind: top.Kind, Group: top.Group, From: top.Name, To: top.Name + "~"}
}
