package testenv

import (
	"testing"

	"github.com/daifuku-ledger/daifuku/schema"
)

// Schema parses a schema that must be valid.
func Schema(tb testing.TB, source string) *schema.Schema {
	tb.Helper()
	s, err := schema.Parse("test.daifuku", source)
	Check(tb, err)
	return s
}
