package report

import (
	"slices"

	"github.com/daifuku-ledger/daifuku/schema"
)

// This file says what becomes of a table's columns from one schema to the next. It goes by fields, and not by names in SQL.

// Predecessor returns the table of an earlier schema that has the same rows, or nil.
func (t *Table) Predecessor(earlier []*Table) *Table {
	return match(earlier, func(old *Table) []*schema.Field { return old.lists }, t.lists, func(old *Table) bool {
		return old.Kind.Name == t.Kind.Name && old.Depth() == t.Depth()
	})
}

// match prefers the candidate whose path has the same names to one whose path has former ones.
func match[T any](candidates []*T, pathOf func(*T) []*schema.Field, path []*schema.Field, suits func(*T) bool) *T {
	for _, follows := range []func(f, old *schema.Field) bool{sameName, sameField} {
		if i := slices.IndexFunc(candidates, func(c *T) bool { return suits(c) && slices.EqualFunc(path, pathOf(c), follows) }); i >= 0 {
			return candidates[i]
		}
	}
	return nil
}

func sameName(f, old *schema.Field) bool { return f.Name == old.Name }

func sameField(f, old *schema.Field) bool {
	return sameName(f, old) || slices.Contains(f.Was, old.Name)
}

// Step is how one column comes about.
type Step struct {
	Column
	// From is the earlier column that takes this one's name, or nil.
	From *Column
	// Swaps means that the column is filled out of sight, and takes its name only when it is whole. Until then From stays as it was.
	Swaps bool
}

// Steps has one for each of t's columns.
func (t *Table) Steps(old *Table) (steps []Step) {
	var fields []*Column
	for i := range old.Columns {
		if old.Columns[i].Field != nil {
			fields = append(fields, &old.Columns[i])
		}
	}
	taken := map[string]bool{}
	for _, c := range t.Columns {
		step := Step{Column: c, From: &c}
		if c.Field != nil {
			step.From = match(fields, func(c *Column) []*schema.Field { return c.Path }, c.Path, func(c *Column) bool { return !taken[c.Name] })
		}
		if from := step.From; from != nil {
			// Under a field's new name its values stay the same.
			taken[from.Name], step.Swaps = true, from.Type != c.Type || from.Value != c.Value && slices.EqualFunc(c.Path, from.Path, sameName)
		}
		steps = append(steps, step)
	}
	for i, step := range steps {
		if namesake, had := old.Column(step.Name); had && step.From == nil {
			if steps[i].Swaps = true; !taken[step.Name] {
				steps[i].From = &namesake
			}
		}
	}
	return steps
}

// Shadow returns the column under the name that it has while it is being filled.
func (s Step) Shadow() Column {
	s.Name, s.Unfinished = indexName("next_"+s.Name, s.Name), true
	return s.Column
}

// Interim returns the columns that stand for this one until the backfill ends.
func (s Step) Interim() []Column {
	if !s.Swaps {
		return []Column{s.Column}
	} else if s.From == nil {
		return []Column{s.Shadow()}
	}
	outgoing := *s.From
	outgoing.Name, outgoing.Personal = s.Name, outgoing.Personal || s.Personal
	return []Column{outgoing, s.Shadow()}
}

// Basis differs between two versions of a table if its rows, its past or its problems must be worked out again.
func (t *Table) Basis() []string {
	basis := append([]string{t.from}, t.problemsChecked()...)
	for _, c := range t.Columns {
		basis = append(basis, c.Value)
	}
	if t.Past != nil {
		basis = append(basis, t.Past.Name)
	}
	return basis
}
