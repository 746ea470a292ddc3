package pg

import (
	"database/sql/driver"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// TextArray passes keys as a text[].
func TextArray(keys []ledger.Key) pq.StringArray {
	array := make(pq.StringArray, len(keys))
	for i, key := range keys {
		array[i] = string(key)
	}
	return array
}

// OrNull passes a zero value as NULL.
func OrNull[T string | int64](value T) driver.Value {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// Bytes scans into an id or a hash, and leaves it as it is for NULL.
type Bytes []byte

// Scan implements [sql.Scanner].
func (b Bytes) Scan(column any) error {
	value, _ := column.([]byte)
	copy(b, value)
	return nil
}

// Storable is for the text of an error, which may quote damaged bytes.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "?"), "?")
}

// OriginColumns are those of the commit c, for a [ledger.Origin].
const OriginColumns = `coalesce(c.actor, ''), coalesce(c.on_behalf_of, ''), coalesce(c.reason, ''), coalesce(c.correlation_id, '')`

// AfterAllKeys follows every key, whatever was put in a typed table by hand.
const AfterAllKeys = "\U0010FFFF"

// JSON scans a jsonb column into its canonical form, and NULL into nil.
type JSON []byte

// Scan implements [sql.Scanner].
func (j *JSON) Scan(column any) (err error) {
	if text, _ := column.([]byte); text != nil {
		*j, err = canon.Value(text, len(text))
	}
	return err
}
