//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// keepErasingContacts takes the personal field from invoices that are being written, for callers who hang up. Now and then it does so under a hold.
func (r *round) keepErasingContacts(ctx context.Context, b *billing, rng *rand.Rand) {
	for pause.For(ctx, 200*time.Millisecond) == nil {
		b.mu.Lock()
		firm := numbered("Firm", b.requests/requestsPerFirm)
		b.mu.Unlock()
		invoice, db := firm.Child("Invoice", fmt.Sprint(rng.IntN(4))), r.traffic.servers[rng.IntN(len(r.traffic.servers))]
		hasty, hangUp := context.WithTimeout(ctx, 300*time.Millisecond)
		if rng.IntN(4) == 0 {
			_, _ = db.Hold(hasty, invoice, ledger.Origin{})
		}
		if _, err := db.Erase(hasty, invoice, ledger.EraseOptions{Personal: true}); errors.Is(err, ledger.ErrHeld) {
			_, _ = db.ReleaseHold(hasty, invoice, ledger.Origin{})
		}
		hangUp()
	}
}

// judgeContacts relies on each contact's being given only once: if an erasure has covered it, no later revision may have it.
func (r *round) judgeContacts(b *billing) {
	for revision, doc := range b.written {
		if r.count(`SELECT count(*) FROM daifuku.change_log WHERE key = $1 AND digest IS NOT NULL
			AND daifuku.erased_fields($1, $2) <> '{}' AND doc -> 'contact' = $3::jsonb -> 'contact'`, revision[0], revision[1], doc) > 0 {
			r.findings.add(unerased, "the contact of revision %s of %s is still there, or is back", revision[1], revision[0])
		}
	}
	for range r.count(`SELECT count(*) FROM daifuku.holds h JOIN daifuku.erasures e USING (key) WHERE e.erased_at > h.held_at AND e.erased_at < coalesce(h.released_at, 'infinity')`) {
		r.findings.add(ruleBroken, "an invoice was erased under a hold")
	}
}
