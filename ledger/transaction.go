package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/canon"
	"github.com/daifuku-ledger/daifuku/internal/wire"
)

// Transaction is a list of operations on one entity group, all or nothing.
type Transaction struct {
	Ops []Op
	// IfCommit, if set, requires the group's last commit to have this number; 0 for a new group.
	IfCommit *int64
	Origin
	// IdempotencyKey makes a repeat return the first result. Its scope is the
	// group and the actor, and it does not expire.
	IdempotencyKey string
}

// Result is the answer to a transaction.
type Result struct {
	Group Key `json:"group"`
	// Commit and Hash name the new commit or, if nothing was written, the group's last.
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
	// Records has one entry an operation: the record as that operation left it,
	// or nil for a check that a key is absent.
	Records []*Record `json:"records"`
}

// Plan is a transaction whose shape is valid, with canonical documents and its ids generated.
type Plan struct {
	tx    Transaction
	group Key
	// keys has each operation's key, after generation.
	keys   []Key
	bytes  int
	schema Schema
}

// Prepare checks all that can be checked without the group's state. An add to a
// collection takes its id from the idempotency key, so that a retry finds the
// same group, or else from nonce.
func Prepare(tx Transaction, ledgerID, nonce ID) (*Plan, error) {
	if err := tx.checkEnvelope(); err != nil {
		return nil, err
	}
	tx.Ops = slices.Clone(tx.Ops)
	p := &Plan{tx: tx, keys: make([]Key, len(tx.Ops))}
	for i := range tx.Ops {
		op := &tx.Ops[i]
		p.keys[i] = op.Key
		if op.Op == Add && op.Key.IsCollection() {
			if err := Collection(op.Key).Validate(); err != nil {
				return nil, atOp(err, i, op.Key)
			}
			p.keys[i] = Collection(op.Key).Key(tx.generateID(i, ledgerID, nonce))
		}
		if err := p.admit(op, p.keys[i]); err != nil {
			return nil, atOp(err, i, op.Key)
		}
	}
	return p, nil
}

// Group returns the entity group that the plan works on.
func (p *Plan) Group() Key { return p.group }

// Bytes returns about how much memory the plan holds.
func (p *Plan) Bytes() int { return p.bytes + len(p.tx.Reason) }

// Idempotency returns the actor and the idempotency key, which is empty if there is none.
func (p *Plan) Idempotency() (actor, key string) { return p.tx.Actor, p.tx.IdempotencyKey }

// Reads lists what Apply is likely to ask of its State, so that it can be fetched in one go.
func (p *Plan) Reads() (records []Key, counters []Collection) {
	for i, op := range p.tx.Ops {
		numbers := op.Op == Add || op.Op == Delete || op.Op == Undo
		if numbers && p.keys[i] != p.group {
			counters = append(counters, p.keys[i].Siblings())
		}
	}
	return p.keys, counters
}

// Validate returns the refusal that [Prepare] would give.
func (tx Transaction) Validate() error {
	_, err := Prepare(tx, ID{}, ID{})
	return err
}

func (tx Transaction) checkEnvelope() error {
	switch {
	case len(tx.Ops) == 0:
		return ErrInvalid.Errorf("a transaction needs at least one operation")
	case len(tx.Ops) > MaxOps:
		return ErrTooLarge.Errorf("the transaction has more than the limit of %d operations", MaxOps)
	case tx.IfCommit != nil && *tx.IfCommit < 0:
		return ErrInvalid.Errorf("if_commit may not be negative")
	}
	return cmp.Or(tx.Origin.Validate(), checkText("the idempotency key", tx.IdempotencyKey, MaxNameBytes))
}

// Validate returns [ErrInvalid] for text that is too long, or that the warehouse could not hold.
func (o Origin) Validate() error {
	return cmp.Or(
		checkText("the actor", o.Actor, MaxNameBytes),
		checkText("on-behalf-of", o.OnBehalfOf, MaxNameBytes),
		checkText("the reason", o.Reason, MaxReasonBytes),
		checkText("the correlation id", o.CorrelationID, MaxNameBytes),
	)
}

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func (tx Transaction) generateID(index int, ledgerID, nonce ID) string {
	if tx.IdempotencyKey != "" {
		nonce = ID{}
	}
	var w wire.Writer
	w.Bytes(ledgerID[:])
	w.Bytes(nonce[:])
	w.Text(tx.Actor)
	w.Text(tx.IdempotencyKey)
	w.Text(string(tx.Ops[index].Key))
	w.Int(int64(index))
	sum := sha256.Sum256(w)
	return idEncoding.EncodeToString(sum[:16])
}

// admit validates an operation, and makes its JSON canonical in place.
func (p *Plan) admit(op *Op, key Key) (err error) {
	if err := op.checkShape(); err != nil {
		return err
	}
	if err := key.Validate(); err != nil {
		return err
	}
	if p.group == "" {
		p.group = key.Group()
	}
	if key.Group() != p.group {
		return ErrCrossGroup.Errorf("%s is not in the group %s; a transaction works on one entity group", op.Key, p.group)
	}
	if op.Doc != nil {
		if op.Doc, err = Canonical(op.Doc); err != nil {
			return err
		}
	}
	if op.If != nil {
		if op.If, err = canonicalObject(`the guard "if"`, op.If); err != nil {
			return err
		}
	}
	if op.Op == Increment {
		if err := op.checkIncrement(); err != nil {
			return err
		}
	}
	p.bytes += len(key) + len(op.Doc) + len(op.If) + len(op.Field) + len(op.By) + len(op.Min) + len(op.Max)
	return CheckTransactionSize(p.bytes)
}

// opFields lists what each operation takes beside its key.
var opFields = map[OpKind][]string{
	Add:       {"doc", "force", "absent"},
	Update:    {"doc", "rev", "if"},
	Patch:     {"doc", "rev", "if"},
	Delete:    {"rev", "if"},
	Undo:      {"rev", "to_rev", "if"},
	Increment: {"field", "by", "min", "max", "rev", "if"},
	Check:     {"rev", "if", "absent"},
}

func (op *Op) checkShape() error {
	takes, known := opFields[op.Op]
	if !known {
		return ErrInvalid.Errorf("%.40q is not an operation; use add, update, patch, delete, undo, increment or check", string(op.Op))
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"doc", op.Doc != nil}, {"rev", !op.Rev.IsZero()}, {"force", op.Force}, {"to_rev", op.ToRev != nil},
		{"field", op.Field != ""}, {"by", op.By != ""}, {"min", op.Min != ""}, {"max", op.Max != ""},
		{"if", op.If != nil}, {"absent", op.Absent},
	} {
		if field.set && !slices.Contains(takes, field.name) {
			return ErrInvalid.Errorf("%s does not take %q", op.Op, field.name)
		}
	}
	switch {
	case op.Doc == nil && slices.Contains(takes, "doc"):
		return ErrInvalid.Errorf("%s needs a document", op.Op)
	case op.Rev.IsZero() && op.Op != Add && op.Op != Increment && op.Op != Check:
		return ErrRevisionRequired.Errorf("%s needs the record's current revision, or * for whichever is live", op.Op)
	case op.Rev.rev < 0 || op.ToRev != nil && *op.ToRev < 0:
		return ErrInvalid.Errorf("a revision may not be negative")
	case op.Absent && (op.If != nil || !op.Rev.IsZero()):
		return ErrInvalid.Errorf(`"absent" contradicts "rev" and "if", which need a record`)
	}
	return nil
}

func (op *Op) checkIncrement() error {
	if op.Field == "" || op.By == "" {
		return ErrInvalid.Errorf(`increment needs "field" and "by"`)
	}
	for _, d := range []*Decimal{&op.By, &op.Min, &op.Max} {
		if *d == "" {
			continue
		}
		number, err := canon.Value([]byte(*d), MaxDocBytes)
		if err != nil || !canon.IsNumber(number) {
			return ErrInvalid.Errorf(`"by", "min" and "max" take a number of at most %d digits, not %.40q`, canon.MaxDigits, string(*d))
		}
		*d = Decimal(number)
	}
	if op.Min != "" && op.Max != "" && canon.Compare([]byte(op.Min), []byte(op.Max)) > 0 {
		return ErrInvalid.Errorf("min %s is above max %s", op.Min, op.Max)
	}
	return checkText("the field", op.Field, MaxNameBytes)
}
