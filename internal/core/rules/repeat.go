package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// fingerprint tells a repeat of this request from a different one. It is salted
// by every revision that the request touched, so that once one is erased the
// fingerprint cannot confirm a guess at its content. The operations' outcomes are followed by the notes.
func (p *Plan) fingerprint(outcomes []*Revision) string {
	w := make(wire.Writer, 0, p.bytes+256)
	optional := func(n *int64) {
		w.Bool(n != nil)
		if n != nil {
			w.Int(*n)
		}
	}
	w.Text(p.tx.OnBehalfOf)
	w.Text(p.tx.Reason)
	optional(p.tx.IfCommit)
	for i, op := range p.tx.Ops {
		var salt ledger.Salt
		if outcomes[i] != nil {
			salt = outcomes[i].Salt
		}
		w.Bytes(salt[:])
		for _, text := range []string{
			string(op.Op), string(op.Key), op.Rev.String(), op.Field, string(op.By), string(op.Min), string(op.Max),
		} {
			w.Text(text)
		}
		w.Bytes(op.Doc)
		w.Bytes(op.If)
		w.Bool(op.Force)
		w.Bool(op.Absent)
		if optional(op.ToRev); op.OfRev != nil {
			w.Int(*op.OfRev)
		}
	}
	for i, list := range p.lists {
		w.Text(list.name)
		w.Bytes(outcomes[len(p.keys)+i].Salt[:])
		w.Bytes(list.doc)
	}
	for _, span := range p.tx.Reads {
		w.Text(string(span.Path))
		w.Int(span.FromSeq)
		w.Int(span.ThroughSeq)
		if w.Bool(span.Count); span.Find != "" {
			w.Text(span.Find)
			w.Text(string(span.Through))
		}
	}
	for _, group := range slices.Sorted(maps.Keys(p.tx.IfCommits)) {
		w.Text(string(group))
		w.Int(p.tx.IfCommits[group])
	}
	if p.timers != "" {
		w.Text(p.timers)
	}
	sum := sha256.Sum256(w)
	return hex.EncodeToString(sum[:])
}

// History finds the revisions that an earlier commit saw and wrote.
type History interface {
	// Revision returns a revision that exists.
	Revision(key ledger.Key, rev int64) (*Revision, error)
	// AsOf returns the key's latest revision just after a commit, or nil if it had none.
	AsOf(key ledger.Key, commit int64) (*Revision, error)
}

// Repeat answers a plan whose idempotency key was used by the first of these commits, which are the parts of one
// transaction. It returns that result again, or [ledger.ErrIdempotencyMismatch] if the request was another.
func (p *Plan) Repeat(parts []*ledger.Commit, history History) (ledger.Result, error) {
	first := parts[0]
	if p.work != nil {
		return p.resultOf(parts, nil), nil
	}
	// saw has the commit at which the transaction found each group.
	saw := map[ledger.Key]int64{}
	for _, ref := range LinksOf(first).After {
		saw[ref.Group] = ref.No
	}
	for _, c := range parts {
		saw[c.Group] = c.No - 1
	}
	outcomes := make([]*Revision, len(p.keys))
	latest := map[ledger.Key]*Revision{}
	changes, unchanged := changesAsAsked(parts), strings.Split(first.Extra[commitfield.Unchanged], ",")
	for i, op := range p.tx.Ops {
		key := p.keys[i]
		var err error
		if op.Op == ledger.Put && latest[key] == nil {
			if latest[key], err = history.AsOf(key, saw[key.Group()]); err != nil {
				return ledger.Result{}, err
			}
		}
		// What an erased revision held is not known. Unless the put wrote a later one, the answer below is that it was erased.
		unknown := op.Op == ledger.Put && latest[key].hasLostSeed() && (len(changes) == 0 || changes[0].Key != key)
		switch {
		case op.Op == ledger.Put && (holds(latest[key], op.Doc) || slices.Contains(unchanged, strconv.Itoa(i))), unknown:
		case op.Op != ledger.Check:
			if len(changes) == 0 || changes[0].Key != key {
				return ledger.Result{}, p.mismatch(parts, history)
			}
			latest[key], err = leftBy(changes[0], history)
			changes = changes[1:]
		case op.Absent:
			continue
		case latest[key] == nil:
			latest[key], err = history.AsOf(key, saw[key.Group()])
		}
		if err != nil {
			return ledger.Result{}, err
		}
		if outcomes[i] = latest[key]; outcomes[i] != nil && outcomes[i].Record.Erased {
			return ledger.Result{}, atOp(outcomes[i].Record.Gone(), i, key)
		} else if outcomes[i].hasLostSeed() {
			return ledger.Result{}, p.partlyErased(first)
		}
	}
	if len(changes) != len(p.lists) {
		return ledger.Result{}, p.mismatch(parts, history)
	}
	for _, change := range changes {
		stored, err := history.Revision(change.Key, change.Rev)
		if err != nil {
			return ledger.Result{}, err
		} else if stored.Record.Erased {
			return ledger.Result{}, p.partlyErased(first)
		}
		outcomes = append(outcomes, stored)
	}
	if p.fingerprint(outcomes) != first.Extra[commitfield.Fingerprint] {
		return ledger.Result{}, p.mismatch(parts, history)
	}
	result := p.committed(parts, outcomes)
	result.Replayed = true
	return result, nil
}

func (p *Plan) partlyErased(first *ledger.Commit) error {
	return ledger.ErrErased.Errorf("commit %d of %s used this idempotency key, and part of it was erased", first.No, p.group)
}

// leftBy returns a revision as a change left it.
func leftBy(change ledger.Change, history History) (*Revision, error) {
	revision, err := history.Revision(change.Key, change.Rev)
	if err != nil || !change.Writes() {
		return revision, err
	}
	return &Revision{Record: revision.Record.BeforeEnding(), Salt: revision.Salt, Salts: revision.Salts}, nil
}

// mismatch carries what the first request wrote. Its checks left no trace.
func (p *Plan) mismatch(parts []*ledger.Commit, history History) error {
	var outcomes []*Revision
	for _, change := range changesAsAsked(parts) {
		if change.Key.IsNote() {
			continue
		}
		outcome, err := leftBy(change, history)
		if err != nil {
			return err
		}
		outcomes = append(outcomes, outcome)
	}
	refusal := ledger.ErrIdempotencyMismatch.Errorf("the idempotency key %q was used for a different request, in commit %d of %s",
		p.tx.IdempotencyKey, parts[0].No, p.group)
	refusal.First = new(p.resultOf(parts, outcomes))
	return refusal
}

// KeyProbe returns a transaction that looks an idempotency key up. It writes nothing, so it leaves an unused
// key unused. Under a used one it is another request, and its refusal carries the first result.
func KeyProbe(group ledger.Key, origin ledger.Origin, key string) ledger.Transaction {
	return ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Check, Key: group.Child(NoKind, "-"), Absent: true}}, Origin: origin, IdempotencyKey: key}
}

// IsKeyProbe reports whether tx asks no more than a [KeyProbe].
func IsKeyProbe(tx ledger.Transaction) bool {
	return tx.IdempotencyKey != "" && len(tx.Ops) == 1 && tx.Ops[0].Op == ledger.Check && len(tx.Then) == 0
}
