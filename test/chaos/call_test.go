//go:build linux

package chaos

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A spread bank's key is no record's. It starts the keys of its accounts.
func isSpread(bank ledger.Key) bool { return bank.Kind() == "Holding" }

func accountKey(bank ledger.Key, i int) ledger.Key {
	if isSpread(bank) {
		return ledger.Key(fmt.Sprintf("%s-%d", bank, i))
	}
	return ledger.Key(fmt.Sprintf("%s/Account/%d", bank, i))
}

func accountKeys(bank ledger.Key) (keys []ledger.Key) {
	for i := range accounts {
		keys = append(keys, accountKey(bank, i))
	}
	return keys
}

// accountNo takes the key of an account.
func accountNo(key ledger.Key) int { return int(key[len(key)-1] - '0') }

// fold makes one hash of several, in any order.
func fold(into *ledger.Hash, hash []byte) { subtle.XORBytes(into[:], into[:], hash) }

func (r request) transaction(bank ledger.Key) ledger.Transaction {
	id := strconv.FormatInt(r.id, 10)
	tx := ledger.Transaction{IdempotencyKey: id, Origin: ledger.Origin{Reason: id}, AcrossGroups: r.spread}
	if r.verb == open {
		for i := range accounts {
			tx.Ops = append(tx.Ops, ledger.Op{Op: ledger.Add, Key: accountKey(bank, i), Doc: fmt.Appendf(nil, `{"balance":%d}`, openingBalance)})
		}
		return tx
	}
	// The credit comes first, so that a refusal has something to take back.
	tx.Ops = []ledger.Op{
		{Op: ledger.Increment, Key: accountKey(bank, r.to), Field: "balance", By: ledger.Decimal(strconv.Itoa(r.amount))},
		{Op: ledger.Increment, Key: accountKey(bank, r.from), Field: "balance", By: ledger.Decimal(strconv.Itoa(-r.amount)), Min: "0"},
	}
	receipt := bank.Child("Receipt", id)
	if r.spread {
		receipt = accountKey(bank, r.from).Child("Slip", id)
	}
	if r.receipt {
		tx.Ops = append(tx.Ops, ledger.Op{Op: ledger.Add, Key: receipt, Doc: fmt.Appendf(nil, `{"note":%q}`, canary)})
	}
	if r.ifCommit != 0 && r.spread { // each commit of its group has given the witness a revision
		tx.Ops = append(tx.Ops, ledger.Op{Op: ledger.Check, Key: accountKey(bank, r.witness), Rev: ledger.Rev(r.ifCommit - 1)})
	} else if r.ifCommit != 0 {
		tx.IfCommit = &r.ifCommit
	}
	return tx
}

// note keeps the balances of the accounts that the operation is about.
func (op *operation) note(records ...*ledger.Record) error {
	for _, record := range records {
		if record == nil {
			return errors.New("an account is missing")
		} else if kind := record.Key.Kind(); kind != "Account" && kind != "Holding" || !op.touches(accountNo(record.Key)) {
			continue
		}
		var account struct{ Balance int }
		if err := json.Unmarshal(record.Doc, &account); err != nil {
			return err
		}
		if op.saw.balances[accountNo(record.Key)] = account.Balance; op.spread && op.verb != readAccount {
			op.saw.commits[accountNo(record.Key)] = record.Commit
		}
	}
	return nil
}

func (op *operation) read(ctx context.Context, db *client.Client, bank ledger.Key) error {
	switch {
	case op.verb == readAccount:
		record, err := db.Get(ctx, accountKey(bank, op.from), ledger.GetOptions{})
		if err != nil {
			return err
		}
		return op.note(&record)
	case op.spread:
		records, err := db.Snapshot(ctx, accountKeys(bank))
		return cmp.Or(err, op.note(records...))
	}
	tree, err := db.Tree(ctx, bank)
	op.saw.commits[0] = tree.Commit
	for i := 0; i < len(tree.Records) && err == nil; i++ {
		err = op.note(&tree.Records[i])
	}
	return err
}

// write makes one attempt. visible is the server's word that SQL can see the commit.
func (op *operation) write(ctx context.Context, db *client.Client, tx ledger.Transaction, wait bool) (result ledger.Result, visible bool, err error) {
	switch {
	case wait:
		result, visible, err = db.CommitAndWait(ctx, tx)
	case op.id%3 == 0 && tx.IdempotencyKey != noKey:
		outcome := db.CommitBatch(ctx, []ledger.Transaction{tx})[0]
		result, err = outcome.Result, outcome.Err
	default:
		result, err = db.Commit(ctx, tx)
	}
	if op.hash = (ledger.Hash{}); !op.spread {
		op.saw.commits[0], op.hash = result.Commit, result.Hash
	}
	for _, part := range result.Commits {
		fold(&op.hash, part.Hash[:])
	}
	return result, visible, cmp.Or(err, op.note(result.Records...))
}

// noKey stands for a write without an idempotency key, which package client would never send.
const noKey = "none"

// singleShot sends each write exactly once, so that the history has every attempt.
type singleShot struct{ http.RoundTripper }

func (s singleShot) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.GetBody = nil // without it net/http cannot repeat a write by itself
	if r.Header.Get(httpwire.IdempotencyKey) == noKey {
		r.Header.Del(httpwire.IdempotencyKey)
	}
	return s.RoundTripper.RoundTrip(r)
}
