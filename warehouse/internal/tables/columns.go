package tables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// alteration is what one transaction does to a table's columns.
type alteration struct {
	// renames maps a column's name to its next. Those in drops go first.
	renames map[string]string
	drops   []string
	adds    []report.Column
	// was is the table as it stood, if nothing else has changed and so perhaps nothing at all.
	was *report.Table
}

func (a *alteration) rename(from, to string) {
	if a.renames == nil {
		a.renames = map[string]string{}
	}
	if from != to {
		a.renames[from] = to
	}
}

func has(columns []report.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c report.Column) bool { return c.Name == name })
}

// evolve is the first transaction's part for a table that has these columns.
func (r *reshaping) evolve(old, t *report.Table, existing []report.Column) error {
	for _, c := range existing {
		if !has(old.Columns, c.Name) {
			return fmt.Errorf("%w: report.%s has the column %q, which is not Daifuku's; move that column or table elsewhere", ErrSchemaRefused, t.Name, c.Name)
		}
	}
	present := *old
	present.Columns = slices.DeleteFunc(slices.Clone(old.Columns), func(c report.Column) bool { return !has(existing, c.Name) })
	if basis := present.Basis(); slices.ContainsFunc(t.Basis(), func(part string) bool { return !slices.Contains(basis, part) }) {
		r.stale[t.Kind.Name] = true
	}
	a, steps := alteration{was: &present}, t.Steps(&present)
	var replaced []string
	t.Columns = nil
	for _, step := range steps {
		t.Columns = append(t.Columns, step.Interim()...)
		if step.From != nil && step.From.Name != step.Name {
			a.rename(step.From.Name, step.Name)
			r.changes = append(r.changes, fmt.Sprintf("rename report.%s.%s to %s", t.Name, step.From.Name, step.Name))
		}
		switch {
		case step.Swaps:
			r.changes = append(r.changes, fmt.Sprintf("fill report.%s.%s %s out of sight, and then swap it in", t.Name, step.Name, step.Type))
			if a.adds, r.swaps = append(a.adds, step.Shadow()), true; step.From != nil && step.From.Type != step.Type {
				replaced = append(replaced, step.From.Name)
			}
		case step.From == nil:
			a.adds, r.changes = append(a.adds, step.Column), append(r.changes, fmt.Sprintf("add report.%s.%s %s", t.Name, step.Name, step.Type))
		}
	}
	for _, c := range present.Columns {
		if !slices.ContainsFunc(steps, func(s report.Step) bool { return s.From != nil && s.From.Name == c.Name }) {
			a.drops, r.changes = append(a.drops, c.Name), append(r.changes, fmt.Sprintf("drop report.%s.%s", t.Name, c.Name))
		}
	}
	if a.adds != nil {
		r.stale[t.Kind.Name] = true
	}
	if err := r.checkUnused(t, slices.Concat(a.drops, replaced)); err != nil {
		return err
	} else if err := r.indexes(&present, t, a); err != nil {
		return err
	}
	return r.alter(t, a)
}

// settle is the second transaction's part. A column that keeps its type is copied, so that it keeps its users too.
func (r *reshaping) settle(old, t *report.Table, existing []report.Column) error {
	var a alteration
	for _, step := range t.Steps(old) {
		shadow, i := step.Shadow().Name, slices.IndexFunc(existing, func(c report.Column) bool { return c.Name == step.Name })
		switch {
		case !has(existing, shadow):
		case i >= 0 && existing[i].Type == step.Type:
			a.drops = append(a.drops, shadow)
			err := r.exec(fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s::text IS DISTINCT FROM %[3]s::text", t.Relation(""), pq.QuoteIdentifier(step.Name), pq.QuoteIdentifier(shadow)))
			if err != nil {
				return err
			}
		case i >= 0:
			a.drops = append(a.drops, step.Name)
			fallthrough
		default:
			a.rename(shadow, step.Name)
		}
	}
	if a.drops == nil && a.renames == nil {
		a.was = t
	} else if err := r.checkUnused(t, slices.DeleteFunc(slices.Clone(a.drops), func(name string) bool { return !has(t.Columns, name) })); err != nil {
		return err
	}
	if err := r.alter(t, a); err != nil {
		return err
	}
	return r.dropOtherIndexes(old, t)
}

// alter changes the table, and then all that is derived from it. It leaves t's columns in the table's order.
func (r *reshaping) alter(t *report.Table, a alteration) error {
	var grants string
	if a.drops != nil {
		var err error
		if grants, err = r.savedGrants(t, a); err != nil {
			return err
		}
	}
	// The view in ops needs a column until it has been defined anew, and another may need its name before that.
	first, drops := a.renamesIn("TABLE "+t.Relation(""), nil), ""
	for i := range a.drops {
		drops += fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s;\n", t.Relation(""), pq.QuoteIdentifier(goneName(i)))
	}
	for _, c := range a.adds {
		first += t.AddColumn(c)
	}
	if err := r.exec(first); err != nil {
		return err
	}
	existing, err := r.columnsOf(t.Relation(""))
	if err != nil {
		return err
	}
	t.Columns = inOrderOf(existing, t.Columns)
	r.unsettled = r.unsettled || t.Past != nil && !r.pastIsWhole(t)
	// A table that stays as it is takes no lock, so that its readers cannot hold the change up.
	if same, err := r.isAsItWas(t, a); err != nil || same && first == "" {
		return err
	}
	for _, v := range t.Views(r.pastIsWhole(t)) {
		if err := r.view(v, a); err != nil {
			return err
		}
	}
	return r.exec(drops + t.Derive() + grants)
}

func goneName(i int) string { return fmt.Sprint("_gone_", i) }

// renamesIn moves the columns that go out of the way, and then renames the others in two steps, since two may swap names.
// If columns is not nil, it keeps to those.
func (a alteration) renamesIn(relation string, columns []report.Column) string {
	var first, second string
	rename := func(from, to string) string {
		return fmt.Sprintf("ALTER %s RENAME COLUMN %s TO %s;\n", relation, pq.QuoteIdentifier(from), pq.QuoteIdentifier(to))
	}
	for i, name := range a.drops {
		if columns == nil {
			first += rename(name, goneName(i))
		} else if place := slices.IndexFunc(columns, func(c report.Column) bool { return c.Name == name }); place >= 0 {
			first += rename(name, fmt.Sprint(droppedPrefix, place+1))
		}
	}
	for i, from := range slices.Sorted(maps.Keys(a.renames)) {
		if aside := fmt.Sprint("_moving_", i); columns == nil || has(columns, from) {
			first, second = first+rename(from, aside), second+rename(aside, a.renames[from])
		}
	}
	return first + second
}

// inOrderOf returns the wanted columns, with those that exist first and in their order.
func inOrderOf(existing, wanted []report.Column) []report.Column {
	places := map[string]int{}
	for i, c := range existing {
		places[c.Name] = i - len(existing)
	}
	return slices.SortedStableFunc(slices.Values(wanted), func(a, b report.Column) int { return places[a.Name] - places[b.Name] })
}

// indexes keeps one whose column or table is only renamed. It leaves new ones to be built in the background, since building one here would hold up every batch.
func (r *reshaping) indexes(old, t *report.Table, a alteration) error {
	wanted, second := t.Indexes(), ""
	for i, index := range old.Indexes() {
		name := "report." + pq.QuoteIdentifier(index.Name)
		j := slices.IndexFunc(wanted, func(next report.Index) bool {
			return next.Column == cmp.Or(a.renames[index.Column], index.Column) && next.Method == index.Method && !slices.Contains(a.drops, index.Column)
		})
		var err error
		if j < 0 {
			err = r.change("drop the index "+index.On, "DROP INDEX IF EXISTS "+name)
		} else if next := wanted[j]; next.Name != index.Name {
			err = r.exec(fmt.Sprintf("ALTER INDEX IF EXISTS %s RENAME TO _moving_index_%d", name, i))
			second += fmt.Sprintf("ALTER INDEX IF EXISTS report._moving_index_%d RENAME TO %s;\n", i, pq.QuoteIdentifier(next.Name))
		}
		if err != nil {
			return err
		} else if j >= 0 {
			wanted = slices.Delete(wanted, j, j+1)
		}
	}
	for _, index := range wanted {
		r.changes = append(r.changes, "create an index "+index.On)
	}
	return r.exec(second)
}

// dropOtherIndexes is for those that a column kept while it was being replaced.
func (r *reshaping) dropOtherIndexes(old, t *report.Table) error {
	interim := *t
	interim.Columns = nil
	for _, step := range t.Steps(old) {
		interim.Columns = append(interim.Columns, step.Interim()...)
	}
	for _, index := range interim.Indexes() {
		if slices.Contains(t.Indexes(), index) {
			continue
		} else if err := r.exec("DROP INDEX IF EXISTS report." + pq.QuoteIdentifier(index.Name)); err != nil {
			return err
		}
	}
	return nil
}
