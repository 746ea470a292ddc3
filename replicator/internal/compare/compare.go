// Package compare walks a front and its warehouse side by side, for verify and restore, and finds what each group's two histories share.
package compare

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator/internal/link"
)

// Front is what a comparison needs of a front.
type Front interface {
	Heads(ctx context.Context, after ledger.Key, limit int) ([]exchange.GroupHead, error)
	HeadsOf(ctx context.Context, groups []ledger.Key) (map[ledger.Key]ledger.Head, error)
	Hashes(ctx context.Context, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error)
	Floors(ctx context.Context, groups []ledger.Key) (exchange.Floors, error)
}

// Warehouse is what a comparison needs of a warehouse.
type Warehouse interface {
	Groups(ctx context.Context, after ledger.Key, limit int) ([]ledger.Key, error)
	Tips(ctx context.Context, groups []ledger.Key) (map[ledger.Key]exchange.Tip, error)
	Hashes(ctx context.Context, refs []exchange.CommitRef) (map[exchange.CommitRef]ledger.Hash, error)
}

// Comparer changes nothing.
type Comparer struct {
	Front     Front
	Warehouse Warehouse
}

// Pair is one group as the front and the warehouse have it.
type Pair struct {
	Group     ledger.Key
	Front     ledger.Head
	Warehouse exchange.Tip
	// Shared is the last commit that both are known to hold. Its hash vouches for all before it.
	Shared ledger.Head
	// Forked means that both hold the commit after Shared, and differ in it.
	Forked bool
	// LostThrough is the front's floor, if the warehouse ends below that.
	LostThrough int64
}

// Agrees reports whether one chain is a prefix of the other.
func (p Pair) Agrees() bool {
	return p.Shared.No == min(p.Front.No, p.Warehouse.No) && p.LostThrough == 0
}

// Ref names one of the group's commits.
func (p Pair) Ref(no int64) exchange.CommitRef { return exchange.CommitRef{Group: p.Group, No: no} }

// Pairs yields, section by section, the groups of a front.
func (c *Comparer) Pairs(ctx context.Context) iter.Seq2[[]Pair, error] {
	return func(yield func([]Pair, error) bool) {
		for s, err := range c.FrontSections(ctx) {
			var pairs []Pair
			if err == nil {
				pairs, err = c.PairsOf(ctx, s)
			}
			if !yield(pairs, err) {
				return
			}
		}
	}
}

// PairsOf compares the groups of one section.
func (c *Comparer) PairsOf(ctx context.Context, s Section) ([]Pair, error) {
	chains, err := c.Warehouse.Tips(ctx, s.Groups())
	if err != nil {
		return nil, err
	}
	return c.Compare(ctx, s.Heads, chains)
}

// WithGroups adds the pairs of those groups that have none yet.
func (c *Comparer) WithGroups(ctx context.Context, pairs []Pair, groups []ledger.Key) ([]Pair, error) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(group ledger.Key) bool {
		return group.ValidateGroup() != nil || slices.ContainsFunc(pairs, func(p Pair) bool { return p.Group == group })
	})
	if len(groups) == 0 {
		return pairs, nil
	}
	heads, err := c.Front.HeadsOf(ctx, groups)
	if err != nil {
		return nil, link.StoreError(err)
	}
	var s Section
	for _, group := range groups {
		s.Heads = append(s.Heads, exchange.GroupHead{Group: group, Head: heads[group]})
	}
	more, err := c.PairsOf(ctx, s)
	return slices.Concat(pairs, more), err
}

// Compare finds what each group's two chains share. The chains must have been read before the
// call: a warehouse that is ahead of a head read after it has commits that the front has lost.
func (c *Comparer) Compare(ctx context.Context, heads []exchange.GroupHead, chains map[ledger.Key]exchange.Tip) ([]Pair, error) {
	var overtaken []ledger.Key
	for _, h := range heads {
		if chains[h.Group].No > h.No && h.No > 0 {
			overtaken = append(overtaken, h.Group)
		}
	}
	fresh, err := c.Front.HeadsOf(ctx, overtaken)
	if err != nil {
		return nil, link.StoreError(err)
	}
	pairs := make([]Pair, len(heads))
	var inFront, inWarehouse []exchange.CommitRef
	for i, h := range heads {
		p := Pair{Group: h.Group, Front: h.Head, Warehouse: chains[h.Group]}
		if head, reread := fresh[h.Group]; reread {
			p.Front = head
		}
		switch pairs[i] = p; {
		case min(p.Front.No, p.Warehouse.No) == 0:
		case p.Front.No > p.Warehouse.No:
			inFront = append(inFront, p.Ref(p.Warehouse.No))
		case p.Front.No < p.Warehouse.No:
			inWarehouse = append(inWarehouse, p.Ref(p.Front.No))
		}
	}
	ours, theirs, err := c.Hashes(ctx, inFront, inWarehouse)
	if err != nil {
		return nil, err
	}
	var unmatched []*Pair
	for i := range pairs {
		p := &pairs[i]
		ours[p.Ref(p.Front.No)], theirs[p.Ref(p.Warehouse.No)] = p.Front.Hash, p.Warehouse.Hash
		if last := p.Ref(min(p.Front.No, p.Warehouse.No)); p.Front.No > 0 && (last.No == 0 || !p.noteHashes(last, ours, theirs)) {
			unmatched = append(unmatched, p)
		}
	}
	return pairs, c.matchAboveFloors(ctx, unmatched)
}

// matchAboveFloors is for chains whose ends showed nothing in common. The front can vouch for no commit below its floor but the last.
func (c *Comparer) matchAboveFloors(ctx context.Context, pairs []*Pair) error {
	groups := make([]ledger.Key, len(pairs))
	for i, p := range pairs {
		groups[i] = p.Group
	}
	floors, err := c.Front.Floors(ctx, groups)
	if err != nil {
		return link.StoreError(err)
	}
	ours := HashesAt{}
	for group, floor := range floors {
		ours[exchange.CommitRef{Group: group, No: floor.No}] = floor.Hash
	}
	theirs, err := c.Warehouse.Hashes(ctx, slices.Collect(maps.Keys(ours)))
	for i := 0; i < len(pairs) && err == nil; i++ {
		p, forked := pairs[i], pairs[i].Forked
		switch floor := floors[p.Group]; {
		case floor.No == 0:
		case !p.noteHashes(p.Ref(floor.No), ours, theirs):
			if p.Forked = p.Forked || forked; !p.Forked && p.Warehouse.No < floor.No {
				p.LostThrough = floor.No
			}
			continue
		case p.Warehouse.No < floor.No: // it has been shipped and trimmed since
			if p.Warehouse.No, p.Warehouse.Hash = floor.No, floor.Hash; p.Front.No < floor.No {
				p.Front = floor.Head
			}
		}
		if last := min(p.Front.No, p.Warehouse.No); p.Shared.No < last {
			err = c.bisect(ctx, p, last)
		}
	}
	return err
}

// HashesAt holds the hashes of some commits.
type HashesAt = map[exchange.CommitRef]ledger.Hash

// Hashes asks each side for the hashes of some commits. One that it lacks has no entry.
func (c *Comparer) Hashes(ctx context.Context, inFront, inWarehouse []exchange.CommitRef) (ours, theirs HashesAt, err error) {
	if ours, err = c.Front.Hashes(ctx, inFront); err != nil {
		return nil, nil, link.StoreError(err)
	}
	theirs, err = c.Warehouse.Hashes(ctx, inWarehouse)
	return ours, theirs, err
}

// noteHashes notes what one place shows, and reports whether both sides hold the same commit there.
func (p *Pair) noteHashes(place exchange.CommitRef, ours, theirs HashesAt) (same bool) {
	a, inFront := ours[place]
	b, inWarehouse := theirs[place]
	if inFront && a == b {
		p.Shared = ledger.Head{No: place.No, Hash: a}
		return true
	}
	p.Forked = inFront && inWarehouse
	return false
}

// bisect finds where the chains part, given a commit in which they differ.
func (c *Comparer) bisect(ctx context.Context, p *Pair, differs int64) error {
	for differs-p.Shared.No > 1 {
		middle := []exchange.CommitRef{p.Ref(p.Shared.No + (differs-p.Shared.No)/2)}
		ours, theirs, err := c.Hashes(ctx, middle, middle)
		if err != nil {
			return err
		}
		if !p.noteHashes(middle[0], ours, theirs) {
			differs = middle[0].No
		}
	}
	return nil
}

// FaultKinds says what is wrong with each group.
type FaultKinds map[ledger.Key][]ledger.FaultKind

// KindsByGroup sorts faults out.
func KindsByGroup(faults []ledger.Fault) FaultKinds {
	kinds := FaultKinds{}
	for _, fault := range faults {
		kinds[fault.Group] = append(kinds[fault.Group], fault.Kind)
	}
	return kinds
}

// Has reports whether a group has a fault of any of these kinds.
func (k FaultKinds) Has(group ledger.Key, oneOf ...ledger.FaultKind) bool {
	return slices.ContainsFunc(k[group], func(kind ledger.FaultKind) bool { return slices.Contains(oneOf, kind) })
}

// SectionGroups or sectionCommits, whichever comes first, ends a section, though it always holds a whole group.
const SectionGroups, sectionCommits = 1000, 10_000

// Section is as much of a ledger as verify and restore hold in memory at once.
type Section struct {
	Heads []exchange.GroupHead
	// Within is the range of the front that holds them. It is nil for groups that only the warehouse has.
	Within *exchange.GroupRange
}

// Groups lists those of the heads.
func (s Section) Groups() []ledger.Key {
	groups := make([]ledger.Key, len(s.Heads))
	for i, h := range s.Heads {
		groups[i] = h.Group
	}
	return groups
}

// Sections yields every group once: those with a Head, and then the warehouse's others.
// It does not merge the two lists, since a store need not sort as PostgreSQL does.
func (c *Comparer) Sections(ctx context.Context) iter.Seq2[Section, error] {
	return func(yield func(Section, error) bool) {
		for s, err := range c.FrontSections(ctx) {
			if !yield(s, err) {
				return
			}
		}
		for groups, err := range c.WarehouseGroups(ctx) {
			var s Section
			if err == nil {
				s, err = c.headless(ctx, groups)
			}
			if (err != nil || len(s.Heads) > 0) && !yield(s, err) {
				return
			}
		}
	}
}

// FrontSections yields ranges that cover the whole front between them, so that no stray entity is passed over.
func (c *Comparer) FrontSections(ctx context.Context) iter.Seq2[Section, error] {
	return func(yield func(Section, error) bool) {
		var heads []exchange.GroupHead
		for after, more := ledger.Key(""), true; ; {
			if len(heads) == 0 {
				var err error
				if heads, err = c.Front.Heads(ctx, after, SectionGroups); err != nil {
					yield(Section{}, link.StoreError(err))
					return
				}
				more = len(heads) == SectionGroups
			}
			n := 0
			for commits := int64(0); n < len(heads) && (n == 0 || commits+heads[n].No <= sectionCommits); n++ {
				commits += heads[n].No
			}
			s := Section{heads[:n], &exchange.GroupRange{After: after}}
			if heads = heads[n:]; more || len(heads) > 0 {
				s.Within.Through = s.Heads[n-1].Group
			}
			if after = s.Within.Through; !yield(s, nil) || after == "" {
				return
			}
		}
	}
}

// WarehouseGroups yields the warehouse's groups in key order, a section's worth at a time.
func (c *Comparer) WarehouseGroups(ctx context.Context) iter.Seq2[[]ledger.Key, error] {
	return func(yield func([]ledger.Key, error) bool) {
		for after := ledger.Key(""); ; {
			groups, err := c.Warehouse.Groups(ctx, after, SectionGroups)
			if !yield(groups, err) || len(groups) < SectionGroups {
				return
			}
			after = groups[len(groups)-1]
		}
	}
}

func (c *Comparer) headless(ctx context.Context, groups []ledger.Key) (s Section, _ error) {
	// A row made by hand may name a group that no store could be asked about.
	heads, err := c.Front.HeadsOf(ctx, slices.DeleteFunc(slices.Clone(groups), func(g ledger.Key) bool { return g.Validate() != nil && g != commitfield.SchemaGroup }))
	for _, group := range groups {
		if _, found := heads[group]; !found {
			s.Heads = append(s.Heads, exchange.GroupHead{Group: group})
		}
	}
	return s, link.StoreError(err)
}

// Meter reports a stage's progress now and then.
type Meter struct {
	ledger.Progress
	Report func(ledger.Progress)
}

const meterStep = 2000

// Start begins a stage, whose total is an estimate.
func (m *Meter) Start(stage string, total int64) {
	m.Progress = ledger.Progress{Stage: stage, Total: total}
	m.show()
}

// Add counts work that is done.
func (m *Meter) Add(n int64) {
	if m.Done += n; m.Done/meterStep != (m.Done-n)/meterStep {
		m.show()
	}
}

// Tick adds one.
func (m *Meter) Tick() { m.Add(1) }

func (m *Meter) show() {
	if m.Total = max(m.Total, m.Done); m.Report != nil {
		m.Report(m.Progress)
	}
}
