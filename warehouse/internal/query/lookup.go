package query

import (
	"context"
	"database/sql"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// KeysEndingIn finds keys of any kind by their last id, spelled as in a key. No index serves that, so it reads all history.
// Here and below, within keeps to what is at and beneath those paths, unless it is nil.
func (w Asker) KeysEndingIn(ctx context.Context, id string, within []string, limit int) ([]ledger.Key, error) {
	return inquire(ctx, w, pg.Column[ledger.Key], `SELECT key FROM daifuku.change_log
		WHERE rev = 0 AND digest IS NOT NULL AND kind <> '~note' AND right(key, length($1) + 1) = '/' || $1 AND ($2::text[] IS NULL OR key || '/' ^@ ANY ($2))
		LIMIT $3`, id, pathPrefixes(within), limit)
}

// KeysOfTransaction lists what a transaction across groups wrote.
func (w Asker) KeysOfTransaction(ctx context.Context, id string, within []string, limit int) ([]ledger.Key, error) {
	return inquire(ctx, w, pg.Column[ledger.Key], `SELECT DISTINCT key FROM `+everyChange+` c
		WHERE (extra ->> 'transaction')::uuid = $1 AND ($2::text[] IS NULL OR key || '/' ^@ ANY ($2))
		ORDER BY 1 LIMIT $3`, id, pathPrefixes(within), limit)
}

// LegalHolds lists those that are in force on the keys after one, in key order. Of a key's several, it gives the first.
func (w Asker) LegalHolds(ctx context.Context, after ledger.Key, within []string, limit int) ([]exchange.Hold, error) {
	return inquire(ctx, w, func(rows *sql.Rows, h *exchange.Hold) error {
		return rows.Scan(&h.Key, &h.HeldAt, &h.Actor, &h.Reason)
	}, `SELECT DISTINCT ON (key) key, held_at, coalesce(actor, ''), coalesce(reason, '') FROM daifuku.holds
		WHERE released_at IS NULL AND key > $1 AND ($2::text[] IS NULL OR key || '/' ^@ ANY ($2)) ORDER BY key, held_at LIMIT $3`,
		string(after), pathPrefixes(within), limit)
}
