package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const proofFormat = "daifuku-proof-1"

// claim is all of a proof but its commits. Place and Path lead from the head of the key's group to the checkpoint's root.
type claim struct {
	Format     string           `json:"format"`
	Key        ledger.Key       `json:"key"`
	Checkpoint Seal             `json:"checkpoint"`
	Place      int64            `json:"place"`
	Path       tlog.RecordProof `json:"path"`
}

// provedCommit is all that a commit's hash covers. A proof has each of the group's, or it could not show that none was left out.
type provedCommit struct {
	Commit        int64             `json:"commit"`
	ID            ledger.ID         `json:"id"`
	At            time.Time         `json:"at"`
	Actor         string            `json:"actor,omitzero"`
	OnBehalfOf    string            `json:"on_behalf_of,omitzero"`
	Reason        string            `json:"reason,omitzero"`
	CorrelationID string            `json:"correlation_id,omitzero"`
	Extra         map[string]string `json:"extra,omitempty"`
	Changes       []provedChange    `json:"changes"`
}

// provedChange has a document only if it is of the proof's key. That comes with Salts or, in format 1, with Salt.
type provedChange struct {
	Op     ledger.OpKind   `json:"op"`
	Key    ledger.Key      `json:"key"`
	Rev    int64           `json:"rev"`
	Seq    int64           `json:"seq,omitzero"`
	Doc    json.RawMessage `json:"doc,omitzero"`
	Digest ledger.Hash     `json:"digest,omitzero"`
	Salts  json.RawMessage `json:"salts,omitzero"`
	Salt   *ledger.ID      `json:"salt,omitzero"`
}

func disclose(c *ledger.Commit, key ledger.Key) provedCommit {
	shown := provedCommit{
		Commit: c.No, ID: c.ID, At: c.Time, Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID, Extra: c.Extra,
	}
	for _, x := range c.Changes {
		change := provedChange{Op: x.Op, Key: x.Key, Rev: x.Rev, Seq: x.Seq, Digest: x.Digest}
		switch {
		case x.Key != key || x.Doc == nil || string(x.Salts) == digest.Unproved:
		case x.Salts == nil && x.Salt.Digest(x.Doc) == x.Digest:
			change.Doc, change.Salt = x.Doc, new(ledger.ID(x.Salt))
		default:
			change.Doc, change.Salts = x.Doc, rules.Written(x).Evidence()
		}
		shown.Changes = append(shown.Changes, change)
	}
	return shown
}

// History yields the commits of some ranges, with their documents.
type History func(ctx context.Context, ledgerID ledger.ID, ranges []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error]

// WriteProof proves a key's revisions up to a checkpoint. It first checks what it is to write, and returns that result.
func WriteProof(ctx context.Context, out io.Writer, key ledger.Key, name string, file io.Reader, history History) (*Proved, error) {
	claimed, head, err := claimIn(name, file, key)
	if err != nil {
		return nil, err
	}
	commits := func(visit func(provedCommit) error) error {
		for page, err := range history(ctx, claimed.Checkpoint.LedgerID, []exchange.CommitRange{{Group: head.Group, Through: head.Commit}}) {
			for i := 0; i < len(page) && err == nil; i++ {
				err = visit(disclose(page[i], key))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	trial := &Proved{claim: claimed}
	if err = commits(trial.take); err == nil {
		err = trial.conclude()
	}
	if err != nil {
		return nil, fmt.Errorf("the warehouse cannot prove %s by %s: %w", key, name, err)
	}
	return trial, jsonv2.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), struct {
		claim
		Commits Stream[provedCommit] `json:"commits"`
	}{claimed, commits}, jsonv2.Deterministic(true))
}

func claimIn(name string, file io.Reader, key ledger.Key) (claim, *Head, error) {
	c, err := openCheckpoint(name, file, nil, key.Group())
	if err == nil && c.Format == listFormat {
		err = fmt.Errorf("%s is of format 1, which has no tree to prove a record by; sign a new checkpoint", name)
	}
	for err == nil && c.next != nil {
		err = c.advance()
	}
	if err != nil {
		return claim{}, nil, err
	} else if c.tree.proved == nil {
		return claim{}, nil, fmt.Errorf("%s has no commit of %s; if the record is newer, sign a new checkpoint", name, key.Group())
	}
	path, err := tlog.ProveRecord(c.tree.size, c.tree.place, &c.tree)
	return claim{Format: proofFormat, Key: key, Checkpoint: c.seal, Place: c.tree.place, Path: path}, c.tree.proved, err
}
