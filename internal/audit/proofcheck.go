package audit

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Proved is what a sound proof says.
type Proved struct {
	claim
	// Revisions counts the key's, and Erased those whose content a signed erasure has removed.
	Revisions, Erased int64
	// Withheld has the fields that some revision lacks, though no commit up to the checkpoint erases them. Their hashes prove the rest.
	Withheld []string

	head ledger.Head
	// own are the commits that change the key, each with just those changes.
	own []*ledger.Commit
}

// CheckProof needs nothing but the signer's key. An error means that the proof is not sound.
func CheckProof(name string, file io.ReadSeeker, key ed25519.PublicKey) (*Proved, error) {
	p := new(Proved)
	// The commits are read in a second pass, since a tool may have put the members in another order.
	err := readProof(file, &p.claim, func(provedCommit) error { return nil })
	if err != nil || p.Format != proofFormat || p.Key.Validate() != nil {
		return nil, fmt.Errorf("%s is not a proof: %w", name, cmp.Or(canon.Explain(err), fmt.Errorf("it must have a key, and the format %s", proofFormat)))
	} else if !p.Checkpoint.isSignedBy(key) {
		return nil, fmt.Errorf("the checkpoint in %s does not match its signature: it was changed, or was signed with another key", name)
	}
	var fault error
	err = readProof(file, new(claim), func(c provedCommit) error {
		fault = p.take(c)
		return fault
	})
	if err = cmp.Or(fault, err); err == nil {
		err = p.conclude()
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not prove %s: %w", name, p.Key, err)
	}
	return p, nil
}

// commitSink is given a list's items one by one.
type commitSink struct{ visit func(provedCommit) error }

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (s *commitSink) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '[' {
		return cmp.Or(err, errors.New("the commits must be a list"))
	}
	for dec.PeekKind() != ']' {
		var c provedCommit
		if err := json.UnmarshalDecode(dec, &c); err != nil {
			return err
		} else if err := s.visit(c); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// readProof refuses any member that it does not know, which a person might otherwise take for proved.
func readProof(file io.ReadSeeker, into *claim, visit func(provedCommit) error) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	whole := struct {
		claim
		Commits commitSink `json:"commits"`
	}{Commits: commitSink{visit}}
	err := json.UnmarshalRead(asText(file), &whole, json.RejectUnknownMembers(true))
	*into = whole.claim
	return err
}

// take recomputes the next link of the chain.
func (p *Proved) take(shown provedCommit) error {
	if shown.Commit != p.head.No+1 {
		return fmt.Errorf("commit %d is left out", p.head.No+1)
	}
	c := &ledger.Commit{
		Group: p.Key.Group(), No: shown.Commit, Prev: p.head.Hash, ID: shown.ID, Time: shown.At.UTC(), Extra: shown.Extra,
		Origin: ledger.Origin{Actor: shown.Actor, OnBehalfOf: shown.OnBehalfOf, Reason: shown.Reason, CorrelationID: shown.CorrelationID},
	}
	for _, x := range shown.Changes {
		change, sound := x.read()
		if c.Changes = append(c.Changes, change); !sound {
			return fmt.Errorf("revision %d of %.200q does not match its digest, so a value was altered", x.Rev, x.Key)
		}
	}
	c.Hash = c.Sum(p.Checkpoint.LedgerID)
	if c.Changes = slices.DeleteFunc(c.Changes, func(x ledger.Change) bool { return x.Key != p.Key }); len(c.Changes) > 0 {
		p.own = append(p.own, c)
	}
	p.head = c.Head()
	return nil
}

func (x provedChange) read() (change ledger.Change, sound bool) {
	change = ledger.Change{Op: x.Op, Key: x.Key, Rev: x.Rev, Seq: x.Seq, Digest: x.Digest}
	if x.Doc == nil {
		return change, true
	}
	var err error
	if change.Doc, err = ledger.Canonical(x.Doc); x.Salt != nil {
		change.Salt = ledger.Salt(*x.Salt)
	}
	if err == nil && x.Salts != nil {
		change.Salts, err = canon.Value(x.Salts, len(x.Salts))
	}
	return change, err == nil && string(change.Salts) != digest.Unproved && change.Matches()
}

// conclude ties the chain to the checkpoint, and accounts for whatever the revisions lack.
func (p *Proved) conclude() error {
	head, seal := Head{p.Key.Group(), p.head.No, p.head.Hash}, p.Checkpoint
	if tlog.CheckRecord(p.Path, seal.Groups, tlog.Hash(seal.Root), p.Place, tlog.RecordHash(head.encoded())) != nil {
		return errors.New("its commits do not lead to the checkpoint, so something was altered or left out")
	} else if len(p.own) == 0 {
		return errors.New("it had no record at the checkpoint")
	}
	erased, redaction := int64(0), rules.Redaction{}
	for c, change := range p.changes {
		switch change.Op {
		case ledger.Erase:
			erased = change.Rev + 1
		case ledger.Redact:
			redaction = redaction.Then(change.Rev, c.Time, rules.RedactedBy(c, p.Key))
		default:
		}
	}
	for _, change := range p.changes {
		switch {
		case !change.Writes():
			continue
		case change.Doc != nil:
			p.Withheld = append(p.Withheld, slices.DeleteFunc(digest.Gone(change.Salts), func(path string) bool { return change.Rev < redaction.Below[path] })...)
		case change.Rev < erased, change.Rev < redaction.Below[rules.Seed] && !digest.IsByField(change.Digest):
			p.Erased++
		default:
			return fmt.Errorf("the document of revision %d is left out, and no commit up to the checkpoint erases it; after an erasure, sign a new checkpoint", change.Rev)
		}
		p.Revisions++
	}
	slices.Sort(p.Withheld)
	p.Withheld = slices.Compact(p.Withheld)
	return nil
}

func (p *Proved) changes(yield func(*ledger.Commit, ledger.Change) bool) {
	for _, c := range p.own {
		for _, change := range c.Changes {
			if !yield(c, change) {
				return
			}
		}
	}
}

// IsUnder reports whether the proof's checkpoint is this one.
func (p *Proved) IsUnder(published Seal) bool {
	return bytes.Equal(p.Checkpoint.message(), published.message())
}

// Rows are those of the record's report.
func (p *Proved) Rows(visit func(Row) error) error {
	var live []byte
	for c, change := range p.changes {
		row := Row{
			At: c.Time, Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID, Commit: c.No, Op: string(change.Op),
			Key: p.Key, Rev: change.Rev, Erased: change.Writes() && change.Doc == nil, ImportedAt: c.ImportedAt(), ApprovedBy: c.Extra[commitfield.ApprovedBy],
		}
		fields := slices.Collect(canon.Diff(live, change.Doc))
		if live = change.Doc; fields == nil {
			fields = []canon.Difference{{}}
		}
		for _, field := range fields {
			row.Path, row.Old, row.New = field.Path, field.Old, field.New
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}
