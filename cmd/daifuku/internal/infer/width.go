package infer

import "github.com/daifuku-ledger/daifuku/schema"

const (
	// rowRoom is what a row of PostgreSQL, of 8,160 bytes, has left beside its header and the ledger's own columns.
	rowRoom = 7700
	// mostInline is the most that a value of any length takes in its row, with its padding. A longer one is moved out.
	mostInline = 27
)

// rowWidth is at least the bytes that the widest record takes in a table.
type rowWidth int

// take makes room for a field's column, whose longest value is so many bytes of JSON, or reports that there is none.
func (w *rowWidth) take(t schema.Type, longest int) bool {
	size, alignment := mostInline, 1
	switch t {
	case schema.Bool:
		size = 1
	case schema.Date:
		size, alignment = 4, 4
	case schema.Int, schema.Time:
		size, alignment = 8, 8
	case schema.String, schema.Ref:
		size = min(longest-len(`""`)+1, mostInline)
	case schema.Decimal:
		size = min(longest+6, mostInline)
	}
	end := (int(*w)+alignment-1)/alignment*alignment + size
	if end <= rowRoom {
		*w = rowWidth(end)
	}
	return end <= rowRoom
}
