package entity

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Format is the version of the stored format that this build writes. It reads every earlier one.
const Format = 2

// Meta describes a front. It is stored as JSON, so that any build can tell a format that it does not know.
type Meta struct {
	LedgerID ledger.ID      `json:"ledger_id"`
	Format   int            `json:"format"`
	Shards   int            `json:"shards"`
	Epoch    int64          `json:"epoch"`
	State    exchange.State `json:"state"`
	// Erasures goes up with each erasure, so that every server drops its cache.
	Erasures int64 `json:"erasures,omitempty"`
	// Upgrading means that servers of the format before may not have stopped yet.
	Upgrading bool       `json:"upgrading,omitzero"`
	Schema    HeldSchema `json:"schema,omitzero"`
	// Generations are the outbox's latest, oldest first.
	Generations []Generation `json:"generations,omitempty"`
}

// GenerationAt returns the one that takes the markers of a time.
func (m Meta) GenerationAt(t time.Time) (g Generation) {
	for _, next := range m.Generations {
		if !t.Before(next.From) {
			g = next
		}
	}
	return g
}

// HeldSchema is the version of the schema that is in force, and where its indexes stand.
type HeldSchema struct {
	Version int64  `json:"version"`
	Source  []byte `json:"source"`
	// Binds means that every server enforces it. That goes without saying if it has an index.
	Binds bool `json:"binds,omitzero"`
	// Indexes has one for each sorted or unique line and each field marked exists, in the schema's order.
	Indexes []HeldIndex `json:"indexes"`
	// LastID is the highest that an index has had. None is used twice.
	LastID int64 `json:"last_id"`
	// Dropped means that an index which is gone may still have entities.
	Dropped bool `json:"dropped,omitzero"`
}

// HeldIndex is where one line stands.
type HeldIndex struct {
	ID    int64             `json:"id"`
	State ledger.IndexState `json:"state"`
	// Leaving means that the next version lacks it. It is still kept up, but serves no search.
	Leaving bool `json:"leaving,omitzero"`
}

// NewMeta describes a new ledger.
func NewMeta() Meta {
	return Meta{LedgerID: ledger.NewID(), Format: Format, Shards: 64, Epoch: 1, State: exchange.Open}
}

// Standing returns the part of m that a restore changes.
func (m Meta) Standing() exchange.Standing {
	return exchange.Standing{Identity: exchange.Identity{LedgerID: m.LedgerID, Epoch: m.Epoch}, State: m.State}
}

// With returns m with another standing.
func (m Meta) With(s exchange.Standing) Meta {
	m.LedgerID, m.Epoch, m.State = s.LedgerID, s.Epoch, s.State
	return m
}

// Encode returns the entity's value.
func (m Meta) Encode() []byte {
	value, _ := json.Marshal(m) // none of its fields can fail
	return value
}

// DecodeMeta refuses a format that this build does not know.
func DecodeMeta(value []byte) (m Meta, err error) {
	if err := json.Unmarshal(value, &m); err != nil {
		return m, fmt.Errorf("its Meta entity is unreadable: %w", err)
	}
	if m.Format < 1 || m.Format > Format {
		return m, fmt.Errorf("it has format %d and this build reads format %d; upgrade daifuku", m.Format, Format)
	}
	if m.Shards < 1 {
		return m, fmt.Errorf("its Meta entity gives %d shards", m.Shards)
	}
	return m, nil
}
