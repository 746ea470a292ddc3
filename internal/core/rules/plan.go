package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Plan is a transaction whose shape is valid, with canonical documents and its ids generated.
type Plan struct {
	tx    ledger.Transaction
	group ledger.Key
	// others is nil unless it works across groups.
	others []ledger.Key
	// keys has each operation's key, after generation.
	keys   []ledger.Key
	bytes  int
	schema Schema
	// foresees means that the schema completes documents, and refuses none.
	foresees bool
	lists    []plannedList
	// timers is commitfield.Timers, or "".
	timers string
	// extra is set for work, an erasure, a hold and a version of the schema, which make a commit even if they change nothing.
	extra map[string]string
	work  *Work
	// version is set for a version of the schema, and is the document of its note.
	version []byte
	watches []*watch
	// tree is set for a step of deleting a tree, or of undoing that.
	tree    *TreeStep
	erasing *Erasing
	holding *holding
}

// Prepare checks all that can be checked without the group's state. An add to a
// collection takes its id from the idempotency key, so that a retry finds the
// same group, or else from nonce.
func Prepare(tx ledger.Transaction, ledgerID, nonce ledger.ID) (*Plan, error) {
	if err := checkEnvelope(tx); err != nil {
		return nil, err
	}
	p, err := prepareOps(tx, 0, ledgerID, nonce)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkReads(), p.prepareLists(ledgerID, nonce)); err != nil {
		return nil, err
	}
	return p, nil
}

// prepareOps numbers the operations from first, so that no two lists generate the same id.
func prepareOps(tx ledger.Transaction, first int, ledgerID, nonce ledger.ID) (*Plan, error) {
	switch {
	case len(tx.Ops) == 0:
		return nil, ledger.ErrInvalid.Errorf("a transaction needs at least one operation")
	case len(tx.Ops) > ledger.MaxOps:
		return nil, ledger.ErrTooLarge.Errorf("the transaction has more than the limit of %d operations", ledger.MaxOps)
	}
	tx.Ops = slices.Clone(tx.Ops)
	p := &Plan{tx: tx, keys: make([]ledger.Key, len(tx.Ops))}
	for i := range tx.Ops {
		op := &tx.Ops[i]
		p.keys[i] = op.Key
		if op.Op == ledger.Add && op.Key.IsCollection() {
			if err := ledger.Collection(op.Key).Validate(); err != nil {
				return nil, atOp(err, i, op.Key)
			}
			p.keys[i] = ledger.Collection(op.Key).Key(generateID(tx, op.Key, first+i, ledgerID, nonce))
		}
		if err := p.admit(op, p.keys[i]); err != nil {
			return nil, atOp(err, i, op.Key)
		}
	}
	p.chooseLead()
	return p, nil
}

// Group returns the entity group that the plan works on, or the lead of several.
func (p *Plan) Group() ledger.Key { return p.group }

// Bytes returns about how much memory the plan holds.
func (p *Plan) Bytes() int { return p.bytes + len(p.tx.Reason) }

// OnlyChecks reports whether the plan can make no commit.
func (p *Plan) OnlyChecks() bool {
	return p.extra == nil && len(p.lists) == 0 && !slices.ContainsFunc(p.tx.Ops, func(op ledger.Op) bool { return op.Op != ledger.Check })
}

// Idempotency returns the actor and the idempotency key, which is empty if there is none.
func (p *Plan) Idempotency() (actor, key string) { return p.tx.Actor, p.tx.IdempotencyKey }

// Keys returns each operation's, after generation.
func (p *Plan) Keys() []ledger.Key { return p.keys }

// Reads lists what Apply is likely to ask of its State, so that it can be fetched in one go.
func (p *Plan) Reads() (records []ledger.Key, counters []ledger.Collection) {
	records = slices.Clip(p.keys)
	for i, op := range p.tx.Ops {
		records, counters = p.appendNeeded(records, counters, op, p.keys[i])
		numbers := op.Op == ledger.Add || op.Op == ledger.Put || op.Op == ledger.Delete || op.Op == ledger.Undo || op.Op == ledger.Erase
		if numbers && p.keys[i].Parent() != "" {
			counters = append(counters, p.keys[i].Siblings())
		}
	}
	return records, counters
}

// RevisionRef names a revision.
type RevisionRef struct {
	Key ledger.Key
	Rev int64
}

// Undoes lists the earlier revisions that the plan's operations name, which Apply is likely to ask its State for.
func (p *Plan) Undoes() (refs []RevisionRef) {
	for _, op := range p.tx.Ops {
		if op.ToRev != nil {
			refs = append(refs, RevisionRef{op.Key, *op.ToRev})
		} else if op.OfRev != nil {
			refs = append(refs, RevisionRef{op.Key, *op.OfRev}, RevisionRef{op.Key, *op.OfRev - 1})
		}
	}
	return refs
}

// Validate returns the refusal that [Prepare] would give.
func Validate(tx ledger.Transaction) error {
	_, err := Prepare(tx, ledger.ID{}, ledger.ID{})
	return err
}

func checkEnvelope(tx ledger.Transaction) error {
	if strings.HasPrefix(tx.IdempotencyKey, commitfield.ReservedPrefix) {
		return ledger.ErrInvalid.Errorf("an idempotency key that starts with %q is reserved", commitfield.ReservedPrefix)
	}
	return cmp.Or(tx.ValidateOrigin(), checkName("the idempotency key", tx.IdempotencyKey))
}

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func generateID(tx ledger.Transaction, collection ledger.Key, index int, ledgerID, nonce ledger.ID) string {
	if tx.IdempotencyKey != "" {
		nonce = ledger.ID{}
	}
	var w wire.Writer
	w.Bytes(ledgerID[:])
	w.Bytes(nonce[:])
	w.Text(tx.Actor)
	w.Text(tx.IdempotencyKey)
	w.Text(string(collection))
	w.Int(int64(index))
	sum := sha256.Sum256(w)
	return idEncoding.EncodeToString(sum[:16])
}

// admit validates an operation, and makes its JSON canonical in place.
func (p *Plan) admit(op *ledger.Op, key ledger.Key) (err error) {
	if err := checkShape(op); err != nil {
		return err
	}
	if err := key.Validate(); err != nil {
		return err
	}
	if err := p.reach(key.Group(), op.Key); err != nil {
		return err
	}
	if op.Doc != nil {
		if op.Doc, err = ledger.Canonical(op.Doc); err != nil {
			return err
		}
	}
	if op.If != nil {
		if op.If, err = canonicalObject(`the guard "if"`, op.If); err != nil {
			return err
		}
	}
	if op.Op == ledger.Increment {
		if err := checkIncrement(op); err != nil {
			return err
		}
	}
	p.bytes += len(key) + len(op.Doc) + len(op.If) + len(op.Field) + len(op.By) + len(op.Min) + len(op.Max)
	return CheckTransactionSize(p.bytes)
}

// opFields lists what each operation takes beside its key.
var opFields = map[ledger.OpKind][]string{
	ledger.Add:       {"doc", "force", "absent"},
	ledger.Update:    {"doc", "rev", "if"},
	ledger.Put:       {"doc", "rev", "if"},
	ledger.Patch:     {"doc", "rev", "if"},
	ledger.Delete:    {"rev", "if"},
	ledger.Undo:      {"rev", "to_rev", "of_rev", "if"},
	ledger.Increment: {"field", "by", "min", "max", "rev", "if"},
	ledger.Check:     {"rev", "if", "absent"},
}

func checkShape(op *ledger.Op) error {
	takes, known := opFields[op.Op]
	if !known {
		return ledger.ErrInvalid.Errorf("%.40q is not an operation; use add, put, update, patch, delete, undo, increment or check", string(op.Op))
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"doc", op.Doc != nil}, {"rev", !op.Rev.IsZero()}, {"force", op.Force}, {"to_rev", op.ToRev != nil}, {"of_rev", op.OfRev != nil},
		{"field", op.Field != ""}, {"by", op.By != ""}, {"min", op.Min != ""}, {"max", op.Max != ""},
		{"if", op.If != nil}, {"absent", op.Absent},
	} {
		if field.set && !slices.Contains(takes, field.name) {
			return ledger.ErrInvalid.Errorf("%s does not take %q", op.Op, field.name)
		}
	}
	switch {
	case op.Doc == nil && slices.Contains(takes, "doc"):
		return ledger.ErrInvalid.Errorf("%s needs a document", op.Op)
	case op.Rev.IsZero() && op.Op != ledger.Add && op.Op != ledger.Put && op.Op != ledger.Increment && op.Op != ledger.Check:
		return ledger.ErrRevisionRequired.Errorf("%s needs the record's current revision, or * for whichever is live", op.Op)
	case op.Rev.Validate() != nil || op.ToRev != nil && *op.ToRev < 0 || op.OfRev != nil && *op.OfRev < 0:
		return ledger.ErrInvalid.Errorf("a revision may not be negative")
	case op.ToRev != nil && op.OfRev != nil:
		return ledger.ErrInvalid.Errorf(`an undo takes "to_rev" or "of_rev", not both`)
	case op.Absent && (op.If != nil || !op.Rev.IsZero()):
		return ledger.ErrInvalid.Errorf(`"absent" contradicts "rev" and "if", which need a record`)
	}
	return nil
}

func checkIncrement(op *ledger.Op) error {
	if op.Field == "" || op.By == "" {
		return ledger.ErrInvalid.Errorf(`increment needs "field" and "by"`)
	}
	for _, d := range []*ledger.Decimal{&op.By, &op.Min, &op.Max} {
		if *d == "" {
			continue
		}
		number, err := canon.Value([]byte(*d), ledger.MaxDocBytes)
		if err != nil || !canon.IsNumber(number) {
			return ledger.ErrInvalid.Errorf(`"by", "min" and "max" take a number of at most %d digits, not %.40q`, canon.MaxDigits, string(*d))
		}
		*d = ledger.Decimal(number)
	}
	if op.Min != "" && op.Max != "" && canon.Compare([]byte(op.Min), []byte(op.Max)) > 0 {
		return ledger.ErrInvalid.Errorf("min %s is above max %s", op.Min, op.Max)
	}
	return checkName("the field", op.Field)
}
