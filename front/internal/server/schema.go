package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Index is a line of the ledger's schema, and where it stands.
type Index struct {
	*schema.Index
	entity.HeldIndex
}

// ParseSchema reads a version of the ledger's.
func ParseSchema(version int64, source string) (*schema.Schema, error) {
	s, err := schema.Parse(fmt.Sprint("version ", version), source)
	if err != nil {
		return nil, fmt.Errorf("this build cannot read the ledger's schema; upgrade daifuku: %v", err) //nolint:errorlint // it is no fault in a file of the caller's
	}
	return s, nil
}

// readSchema parses the source only if it differs from that of an earlier Meta, which may be nil.
func (m *SeenMeta) readSchema(earlier *SeenMeta) (err error) {
	held := m.Schema
	if len(held.Indexes) == 0 && !held.Binds {
		return nil
	} else if earlier != nil && earlier.Rules != nil && bytes.Equal(earlier.Schema.Source, held.Source) {
		m.Rules = earlier.Rules
	} else if m.Rules, err = ParseSchema(held.Version, string(held.Source)); err != nil {
		return err
	}
	lines := m.Rules.Indexes()
	if len(lines) != len(held.Indexes) {
		return errors.New("the indexes in its Meta entity are not those of its schema")
	}
	if len(lines) > 0 {
		m.Indexes = map[string][]Index{}
	}
	for i, x := range lines {
		m.Indexes[x.Kind.Name] = append(m.Indexes[x.Kind.Name], Index{x, held.Indexes[i]})
	}
	return nil
}

// AllIndexes lists them in the schema's order.
func (m *SeenMeta) AllIndexes() (all []Index) {
	if m.Rules != nil {
		for i, x := range m.Rules.Indexes() {
			all = append(all, Index{x, m.Schema.Indexes[i]})
		}
	}
	return all
}

// HasIndex reports whether an id is in use.
func (m *SeenMeta) HasIndex(id int64) bool {
	return slices.ContainsFunc(m.Schema.Indexes, func(x entity.HeldIndex) bool { return x.ID == id })
}

// HasWorkLeft reports whether an index is to be built, checked again or dropped.
func (m *SeenMeta) HasWorkLeft() bool {
	return m.Schema.Dropped || slices.ContainsFunc(m.Schema.Indexes, func(x entity.HeldIndex) bool { return x.State != ledger.IndexReady || x.Leaving })
}

// HeldSchema returns the ledger's if that binds, and otherwise nil.
func (s *Server) HeldSchema(ctx context.Context) (*schema.Schema, error) {
	meta, err := s.Meta.Recent(ctx)
	if err != nil {
		return nil, err
	}
	return meta.Rules, nil
}

// SchemaUnder returns the schema that the server enforces, or nil: the ledger's if that binds, and otherwise its own.
func (s *Server) SchemaUnder(meta *SeenMeta) *schema.Schema { return cmp.Or(meta.Rules, s.OwnSchema) }
