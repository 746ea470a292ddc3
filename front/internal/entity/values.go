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
