package entity

import (
	"bytes"
	"maps"
	"slices"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// EncodeRecord returns the Record entity of a key's latest revision.
func EncodeRecord(revision *rules.Revision) store.Entity {
	return encodeRevision(RecordKey(revision.Record.Key), revision, revision.Trail, ledger.Head{})
}

// EncodePast returns the Revision entity of an earlier one.
func EncodePast(revision *rules.Revision) store.Entity {
	return encodeRevision(RevisionKey(revision.Record.Key, revision.Record.Rev), revision, "", ledger.Head{})
}

// encodeRevision ends with the last of the optional fields that is set.
func encodeRevision(key store.Key, revision *rules.Revision, trail string, head ledger.Head) store.Entity {
	record := revision.Record
	w := make(wire.Writer, 0, 112+len(trail))
	w.Int(record.Rev)
	w.Int(record.Seq)
	w.Int(record.Commit)
	w.Time(record.CreatedAt)
	w.Int(record.EndedCommit)
	w.Time(record.EndedAt)
	w.Text(string(record.End))
	w.Bool(record.Erased)
	writeSalt(&w, revision)
	redacted := key.Kind == Record && revision.Redaction.Below != nil
	if erasure := revision.Erasure; erasure != (rules.Erasure{}) || trail != "" || head.No > 0 || redacted {
		w.Int(erasure.Below)
		w.Int(erasure.Commit)
		w.Time(erasure.Time)
	}
	if trail != "" || head.No > 0 || redacted {
		w.Text(trail)
	}
	if head.No > 0 || redacted {
		writeHead(&w, head)
	}
	if redacted {
		writeRedaction(&w, revision.Redaction)
	}
	return store.Entity{Key: key, Value: w, Doc: record.Doc}
}

// DecodeRevision reads a Record or a Revision entity.
func DecodeRevision(e *store.Entity) (*rules.Revision, error) {
	return decode(e, func(r *wire.Reader) *rules.Revision {
		revision, _ := readRevision(r, e)
		return revision
	})
}

// readRevision also returns the head that a root may carry.
func readRevision(r *wire.Reader, e *store.Entity) (revision *rules.Revision, head ledger.Head) {
	revision = &rules.Revision{Record: ledger.Record{
		Key: RecordPath(e.Key), Doc: e.Doc,
		Rev: r.Int(), Seq: r.Int(), Commit: r.Int(), CreatedAt: r.Time(),
		EndedCommit: r.Int(), EndedAt: r.Time(), End: ledger.End(r.Text()), Erased: r.Bool(),
	}}
	if readSalt(r, revision); r.More() {
		revision.Erasure = rules.Erasure{Below: r.Int(), Commit: r.Int(), Time: r.Time()}
	}
	if r.More() {
		revision.Trail = r.Text()
	}
	if r.More() {
		head = readHead(r)
	}
	if r.More() {
		revision.Redaction = readRedaction(r)
	}
	return revision, head
}

// A salt of format 1 is bare, and 16 bytes long. Any other starts with one of these.
const isSeed, areSalts = 2, 3

func writeSalt(w *wire.Writer, revision *rules.Revision) {
	switch {
	case revision.Salts != nil:
		w.Bytes(append([]byte{areSalts}, revision.Salts...))
	case revision.ByField:
		var field [1 + len(revision.Salt)]byte
		w.Bytes(append(append(field[:0], isSeed), revision.Salt[:]...))
	default:
		w.Bytes(revision.Salt[:])
	}
}

// readSalt leaves out one that is malformed, and the document then fails its digest.
func readSalt(r *wire.Reader, revision *rules.Revision) {
	switch field, size := r.Bytes(), len(revision.Salt); {
	case len(field) == size:
		revision.Salt = ledger.Salt(field)
	case len(field) == 1+size && field[0] == isSeed:
		revision.Salt, revision.ByField = ledger.Salt(field[1:]), true
	case len(field) > 1 && field[0] == areSalts:
		revision.Salts = bytes.Clone(field[1:])
	}
}

func writeRedaction(w *wire.Writer, redaction rules.Redaction) {
	w.Time(redaction.Time)
	w.Int(int64(len(redaction.Below)))
	for _, part := range slices.Sorted(maps.Keys(redaction.Below)) {
		w.Text(part)
		w.Int(redaction.Below[part])
	}
}

func readRedaction(r *wire.Reader) rules.Redaction {
	redaction := rules.Redaction{Time: r.Time(), Below: rules.Reach{}}
	for range r.Len() {
		part := r.Text()
		redaction.Below[part] = r.Int()
	}
	return redaction
}
