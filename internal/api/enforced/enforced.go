// Package enforced asks a ledger for its schema, for code that tries the ledger's rules before it writes.
package enforced

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// Ledger is anything that takes writes.
type Ledger interface {
	Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error)
}

// Schema returns nil if the ledger has none, or lacks the Schema method of both a front and a client.
func Schema(ctx context.Context, db Ledger) (rules.Schema, error) {
	switch db := db.(type) {
	case interface{ Schema() *schema.Schema }:
		if s := db.Schema(); s != nil {
			return s, nil
		}
	case interface {
		Schema(context.Context) (string, error)
	}:
		source, err := db.Schema(ctx)
		if err != nil || source == "" {
			return nil, err
		}
		s, err := schema.Parse("the server's schema", source)
		if err != nil {
			return nil, ledger.ErrInvalid.Errorf("this client cannot read the server's schema; upgrade it").Because(err)
		}
		return s, nil
	}
	return nil, nil
}

// Memo is embedded by a ledger for which each asking is a call.
type Memo struct{ last atomic.Pointer[answer] }

type answer struct {
	schema rules.Schema
	at     time.Time
}

func (m *Memo) memo() *Memo { return m }

// maxAge is about how far behind the ledger's a server's own schema may be.
const maxAge = 5 * time.Second

// Recent is [Schema], or else what that said a moment ago if the ledger has a Memo.
func Recent(ctx context.Context, db Ledger) (rules.Schema, error) {
	holder, remembers := db.(interface{ memo() *Memo })
	if !remembers {
		return Schema(ctx, db)
	} else if last := holder.memo().last.Load(); last != nil && time.Since(last.at) < maxAge {
		return last.schema, nil
	}
	s, err := Schema(ctx, db)
	if err == nil {
		holder.memo().last.Store(&answer{s, time.Now()})
	}
	return s, err
}
