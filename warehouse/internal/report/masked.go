package report

import (
	"slices"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
)

// The views of the schema masked never mention a personal value, so no plan, error or function of a reader's can come by one.

func (t *Table) maskedRelation(suffix string) string {
	return "masked." + pq.QuoteIdentifier(t.Name+suffix)
}

// MaskedAsOf returns the signature of that function.
func (t *Table) MaskedAsOf() string { return t.maskedRelation(sqlname.AsOf) + "(timestamptz)" }

// masked returns the twins of _history and of the table, in the order in which they must be made.
func (t *Table) masked(history, live View) []View {
	history.Relation, live.Relation = t.maskedRelation(sqlname.History), t.maskedRelation("")
	live.asOf, live.revisions = t.maskedRelation(sqlname.AsOf), history.Relation
	views := []View{history, live}
	for i := range views {
		views[i].Columns = slices.Clone(views[i].Columns)
		for j, c := range views[i].Columns {
			if c.Personal {
				views[i].Columns[j].Value = "NULL::" + c.Type
			}
		}
	}
	return views
}

// PersonalColumns names those that are masked.
func (t *Table) PersonalColumns() (names []string) {
	for _, c := range t.Columns {
		if c.Personal {
			names = append(names, c.Name)
		}
	}
	return names
}
