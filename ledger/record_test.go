package ledger_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
)

func TestARecordsJSONHasEveryFieldAndTimesOfOneWidth(t *testing.T) {
	at := time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)
	who := ledger.Attribution{Actor: "desk", OnBehalfOf: "a", Reason: "b", CorrelationID: "c", Imported: true}
	whole := ledger.Record{
		Key: `A/"1"`, Rev: 2, Doc: []byte(`{"n":1.50}`), Seq: 3, Commit: 4, CreatedAt: at, EndedAt: at.Add(1200 * time.Microsecond), EndedCommit: 5,
		End: ledger.Deleted, Erased: true, Partial: true, Attribution: who, DeletedBy: &who,
	}
	for field, value := range reflect.ValueOf(whole).Fields() {
		if value.IsZero() {
			t.Errorf("the test leaves out %s", field.Name)
		}
	}
	var back ledger.Record
	if text, err := whole.MarshalJSON(); err != nil || json.Unmarshal(text, &back) != nil || !reflect.DeepEqual(back, whole) {
		t.Errorf("%s came back as %+v: %v", text, back, err)
	}
	const want = `{"key":"A/1","rev":0,"doc":null,"seq":null,"commit":0,"created_at":"2026-01-31T09:00:00.000000Z","ended_at":null,"ended_commit":null,"end":null}`
	if text, err := (ledger.Record{Key: "A/1", CreatedAt: at.In(time.FixedZone("", 9*3600))}).MarshalJSON(); string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
	if text, err := (ledger.Record{Key: "A/1", Doc: []byte(`{"n":1},"rev":7`)}).MarshalJSON(); err == nil {
		t.Errorf("a damaged document gave %s", text)
	}
}
