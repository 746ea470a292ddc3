package typed_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// eachDB runs a test on each store, in process and over HTTP.
func eachDB(t *testing.T, test func(*testing.T, typed.DB)) {
	t.Parallel()
	for name, overHTTP := range map[string]bool{"front": false, "client": true} {
		t.Run(name, func(t *testing.T) {
			testenv.EachStore(t, func(t *testing.T, location string) {
				f := must(front.Open(t.Context(), location, front.Options{}))
				defer f.Close()
				if !overHTTP {
					test(t, f)
					return
				}
				server := httptest.NewServer(httpapi.New(f, httpapi.Options{}))
				defer server.Close()
				test(t, must(client.New(server.URL, client.Options{})))
			})
		})
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestItemsAndSentinels(t *testing.T) {
	eachDB(t, func(t *testing.T, db typed.DB) {
		ctx, key := t.Context(), ledger.NewKey("Shelf", "a/b 100%?")
		wantError(t, errorOf(typed.Get[Shelf](ctx, db, key)), ledger.ErrNotFound)
		first := must(typed.Add(ctx, db, key, Shelf{1}))
		wantError(t, errorOf(typed.Add(ctx, db, key, Shelf{})), ledger.ErrExists)
		first.Value.Stock = 2
		second := must(typed.Update(ctx, db, first))
		wantError(t, errorOf(typed.Delete(ctx, db, first)), ledger.ErrRevisionMismatch)
		gone := must(typed.Delete(ctx, db, second))
		wantError(t, errorOf(typed.Get[Shelf](ctx, db, key)), ledger.ErrDeleted)
		wantError(t, errorOf(typed.Undo(ctx, db, second)), ledger.ErrRevisionMismatch)
		must(typed.Undo(ctx, db, gone))
		wantError(t, errorOf(typed.Add(ctx, db, "Note/1", map[string]string{"s": "\xff"})), ledger.ErrInvalid)

		for want, options := range map[string]ledger.GetOptions{"2:2": {}, "1:2": {Rev: new(int64(1))}, "0:1": {At: first.CreatedAt}} {
			if got := must(typed.GetWith[Shelf](ctx, db, key, options)); fmt.Sprint(got.Rev, ":", got.Value.Stock) != want || got.Key != key {
				t.Errorf("got %+v, want %s", got, want)
			}
		}
	})
}

func TestCollections(t *testing.T) {
	eachDB(t, func(t *testing.T, db typed.DB) {
		ctx, shelves := t.Context(), ledger.NewKey("Store", "1").Collection("Shelf")
		wantError(t, errorOf(typed.Latest[Shelf](ctx, db, shelves)), ledger.ErrNotFound)
		for stock := 1; stock <= 30; stock++ {
			if item := must(typed.AddTo(ctx, db, shelves, Shelf{stock})); stock > 9 || stock%3 != 0 {
				must(typed.Delete(ctx, db, item))
			}
		}
		var stocks []int
		for item, err := range typed.All[Shelf](ctx, db, shelves, ledger.ListOptions{Limit: 2}) {
			stocks = append(stocks, must(item, err).Value.Stock)
		}
		latest, count := must(typed.Latest[Shelf](ctx, db, shelves)), must(typed.Count(ctx, db, shelves))
		if !slices.Equal(stocks, []int{3, 6, 9}) || latest.Seq != 9 || count != 3 {
			t.Errorf("got %v, latest %d, count %d", stocks, latest.Seq, count)
		}
	})
}

func TestOlderStructKeepsWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	type line struct {
		Item string `json:"item"`
	}
	type order struct {
		Note  string  `json:"note,omitempty"`
		Price float64 `json:"price"`
		To    struct {
			City string `json:"city"`
		} `json:"to"`
		Lines []line `json:"lines"`
	}
	const (
		a, b = `{"item":"a","tax":1}`, `{"item":"b","tax":2}`
		rest = `"n":9007199254740993,"note":"x","price":1.10,"to":{"city":"Nara","zip":"630"}}`
	)
	db, closeLedger := openLedger()
	defer closeLedger()
	for name, tt := range map[string]struct {
		edit func(*order)
		want string
	}{
		"no change": {func(*order) {}, `{"lines":[` + a + `,` + b + `],` + rest},
		"a nested field, and one cleared": {
			func(o *order) { o.To.City, o.Note, o.Lines = "Kobe", "", []line{} },
			`{"lines":[],"n":9007199254740993,"price":1.10,"to":{"city":"Kobe","zip":"630"}}`,
		},
		"an element edited":     {func(o *order) { o.Lines[1].Item = "c" }, `{"lines":[` + a + `,{"item":"c","tax":2}],` + rest},
		"an element removed":    {func(o *order) { o.Lines = o.Lines[1:] }, `{"lines":[` + b + `],` + rest},
		"an element inserted":   {func(o *order) { o.Lines = slices.Insert(o.Lines, 0, line{"c"}) }, `{"lines":[{"item":"c"},` + a + `,` + b + `],` + rest},
		"elements swapped":      {func(o *order) { slices.Reverse(o.Lines) }, `{"lines":[` + b + `,` + a + `],` + rest},
		"one moved, one edited": {func(o *order) { o.Lines = []line{{"b"}, {"c"}} }, ""},
	} {
		stored := must(typed.AddTo(t.Context(), db, "Order", json.RawMessage(`{"lines":[`+a+`,`+b+`],`+rest)))
		item := must(typed.Get[order](t.Context(), db, stored.Key))
		tt.edit(&item.Value)
		if got, err := typed.Update(t.Context(), db, item); string(got.Doc) != tt.want || errors.Is(err, ledger.ErrInvalid) != (tt.want == "") {
			t.Errorf("%s: got %s, %v\nwant %s", name, got.Doc, err, tt.want)
		}
	}
}

func TestAStructReadsAndUpdatesAFieldUnderItsFormerName(t *testing.T) {
	t.Parallel()
	type order struct {
		Quantity int `json:"quantity" was:"qty"`
		Items    []struct {
			Count int `json:"count" was:"n,number"`
		} `json:"items" was:"lines"`
	}
	db, closeLedger := openLedger()
	defer closeLedger()
	_, err := typed.Add(t.Context(), db, "Order/1", json.RawMessage(`{"lines":[{"number":2,"tax":1}],"qty":5}`))
	testenv.Check(t, err)
	item, err := typed.Get[order](t.Context(), db, "Order/1")
	testenv.Check(t, err)
	item.Value.Quantity += item.Value.Items[0].Count
	item, err = typed.Update(t.Context(), db, item)
	if testenv.Check(t, err); string(item.Doc) != `{"items":[{"count":2,"tax":1}],"quantity":7}` {
		t.Errorf("got %s", item.Doc)
	}
}
