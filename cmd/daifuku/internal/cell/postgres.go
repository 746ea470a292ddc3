package cell

import (
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/schema"
)

// postgresArray reads {a,b}, each of whose items is as a cell would be.
func (r *Reader) postgresArray(list *schema.Field, text string) ([]byte, error) {
	var texts []sql.NullString
	if err := pq.Array(&texts).Scan(text); err != nil {
		return nil, fmt.Errorf(`must be a list in JSON, such as ["a", "b"], or as PostgreSQL writes one, such as {a,b}, and not %.40q`, text)
	}
	item, items := *list, make([][]byte, len(texts))
	if item.List = false; item.Type == schema.Object {
		item.Type = schema.JSON
	}
	for i, t := range texts {
		if items[i] = []byte(canon.Null); !t.Valid {
			continue
		} else if value, err := r.Read(&item, t.String); err != nil {
			return nil, fmt.Errorf("has an item that %w", err)
		} else if value != nil {
			items[i] = value
		}
	}
	return canon.Array(items), nil
}

// postgresBytes reads \x00ff.
func postgresBytes(text string) ([]byte, error) {
	content, err := hex.DecodeString(text[len(`\x`):])
	if err != nil {
		return nil, fmt.Errorf(`is %.40q, which is neither base64 nor \x with pairs of hexadecimal digits`, text)
	}
	return canon.Quote(base64.StdEncoding.EncodeToString(content)), nil
}
