// Package versions keeps the schema in the ledger. Each version is a commit of a hidden group, so it is
// hashed, shipped and restored like any other. Meta has a copy of the one in force, which every server reads anyway.
package versions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/index"
	"github.com/daifuku-ledger/daifuku/front/internal/server"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Steward records versions, puts them in force, and sees their indexes built.
type Steward struct {
	*write.Writer
	// Brought means that the server's own schema was new to the ledger. It is set before the front is open.
	Brought bool
}

// NewMeta describes a new ledger. It has no records, so the indexes of its first schema, which may be nil, are whole at once.
func NewMeta(first *schema.Schema) *entity.Meta {
	meta := entity.NewMeta()
	if first != nil && first.Binds() && len(first.String()) <= ledger.MaxSchemaBytes {
		meta.Schema = successor(meta.Schema, nil, 1, first)
		for i := range meta.Schema.Indexes {
			meta.Schema.Indexes[i].State = ledger.IndexReady
		}
	}
	return &meta
}

// signature is the same for two lines exactly if they have the same entities.
func signature(x *schema.Index) string {
	parts := []string{x.Kind.KeyShape(), x.String()}
	for _, t := range x.Terms {
		parts = append(parts, string(t.Type()))
		for _, f := range t.Path {
			parts = append(parts, fmt.Sprintf("%q", f.Was))
		}
	}
	if x.Exists {
		parts = append(parts, x.Ref().KeyShape())
		for _, f := range x.Terms[0].Path {
			parts = append(parts, strconv.FormatBool(f.List))
		}
	}
	return strings.Join(parts, " ")
}

// successor keeps the indexes that the next version shares with the present one.
func successor(held entity.HeldSchema, present []server.Index, version int64, s *schema.Schema) entity.HeldSchema {
	next := entity.HeldSchema{Version: version, Source: []byte(s.String()), Binds: s.Binds(), LastID: held.LastID, Dropped: held.Dropped}
	unused := map[string]entity.HeldIndex{}
	for _, x := range present {
		unused[signature(x.Index)] = entity.HeldIndex{ID: x.ID, State: x.State}
	}
	for _, x := range s.Indexes() {
		index, kept := unused[signature(x)]
		if delete(unused, signature(x)); !kept {
			next.LastID++
			index = entity.HeldIndex{ID: next.LastID, State: ledger.IndexBuilding}
		}
		next.Indexes = append(next.Indexes, index)
	}
	next.Dropped = next.Dropped || len(unused) > 0
	return next
}

// Begin is for a server that opens the front. It finishes any change of schema that was cut short, and gives the ledger the
// server's own schema if that binds. One that does not says nothing: it may be the file from before the first index or rule.
func (st *Steward) Begin(ctx context.Context) error {
	meta := st.Meta.Last()
	if !meta.TakesWrites() {
		return nil // the server says so when it is used
	}
	own := st.OwnSchema
	if own == nil || !own.Binds() {
		if own != nil && meta.Rules != nil {
			st.Log.Warn("the ledger holds a schema with indexes or rules, and this server enforces that in place of its own", "version", meta.Schema.Version)
		}
		if meta.Schema.Version == 0 {
			return nil
		}
		return st.reconcile(ctx)
	}
	v, err := st.ApplySchema(ctx, own, ledger.Origin{})
	if err != nil {
		return err
	} else if v.Version < v.Latest {
		st.Log.Warn("this schema has been replaced, and the server enforces the later one", "version", v.Version, "latest", v.Latest)
	}
	st.Brought = v.Version > meta.Schema.Version
	// In a ledger with no record, a build only waits for the other servers.
	groups, err := st.Store.Scan(ctx, store.Range{Kind: store.Head, From: entity.BeforeUsersGroups, Limit: 1})
	if err != nil || len(groups) > 0 {
		return err
	}
	if err = st.Build(ctx, st.Meta.Last(), st.AwaitServers, func() {}); errors.Is(err, index.ErrOtherBuilder) {
		return nil
	}
	return err
}

// ApplySchema is Front.ApplySchema.
func (st *Steward) ApplySchema(ctx context.Context, s *schema.Schema, origin ledger.Origin) (v ledger.SchemaVersion, err error) {
	source := s.String()
	for {
		if err := st.reconcile(ctx); err != nil {
			return v, server.AsLedgerError(err)
		}
		v.Latest = st.Meta.Last().Schema.Version
		if v.Version, err = st.find(ctx, source, v.Latest); err != nil || v.Version > 0 {
			return v, server.AsLedgerError(err)
		}
		if err := st.record(ctx, v.Latest+1, source, origin); err != nil {
			return v, err
		}
	}
}

// find returns the number of the version that has this source, or 0.
func (st *Steward) find(ctx context.Context, source string, latest int64) (int64, error) {
	for version := latest; version > 0; version-- {
		if recorded, err := st.source(ctx, version); err != nil || recorded == source {
			return version, err
		}
	}
	return 0, nil
}

func (st *Steward) source(ctx context.Context, version int64) (string, error) {
	note, err := st.Current(ctx, rules.VersionKey(version))
	if err != nil {
		return "", err
	} else if note == nil {
		return "", fmt.Errorf("version %d of its schema is missing; see daifuku verify", version)
	}
	return rules.ReadVersion(note.Record.Doc), nil
}

// record does nothing if another server has recorded that version first.
func (st *Steward) record(ctx context.Context, version int64, source string, origin ledger.Origin) error {
	plan, err := rules.PrepareVersion(version, source, origin)
	if err == nil {
		_, err = st.Run(ctx, plan)
	}
	if errors.Is(err, ledger.ErrGuardFailed) {
		return nil
	}
	return err
}

// reconcile returns once the latest version that is recorded is the one in force.
func (st *Steward) reconcile(ctx context.Context) error {
	for {
		meta, err := st.Meta.Fresh(ctx)
		if err == nil {
			err = meta.WriteRefusal()
		}
		if err != nil {
			return err
		}
		head, err := st.Head(ctx, commitfield.SchemaGroup)
		switch held := meta.Schema; {
		case err != nil || head.No == held.Version:
			return err
		case head.No > held.Version:
			err = st.adopt(ctx, meta, head.No)
		case held.Version == 1: // a new ledger's first comes with Meta
			err = st.record(ctx, 1, string(held.Source), ledger.Origin{})
		default:
			err = fmt.Errorf("version %d of its schema is missing; see daifuku verify", held.Version)
		}
		if err != nil {
			return err
		}
	}
}

// Schemas returns each that the ledger has held, the latest first.
func (st *Steward) Schemas(ctx context.Context) (all []*schema.Schema, _ error) {
	if err := st.reconcile(ctx); err != nil {
		return nil, err
	}
	for version := st.Meta.Last().Schema.Version; version > 0; version-- {
		s, err := st.load(ctx, version)
		if all = append(all, s); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (st *Steward) load(ctx context.Context, version int64) (*schema.Schema, error) {
	source, err := st.source(ctx, version)
	if err != nil {
		return nil, err
	}
	return server.ParseSchema(version, source)
}

// adopt puts a version in force, unless Meta moves on first. Every server stops
// searching by an index that the version lacks before any stops keeping it up.
func (st *Steward) adopt(ctx context.Context, meta *server.SeenMeta, version int64) error {
	s, err := st.load(ctx, version)
	if err != nil {
		return err
	}
	present := meta.AllIndexes()
	update := func(change func(held *entity.HeldSchema)) error {
		return st.Meta.Update(ctx, func(m *entity.Meta) error {
			if m.Standing() == meta.Standing() && m.Schema.Version == meta.Schema.Version {
				change(&m.Schema)
			}
			return nil
		})
	}
	next := successor(meta.Schema, present, version, s)
	leaves := func(x entity.HeldIndex) bool {
		return !slices.ContainsFunc(next.Indexes, func(kept entity.HeldIndex) bool { return kept.ID == x.ID })
	}
	if slices.ContainsFunc(meta.Schema.Indexes, leaves) {
		err := update(func(held *entity.HeldSchema) {
			for i, x := range held.Indexes {
				held.Indexes[i].Leaving = x.Leaving || leaves(x)
			}
		})
		if err == nil {
			err = st.AwaitServers(ctx)
		}
		if err != nil {
			return err
		}
	}
	return update(func(held *entity.HeldSchema) {
		for i := range present {
			present[i].HeldIndex = held.Indexes[i]
		}
		*held = successor(*held, present, version, s)
	})
}

// Reindex is for a restore, while no server is writing. It puts the latest version in force, and builds its indexes from nothing.
func (st *Steward) Reindex(ctx context.Context, tick func()) error {
	head, err := st.Head(ctx, commitfield.SchemaGroup)
	s := new(schema.Schema)
	if err == nil && head.No > 0 {
		s, err = st.load(ctx, head.No)
	}
	if err != nil {
		return err
	}
	err = st.Meta.Update(ctx, func(m *entity.Meta) error {
		m.Schema = successor(entity.HeldSchema{LastID: m.Schema.LastID}, nil, head.No, s)
		return nil
	})
	meta := st.Meta.Last()
	if err != nil || meta.Schema.LastID == 0 {
		return err
	}
	if err := st.DropStrays(ctx, meta); err != nil {
		return err
	}
	// What was dropped may have held values that have since been erased.
	if st.Files != nil {
		if err := st.Files.PurgeNames(ctx, entity.Index); err != nil {
			return err
		}
	}
	return st.Build(ctx, meta, func(context.Context) error { return nil }, tick)
}
