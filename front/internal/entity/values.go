package entity

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Each Decode function takes nil for a missing entity, and then returns a zero value.

func decode[T any](e *store.Entity, read func(*wire.Reader) T) (value T, err error) {
	if e == nil {
		return value, nil
	}
	r := wire.NewReader(e.Value)
	decoded := read(r)
	if err := r.Err(); err != nil {
		return value, fmt.Errorf("the %s entity %q of group %q: %w", e.Key.Kind, e.Key.Name, e.Key.Group, err)
	}
	return decoded, nil
}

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
	w.Bytes(revision.Salt[:])
	if erasure := revision.Erasure; erasure != (rules.Erasure{}) || trail != "" || head.No > 0 {
		w.Int(erasure.Below)
		w.Int(erasure.Commit)
		w.Time(erasure.Time)
	}
	if trail != "" || head.No > 0 {
		w.Text(trail)
	}
	if head.No > 0 {
		writeHead(&w, head)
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
	if r.Fill(revision.Salt[:]); r.More() {
		revision.Erasure = rules.Erasure{Below: r.Int(), Commit: r.Int(), Time: r.Time()}
	}
	if r.More() {
		revision.Trail = r.Text()
	}
	if r.More() {
		head = readHead(r)
	}
	return revision, head
}

// EncodeCounter returns a Counter entity.
func EncodeCounter(c ledger.Collection, counter rules.Counter) store.Entity {
	w := make(wire.Writer, 0, 16+len(counter.Recent))
	w.Int(counter.Last)
	w.Int(counter.Live)
	if w.Int(counter.Commit); counter.Recent != "" {
		w.Text(counter.Recent)
	}
	return store.Entity{Key: CounterKey(c), Value: w}
}

// DecodeCounter is the inverse of EncodeCounter.
func DecodeCounter(e *store.Entity) (rules.Counter, error) {
	return decode(e, func(r *wire.Reader) rules.Counter {
		counter := rules.Counter{Last: r.Int(), Live: r.Int(), Commit: r.Int()}
		if r.More() {
			counter.Recent = r.Text()
		}
		return counter
	})
}

// EncodeFloor returns a group's Floor entity.
func EncodeFloor(group ledger.Key, floor exchange.Floor) store.Entity {
	var w wire.Writer
	writeHead(&w, floor.Head)
	w.Int(floor.Expired)
	w.Int(floor.Aged)
	return store.Entity{Key: FloorKey(group), Value: w}
}

// DecodeFloor is the inverse of EncodeFloor.
func DecodeFloor(e *store.Entity) (exchange.Floor, error) {
	return decode(e, func(r *wire.Reader) exchange.Floor {
		return exchange.Floor{Head: readHead(r), Expired: r.Int(), Aged: r.Int()}
	})
}

// EncodeRequest returns the Request entity of an idempotency key.
func EncodeRequest(used exchange.UsedKey) store.Entity {
	return EncodeCommitNo(RequestKey(used.Group, used.Actor, used.Key), used.No)
}

// EncodeCommitNo returns a Request or a Turn entity, which holds just a commit's number.
func EncodeCommitNo(key store.Key, no int64) store.Entity {
	var w wire.Writer
	w.Int(no)
	return store.Entity{Key: key, Value: w}
}

// DecodeCommitNo is the inverse of EncodeCommitNo.
func DecodeCommitNo(e *store.Entity) (int64, error) { return decode(e, (*wire.Reader).Int) }

// EncodeReceipt returns the value at ReceiptKey.
func EncodeReceipt(receipt exchange.Receipt) []byte {
	value, _ := json.Marshal(receipt) // none of its fields can fail
	return value
}

// DecodeReceipt is the inverse of EncodeReceipt. For an unreadable one it names a batch that no warehouse has, so that every group is checked.
func DecodeReceipt(e *store.Entity) (receipt exchange.Receipt) {
	if e != nil && json.Unmarshal(e.Value, &receipt) != nil {
		return exchange.Receipt{Position: -1}
	}
	return receipt
}

// Troubles is what a replicator was failing at, at some time.
type Troubles struct {
	At   time.Time          `json:"at"`
	List []exchange.Trouble `json:"troubles"`
}

// EncodeTroubles returns the entity at TroublesKey.
func EncodeTroubles(t Troubles) store.Entity {
	value, _ := json.Marshal(t) // none of its fields can fail
	return store.Entity{Key: TroublesKey, Value: value}
}

// DecodeTroubles is the inverse of EncodeTroubles. An unreadable entity tells of none.
func DecodeTroubles(e *store.Entity) (t Troubles) {
	if e != nil {
		_ = json.Unmarshal(e.Value, &t)
	}
	return t
}
