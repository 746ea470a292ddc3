// Package index keeps the entities of the schema's sorted and unique lines, and answers searches from them.
//
// They are derived from the live records. A writer changes them in its commit's own store transaction (batch.go). All
// else goes through mend.go, which makes some records' entities right whatever they were: a build, a write that
// landed under an older schema, a restore and a repair.
package index

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/read"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Keeper is one server's hold on the indexes.
type Keeper struct {
	*read.Reader
	elsewhere atomic.Pointer[search.Finder]
}

// holding is what one document has in one index. Its entries are in order, and only a field marked exists has several. The owner may be zero.
type holding struct {
	entries []store.Key
	owner   store.Key
}

func holdingOf(x server.Index, key ledger.Key, doc []byte) (h holding) {
	if doc == nil {
		return h
	}
	for _, position := range search.Positions(x.Index, key, doc) {
		h.entries = append(h.entries, entity.EntryKey(x.ID, position))
	}
	if value := search.UniqueValue(x.Index, key, doc); value != nil {
		h.owner = entity.OwnerKey(x.ID, value)
	}
	slices.SortFunc(h.entries, byName)
	return h
}

func byName(a, b store.Key) int { return strings.Compare(a.Name, b.Name) }

func (h holding) has(entry store.Key) bool {
	_, found := slices.BinarySearchFunc(h.entries, entry, byName)
	return found
}

// keys ends with the owner.
func (h holding) keys() []store.Key { return append(slices.Clip(h.entries), h.owner) }

func isSet(key store.Key) bool { return key.Name != "" }

// named returns the record that an entity of an index names, or "" if there is no entity.
func named(e *store.Entity) ledger.Key {
	if e == nil {
		return ""
	}
	return ledger.Key(e.Value)
}

// naming makes an entity name a record, or removes it if that is "".
func naming(at store.Key, record ledger.Key) store.Mutation {
	return store.Mutation{Entity: store.Entity{Key: at, Value: []byte(record)}, Delete: record == ""}
}

// Weight returns the most bytes that deleting or reviving a record adds to its store transaction.
func Weight(meta *server.SeenMeta, key ledger.Key, doc []byte) (bytes int) {
	const entryAndOwner = 3 << 10
	for _, x := range meta.Indexes[key.Kind()] {
		if x.Exists {
			bytes += len(x.Targets(doc)) * (400 + 3*len(key))
		} else {
			bytes += entryAndOwner
		}
	}
	return bytes
}
