//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const invoiceSchema = `
Firm
  Buyer
    needs parent
  Invoice
    number: int serial(1001)
    status: enum(draft, issued) = draft
    total: decimal scale(2)!
    paid: decimal scale(2) = 0
    buyer: ref(Buyer)! exists
    contact: string! personal
    check(paid <= total)
    frozen(total, buyer) unless status = draft
    keep unless status = draft
    stored history
    needs parent
`

// Each firm is used for so many requests, since one that has issued an invoice can no longer be deleted.
const requestsPerFirm = 60

// billing is what the clients were told.
type billing struct {
	mu sync.Mutex
	// written has the document of each acknowledged revision of an invoice, by its key and number.
	written  map[[2]string]string
	requests int
	counts   tally[string]
}

const (
	invoicesWritten = "revisions of invoices"
	rulesRefused    = "writes refused by a rule"
	treesDeleted    = "trees deleted"
	treesRevived    = "trees brought back"
	contactsErased  = "erasures of personal fields"
)

func billingOps(rng *rand.Rand, firm ledger.Key) []ledger.Op {
	buyer, invoice := firm.Child("Buyer", fmt.Sprint(rng.IntN(3))), firm.Child("Invoice", fmt.Sprint(rng.IntN(4)))
	put := func(key ledger.Key, doc string) ledger.Op {
		return ledger.Op{Op: ledger.Put, Key: key, Doc: []byte(doc)}
	}
	change := func(op ledger.OpKind, key ledger.Key, doc []byte) []ledger.Op {
		return []ledger.Op{{Op: op, Key: key, Rev: ledger.AnyLive(), Doc: doc}}
	}
	bill := put(invoice, fmt.Sprintf(`{"buyer":%q,"total":%d.25,"contact":"%x"}`, buyer, rng.IntN(9), rng.Uint64()))
	choices := [][]ledger.Op{
		{bill}, {bill, put(buyer, `{}`)}, {put(firm, `{}`), put(buyer, `{}`), bill},
		{{Op: ledger.Increment, Key: invoice, Field: "paid", By: "2.5"}},
		change(ledger.Delete, buyer, nil), change(ledger.Delete, invoice, nil), change(ledger.Delete, firm, nil), change(ledger.Undo, invoice, nil),
		{{Op: ledger.Undo, Key: invoice, Rev: ledger.AnyLive(), ToRev: new(int64(0))}},
	}
	if rng.IntN(25) == 0 {
		return change(ledger.Patch, invoice, []byte(`{"status":"issued"}`))
	}
	return choices[rng.IntN(len(choices))]
}

// playInvoices goes on until r.commits writes have been accepted.
func (r *round) playInvoices() {
	ctx, cancel := context.WithCancel(r.tb.Context())
	defer cancel()
	b := &billing{written: map[[2]string]string{}, counts: tally[string]{invoicesWritten: 0, rulesRefused: 0, treesDeleted: 0, treesRevived: 0}}
	stop := r.keepBusy(ctx, 100*time.Millisecond, func(id string, rng *rand.Rand) {
		b.mu.Lock()
		b.requests++
		firm := numbered("Firm", b.requests/requestsPerFirm)
		b.mu.Unlock()
		if ops := billingOps(rng, firm); rng.IntN(8) > 0 {
			r.bill(ctx, b, ledger.Transaction{IdempotencyKey: id, Ops: ops}, rng)
		} else {
			r.closeAndReopen(ctx, b, firm, rng)
		}
	})
	erasing, stopErasing := context.WithCancel(ctx)
	var eraser sync.WaitGroup
	eraserRNG := split(r.rng)
	eraser.Go(func() { r.keepErasingContacts(erasing, b, eraserRNG) })
	r.faultsUntilDone(ctx, cancel)
	stop()
	stopErasing()
	eraser.Wait()
	r.settle(r.tb.Context())
	r.judgeInvoices(b)
	r.judgeLedger()
}

// untilAnswered repeats a call, which must be safe to repeat, and reports whether it succeeded.
func (r *round) untilAnswered(ctx context.Context, b *billing, call func() error) bool {
	err := call()
	for (errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrOutcomeUnknown)) && pause.For(ctx, 50*time.Millisecond) == nil {
		err = call()
	}
	switch {
	case errors.Is(err, ledger.ErrSchemaViolation):
		b.count(rulesRefused)
	case err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrNotFound) && !errors.Is(err, ledger.ErrDeleted) && !errors.Is(err, ledger.ErrErased):
		r.findings.add(wrongAnswer, "a call about invoices: %v", err)
	}
	return err == nil
}

func (b *billing) count(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.counts[what]++
}

func (r *round) bill(ctx context.Context, b *billing, tx ledger.Transaction, rng *rand.Rand) {
	var result ledger.Result
	if !r.untilAnswered(ctx, b, func() (err error) {
		result, err = r.traffic.servers[rng.IntN(len(r.traffic.servers))].Commit(ctx, tx)
		return err
	}) {
		return
	}
	r.traffic.acked.Add(1)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, record := range result.Records {
		if record.Key.Kind() == "Invoice" {
			b.written[[2]string{string(record.Key), fmt.Sprint(record.Rev)}] = string(record.Doc)
		}
	}
}

func (r *round) closeAndReopen(ctx context.Context, b *billing, firm ledger.Key, rng *rand.Rand) {
	for _, what := range []string{treesDeleted, treesRevived} {
		var done ledger.TreeChange
		if !r.untilAnswered(ctx, b, func() (err error) {
			if db := r.traffic.servers[rng.IntN(len(r.traffic.servers))]; what == treesDeleted {
				done, err = db.DeleteTree(ctx, firm, ledger.Origin{})
			} else {
				done, err = db.UndoTree(ctx, firm, ledger.Origin{})
			}
			return err
		}) {
			return
		} else if done.Records > 0 {
			b.count(what)
		}
	}
}

// brokenRules count the revisions that break each.
var brokenRules = map[string]string{
	"serial, a default or check":    `SELECT count(*) FROM report.invoice_history WHERE (number = 1000 + _seq AND status IS NOT NULL AND paid <= total) IS NOT TRUE`,
	"an erasure of personal fields": `SELECT count(*) FROM daifuku.redactions z JOIN report.invoice_history h ON h._key = z.key AND h._rev <= z.rev WHERE contact IS NOT NULL`,
	"keep":                          `SELECT count(*) FROM report.invoice_history WHERE status = 'issued' AND _end_reason = 'deleted'`,
	"frozen": `SELECT count(*) FROM report.invoice_history a JOIN report.invoice_history b ON b._key = a._key AND b._rev = a._rev + 1
		WHERE a.status = 'issued' AND (a.status, a.total, a.buyer) IS DISTINCT FROM (b.status, b.total, b.buyer)`,
	"needs parent or exists": `WITH lives AS MATERIALIZED (
			SELECT key, range_agg(tstzrange(created_at, ended_at)) AS life FROM daifuku.revisions WHERE kind IN ('Firm', 'Buyer') GROUP BY key)
		SELECT count(*) FROM daifuku.revisions r, unnest(ARRAY[r.parent_key, r.doc ->> 'buyer']) needed LEFT JOIN lives ON lives.key = needed COLLATE "C"
		WHERE r.kind IN ('Invoice', 'Buyer') AND needed IS NOT NULL AND (life @> tstzrange(r.created_at, r.ended_at)) IS NOT TRUE`,
}

func (r *round) judgeInvoices(b *billing) {
	b.counts[invoicesWritten] = len(b.written)
	b.counts[contactsErased] = r.count(`SELECT count(*) FROM daifuku.redactions`)
	r.work.add(b.counts)
	r.work[commits] = r.count(`SELECT count(*) FROM daifuku.commits`)
	for rule, query := range brokenRules {
		for range r.count(query) {
			r.findings.add(ruleBroken, "a revision breaks %s", rule)
		}
	}
	for revision, doc := range b.written {
		if r.count(`SELECT count(*) FROM daifuku.revisions WHERE key = $1 AND rev = $2 AND doc::text = ($3::jsonb - daifuku.erased_fields(key, rev))::text`, revision[0], revision[1], doc) != 1 {
			r.findings.add(lost, "revision %s of %s was acknowledged as %s", revision[1], revision[0], doc)
		}
	}
	r.judgeContacts(b)
}
