package entity_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/entity"
	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

var at = time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)

// roundTrip also checks that a missing entity gives the zero value, and that one which is cut short is an error.
func roundTrip[T any](t *testing.T, want T, e store.Entity, decode func(*store.Entity) (T, error)) {
	t.Helper()
	if got, err := decode(&e); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, %v; want %+v", e.Key.Kind, got, err, want)
	}
	if got, err := decode(nil); err != nil || !reflect.DeepEqual(got, *new(T)) {
		t.Errorf("no %s: got %+v, %v", e.Key.Kind, got, err)
	}
	e.Value = e.Value[:len(e.Value)-1]
	if _, err := decode(&e); err == nil || !strings.Contains(err.Error(), string(e.Key.Kind)) {
		t.Errorf("a %s that is cut short: got %v", e.Key.Kind, err)
	}
}

func TestEachKindIsReadAsItWasWritten(t *testing.T) {
	head := ledger.Head{No: 3, Hash: ledger.Hash{1}, Time: at}
	roundTrip(t, head, entity.EncodeHead("A/1", head), func(e *store.Entity) (ledger.Head, error) {
		a, err := entity.DecodeAnchors(e, nil)
		return a.Last(), err
	})
	floor := exchange.Floor{Head: head, Expired: 4, Aged: 2}
	roundTrip(t, floor, entity.EncodeFloor("A/1", floor), entity.DecodeFloor)
	counter := rules.Counter{Last: 9, Live: 7, Commit: 300, Recent: "a\x00b\x00"}
	roundTrip(t, counter, entity.EncodeCounter("A/1/B", counter), entity.DecodeCounter)
	roundTrip(t, int64(5), entity.EncodeCommitNo(entity.TurnKey("A/1"), 5), entity.DecodeCommitNo)

	commit := &ledger.Commit{
		Group: "A/1", No: 4, Prev: ledger.Hash{2}, Hash: ledger.Hash{3}, ID: ledger.ID{4}, Time: at, Extra: map[string]string{"a": "1", "b": ""},
		Origin:  ledger.Origin{Actor: "a", OnBehalfOf: "b", Reason: "福", CorrelationID: "c"},
		Changes: []ledger.Change{{Op: ledger.Update, Key: "A/1/B/x", Rev: 2, Seq: 1, Digest: ledger.Hash{5}}, {Op: ledger.Delete, Key: "A/1"}},
	}
	stored := entity.StoredCommit{
		Commit: commit, DocBytes: 7, Packs: true, Generation: entity.Generation{No: 2, Lanes: 3},
		Replaced: []store.Entity{{Key: entity.RevisionKey("A/1/B/x", 1), Value: []byte("v"), Doc: []byte(`{}`)}},
	}
	roundTrip(t, stored, stored.Encode(), entity.DecodeCommit)

	revision := &rules.Revision{Salt: ledger.Salt{6}, Record: ledger.Record{
		Key: "A/1/B/x%2Fy", Rev: 2, Seq: 1, Commit: 4, CreatedAt: at, EndedCommit: 5, EndedAt: at.Add(time.Hour), End: ledger.Deleted, Doc: []byte(`{}`),
	}}
	roundTrip(t, revision, entity.EncodePast(revision), entity.DecodeRevision)
	revision = revision.Blanked()
	revision.Erasure, revision.Trail = rules.Erasure{Below: 3, Commit: 6, Time: at}, "\x01\x02"
	roundTrip(t, revision, entity.EncodeRecord(revision), entity.DecodeRevision)
}

func holds(r store.Range, key store.Key) bool {
	return key.Kind == r.Kind && key.Group == r.Group && r.From <= key.Name && key.Name < r.To
}

func TestRangesHoldWholeSegmentsOnly(t *testing.T) {
	for key, want := range map[ledger.Key]bool{
		"A/1/B/x": true, "A/1/B/x/C/1": true, "A/1/B/x/z/~": true, "A/1": false, "A/1/B/xy": false, "A/1/B/x.": false, "A/1/B/x%2F": false, "A/10/B/x": false,
	} {
		if holds(entity.Subtree("A/1/B/x"), entity.RecordKey(key)) != want {
			t.Errorf("is %s in the subtree? want %t", key, want)
		}
	}
	if holds(entity.Subtree("A/1"), entity.RecordKey(rules.NoteKey("A/1", 1, "1"))) {
		t.Error("a group's tree holds its notes")
	}
}

func TestNamesSortByTheirNumbers(t *testing.T) {
	for _, n := range []int64{9, 15, 255, 1<<32 - 1} {
		before, after := entity.CommitKey("A/1", n), entity.CommitKey("A/1", n+1)
		if before.Name >= after.Name || entity.CommitNo(after) != n+1 || markerOf("A/1", n).Name >= markerOf("A/1", n+1).Name {
			t.Errorf("%d does not come before %d", n, n+1)
		}
	}
	if entity.RequestKey("A/1", "ab", "c") == entity.RequestKey("A/1", "a", "bc") {
		t.Error("one actor can use up another's idempotency key")
	}
}

func markerOf(group ledger.Key, last int64) exchange.Marker {
	m := exchange.Marker{Group: group, First: 5, Last: last, Hash: ledger.Hash{1}, Time: at, Schema: 2}
	m.Name = entity.MarkerName(m, entity.Generation{No: 3, Lanes: 5}, 64)
	return m
}

func TestADamagedMarkerStillNamesItsGroup(t *testing.T) {
	marker := markerOf("A/x.y=z", 7)
	if got := entity.DecodeMarker(&store.Entity{Key: entity.MarkerKey(marker)}); got != marker {
		t.Errorf("got %+v", got)
	}
	for _, name := range []string{marker.Name[:len(marker.Name)-9], marker.Name[:strings.LastIndex(marker.Name, "=")]} {
		got := entity.DecodeMarker(&store.Entity{Key: store.Key{Name: name}, Value: []byte{0xff}})
		if got != (exchange.Marker{Name: name, Group: marker.Group, Last: 7, Unreadable: true}) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSharesOfATrayHoldEachMarkerOnce(t *testing.T) {
	for _, g := range []entity.Generation{{}, {No: 1, Lanes: 1}, {No: 300, Lanes: 5}, {No: 2, Lanes: 64}} {
		for n := range 500 {
			m := exchange.Marker{Group: ledger.Key(fmt.Sprint("A/", n)), First: 1, Last: 9}
			name, found := entity.MarkerName(m, g, 64), 0
			tray := entity.TrayIn(name)
			for nth := range 3 {
				from, to := exchange.Share{Nth: nth, Of: 3}.Shards(64)
				if r := tray.Range(from, to, 64); r.After < name && name < r.Before {
					found++
				}
			}
			own, later := tray.MarkersOf(m.Ref(), 64), tray.MarkersOf(exchange.CommitRef{Group: m.Group, No: 10}, 64)
			if found != 1 || name <= own.After || name >= own.Before || name > later.After {
				t.Fatalf("%s is in %d shares, and its group's range is %+v", name, found, own)
			}
		}
	}
}

func TestMetaOfALaterFormatIsRefused(t *testing.T) {
	meta := entity.NewMeta()
	if got, err := entity.DecodeMeta(meta.Encode()); !reflect.DeepEqual(got, meta) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	meta.Format++
	if _, err := entity.DecodeMeta(meta.Encode()); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
