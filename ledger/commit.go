package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
)

// hashFormat is the first field of every commit's hash.
const hashFormat = 1

// ID is 16 random bytes that name a ledger, a commit or a batch.
type ID [16]byte

// NewID returns a random ID.
func NewID() (id ID) {
	rand.Read(id[:])
	return id
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// UUID spells the id as PostgreSQL prints it.
func (id ID) UUID() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// MarshalText writes lower-case hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads hexadecimal.
func (id *ID) UnmarshalText(text []byte) error { return decodeHex(id[:], text) }

// Hash is a SHA-256 sum.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText writes lower-case hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads hexadecimal.
func (h *Hash) UnmarshalText(text []byte) error { return decodeHex(h[:], text) }

func decodeHex(dst, text []byte) error {
	if len(text) != hex.EncodedLen(len(dst)) {
		return fmt.Errorf("want %d hexadecimal digits, got %d characters", hex.EncodedLen(len(dst)), len(text))
	}
	_, err := hex.Decode(dst, text)
	return err
}

// Salt is stored, and erased, with a document. Without it a digest gives
// nothing away, even if the document is easy to guess.
type Salt [16]byte

// Digest returns that of format 1: SHA-256 of the salt followed by the canonical document. New revisions have one that goes field by field.
func (s Salt) Digest(doc []byte) (digest Hash) {
	sum := sha256.New()
	sum.Write(s[:])
	sum.Write(doc)
	sum.Sum(digest[:0])
	return digest
}

// Head is a group's last commit. A group with none has the zero Head.
type Head struct {
	No   int64
	Hash Hash
	Time time.Time
}

// Origin says who asked for a transaction, and why. Every field is optional.
type Origin struct {
	Actor         string
	OnBehalfOf    string
	Reason        string
	CorrelationID string
}

// Change is what one operation did.
type Change struct {
	Op  OpKind
	Key Key
	// Rev is the revision that the change wrote or, for a delete, ended. An erase covers it and all before.
	Rev int64
	Seq int64
	// Digest is zero if the change wrote no document.
	Digest Hash

	// Doc and Salt are stored apart from the commit, and hashed only through Digest.
	Doc  []byte
	Salt Salt
	// Salts takes the place of Salt once personal fields have been erased from Doc. docs/format.md describes it.
	Salts json.RawMessage
	// Erased means that both are gone, and that whoever read the change found the later commit that erased them.
	Erased bool
}

// Writes reports whether the change wrote a revision.
func (c Change) Writes() bool { return c.Digest != Hash{} }

// Matches reports whether Doc is what Digest covers, but for any fields that Salts shows to be gone.
func (c Change) Matches() bool {
	if c.Salts != nil {
		return digest.Matches(c.Digest, c.Salts, c.Doc)
	}
	return digest.IsByField(c.Digest) && digest.Of(c.Salt, c.Doc) == c.Digest || c.Salt.Digest(c.Doc) == c.Digest
}

// Commit is a transaction that wrote, chained to the one before it in its group.
type Commit struct {
	Group Key
	// No counts from 1 within the group.
	No   int64
	Prev Hash
	// ID tells a writer whose reply was lost whether the commit in this place is its own.
	ID   ID
	Time time.Time
	Origin
	Changes []Change
	// Extra holds optional fields. Every reader keeps and hashes those that it does not know.
	Extra map[string]string
	Hash  Hash
}

// Head returns the head of a group whose last commit is c.
func (c *Commit) Head() Head { return Head{No: c.No, Hash: c.Hash, Time: c.Time} }

// DocBytes returns the size of the documents that c carries.
func (c *Commit) DocBytes() (n int) {
	for _, change := range c.Changes {
		n += len(change.Doc)
	}
	return n
}

// Sum computes the commit's hash in a ledger. docs/format.md lists the hashed bytes.
func (c *Commit) Sum(ledgerID ID) Hash {
	w := make(wire.Writer, 0, 512)
	w.Int(hashFormat)
	w.Bytes(ledgerID[:])
	w.Text(string(c.Group))
	w.Int(c.No)
	return sha256.Sum256(c.AppendBody(w))
}

// AppendBody appends the hashed fields that follow the commit's place: all from Prev to Extra.
func (c *Commit) AppendBody(dst []byte) []byte {
	w := wire.Writer(dst)
	w.Bytes(c.Prev[:])
	w.Bytes(c.ID[:])
	w.Time(c.Time)
	w.Text(c.Actor)
	w.Text(c.OnBehalfOf)
	w.Text(c.Reason)
	w.Text(c.CorrelationID)
	w.Int(int64(len(c.Changes)))
	for _, change := range c.Changes {
		w.Text(string(change.Op))
		w.Text(string(change.Key))
		w.Int(change.Rev)
		w.Int(change.Seq)
		if change.Writes() {
			w.Bytes(change.Digest[:])
		} else {
			w.Bytes(nil)
		}
	}
	if w.Int(int64(len(c.Extra))); len(c.Extra) == 0 {
		return w
	}
	for _, name := range slices.Sorted(maps.Keys(c.Extra)) {
		w.Text(name)
		w.Text(c.Extra[name])
	}
	return w
}

// Verify checks the commit against its hash, and each document against its digest.
func (c *Commit) Verify(ledgerID ID) error {
	if c.Sum(ledgerID) != c.Hash {
		return fmt.Errorf("commit %d does not match its hash", c.No)
	}
	for _, change := range c.Changes {
		if change.Writes() && !change.Erased && !change.Matches() {
			return fmt.Errorf("revision %d of %s is missing or does not match its digest in commit %d", change.Rev, change.Key, c.No)
		}
	}
	return nil
}

// IdempotencyKey returns the key that the commit was made under, or "".
func (c *Commit) IdempotencyKey() string { return c.Extra[commitfield.IdempotencyKey] }

// TransactionID returns the UUID that the commits of a transaction across groups share, or "" for any other commit.
func (c *Commit) TransactionID() string { return c.Extra[commitfield.Transaction] }

// ImportedAt returns when a commit was loaded from another system's history, whose Time and Origin it bears. It is zero for any other commit.
func (c *Commit) ImportedAt() time.Time {
	if c.Extra[commitfield.ImportedAt] == "" {
		return time.Time{}
	}
	at, _ := time.Parse(time.RFC3339, c.Extra[commitfield.ImportedAt]) // one that is unreadable proves nothing
	return at
}
