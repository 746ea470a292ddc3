package rules

import (
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Loading is when, and by whom, a history is imported.
type Loading struct {
	At time.Time
	By string
}

// PreparePast plans the commit of an imported row, for a key that is live or is not. Apply it with the row's own time.
func PreparePast(row ledger.PastChange, live bool, loading Loading) (*Plan, error) {
	op := ledger.Op{Op: ledger.Add, Key: row.Key, Doc: row.Doc, Force: true}
	switch {
	case row.Deleted && !live:
		return nil, ledger.ErrInvalid.Errorf("it deletes %s, which no earlier row has left live", row.Key)
	case row.Deleted:
		op = ledger.Op{Op: ledger.Delete, Key: row.Key, Rev: ledger.AnyLive()}
	case live:
		op = ledger.Op{Op: ledger.Update, Key: row.Key, Doc: row.Doc, Rev: ledger.AnyLive()}
	}
	p, err := prepareOps(ledger.Transaction{Ops: []ledger.Op{op}, Origin: row.Origin()}, 0, ledger.ID{}, ledger.ID{})
	if err != nil {
		return nil, err
	}
	p.extra = map[string]string{commitfield.ImportedAt: loading.At.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)}
	if loading.By != "" {
		p.extra[commitfield.ImportedBy] = loading.By
	}
	return p, nil
}
