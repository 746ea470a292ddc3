package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// A format's name is also the first thing signed, so that the key's signatures mean nothing elsewhere.
// The first signs a list of heads, and the second the root of a tree of them.
const listFormat, checkpointFormat = "daifuku-checkpoint-1", "daifuku-checkpoint-2"

// maxLineBytes is far above the longest line, that of a group whose every byte is escaped.
const maxLineBytes = 16 << 10

// Header is a checkpoint's first line.
type Header struct {
	Format          string    `json:"format"`
	LedgerID        ledger.ID `json:"ledger_id"`
	MadeAt          time.Time `json:"made_at"`
	Position        int64     `json:"position"`
	CompleteThrough time.Time `json:"complete_through"`
}

// Head is a group's line. Its hash vouches for all of the group's commits up to it.
type Head struct {
	Group  ledger.Key  `json:"group"`
	Commit int64       `json:"commit"`
	Hash   ledger.Hash `json:"hash"`
}

func (h Head) encoded() []byte {
	var w wire.Writer
	w.Text(string(h.Group))
	w.Int(h.Commit)
	w.Bytes(h.Hash[:])
	return w
}

// encoded has the values and not their spelling, so a file's line ends do not matter.
func (h Header) encoded() wire.Writer {
	var w wire.Writer
	w.Text(h.Format)
	w.Bytes(h.LedgerID[:])
	w.Time(h.MadeAt)
	w.Int(h.Position)
	w.Time(h.CompleteThrough)
	return w
}

// Seal is a checkpoint's last line. It names no group and stands by itself, so it can be published.
type Seal struct {
	Header
	Groups    int64       `json:"groups"`
	Root      ledger.Hash `json:"root"`
	Signature []byte      `json:"signature"`
}

func (s Seal) message() []byte {
	w := s.encoded()
	w.Int(s.Groups)
	w.Bytes(s.Root[:])
	sum := sha256.Sum256(w)
	return sum[:]
}

func (s Seal) isSignedBy(key ed25519.PublicKey) bool {
	return s.Format == checkpointFormat && ed25519.Verify(key, s.message(), s.Signature)
}

// Heads streams a warehouse's heads in key order, after their header.
type Heads func(begin func(Header) error, visit func(Head) error) error

// WriteCheckpoint signs the heads, and returns how many groups and commits they cover.
func WriteCheckpoint(out io.Writer, key ed25519.PrivateKey, heads Heads) (groups, commits int64, _ error) {
	lines := jsontext.NewEncoder(out)
	var seal Seal
	var all tree
	err := heads(func(h Header) error {
		h.Format, h.MadeAt, h.CompleteThrough = checkpointFormat, h.MadeAt.UTC(), h.CompleteThrough.UTC()
		seal.Header = h
		return json.MarshalEncode(lines, h)
	}, func(head Head) error {
		if head.Group != commitfield.SchemaGroup {
			groups, commits = groups+1, commits+head.Commit
		}
		return cmp.Or(all.add(head), json.MarshalEncode(lines, head))
	})
	if err == nil {
		seal.Root, err = all.root()
	}
	if seal.Groups = all.size; err != nil {
		return 0, 0, err
	}
	seal.Signature = ed25519.Sign(key, seal.message())
	return groups, commits, json.MarshalEncode(lines, seal)
}

// checkpoint reads one file, a head at a time.
type checkpoint struct {
	Header
	name  string
	lines *bufio.Scanner
	line  int
	// key is nil for one who only passes the signature on.
	key ed25519.PublicKey
	// The heads so far are in list or in tree, by the format.
	list hash.Hash
	tree tree
	// next is nil after the last head, once the seal has been found good.
	next *Head
	seal Seal
}

// openCheckpoint keeps what it takes to prove the head of a group, which may be empty.
func openCheckpoint(name string, content io.Reader, key ed25519.PublicKey, proves ledger.Key) (*checkpoint, error) {
	c := &checkpoint{name: name, lines: bufio.NewScanner(asText(content)), key: key, list: sha256.New(), tree: tree{proves: proves}}
	c.lines.Buffer(nil, maxLineBytes)
	var first Seal
	if fault := json.Unmarshal(c.nextLine(), &first, json.RejectUnknownMembers(true)); fault != nil || first.Format != checkpointFormat && first.Format != listFormat {
		if err := c.lines.Err(); err != nil && !errors.Is(err, bufio.ErrTooLong) {
			return nil, err
		} else if first.Format == checkpointFormat || first.Format == listFormat {
			return nil, fmt.Errorf("%s:1: the checkpoint's header has been changed: %w", name, fault)
		}
		return nil, fmt.Errorf("%s is not a checkpoint: its first line must be a header with the format %s", name, checkpointFormat)
	} else if first.Signature != nil {
		return nil, fmt.Errorf("%s is only a checkpoint's last line; this needs the whole file, which lists the groups", name)
	}
	c.Header = first.Header
	c.list.Write(c.encoded())
	c.MadeAt = c.MadeAt.UTC()
	return c, c.advance()
}

// nextLine skips blank ones, and returns nil at the end.
func (c *checkpoint) nextLine() []byte {
	for c.lines.Scan() {
		if c.line++; len(bytes.TrimSpace(c.lines.Bytes())) > 0 {
			return c.lines.Bytes()
		}
	}
	return nil
}

func (c *checkpoint) advance() error {
	var line struct {
		Head
		Seal
	}
	text := c.nextLine()
	switch err := json.Unmarshal(text, &line, json.RejectUnknownMembers(true)); {
	case c.lines.Err() != nil:
		return fmt.Errorf("%s:%d: %w", c.name, c.line+1, c.lines.Err())
	case text == nil:
		return fmt.Errorf("%s is cut short: it has no signature", c.name)
	case err != nil:
		return fmt.Errorf("%s:%d: this is neither a group's head nor the signature", c.name, c.line)
	case line.Signature == nil && c.Format == listFormat:
		c.next = &line.Head
		_, err = c.list.Write(c.next.encoded())
		return err
	case line.Signature == nil:
		c.next = &line.Head
		return c.tree.add(line.Head)
	case !c.endsWith(line.Seal):
		return fmt.Errorf("%s does not match its signature: it was changed, or was signed with another key", c.name)
	case c.nextLine() != nil:
		return fmt.Errorf("%s:%d: there is more after the signature; keep one checkpoint in a file", c.name, c.line)
	}
	c.next, c.seal = nil, line.Seal
	return nil
}

func (c *checkpoint) endsWith(seal Seal) bool {
	if c.Format == listFormat {
		return c.key == nil || ed25519.Verify(c.key, c.list.Sum(nil), seal.Signature)
	}
	root, err := c.tree.root()
	own := Seal{Header: c.Header, Groups: c.tree.size, Root: root}
	return err == nil && bytes.Equal(own.message(), seal.message()) && (c.key == nil || seal.isSignedBy(c.key))
}

// ReadSeal takes a whole checkpoint, or its last line however that is laid out. It does not check the signature.
func ReadSeal(name string, content io.Reader) (seal Seal, _ error) {
	for values := jsontext.NewDecoder(asText(content)); ; {
		if err := json.UnmarshalDecode(values, &seal); errors.Is(err, io.EOF) && seal.Format == checkpointFormat && seal.Signature != nil {
			return seal, nil
		} else if err != nil {
			return seal, fmt.Errorf("%s is neither a checkpoint of the format %s nor the last line of one", name, checkpointFormat)
		}
	}
}
