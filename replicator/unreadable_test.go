package replicator

import (
	"errors"
	"strings"
	"testing"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// garble overwrites an entity of the front, as another program could.
func garble(t *testing.T, location, kind, name string) {
	t.Helper()
	cloud, err := datastore.NewClient(t.Context(), strings.TrimPrefix(location, "datastore://"))
	testenv.Check(t, err)
	defer cloud.Close()
	_, err = cloud.Put(t.Context(), datastore.NameKey("Daifuku"+kind, "d:"+name, nil), &datastore.PropertyList{{Name: "value", Value: []byte{0xff}, NoIndex: true}})
	testenv.Check(t, err)
}

func TestUnreadableMarkerHoldsBackOnlyItsGroup(t *testing.T) {
	t.Parallel()
	location, db := testenv.Datastore(t), testenv.Postgres(t)
	f := openFront(t, location)
	r, _ := join(t, f, db.URL)
	testenv.Check(t, r.Prepare(t.Context()))
	write(t, f, "Bad/1")
	markers, err := r.shipper.Front.MarkersIn(t.Context(), exchange.MarkerRange{}, 1)
	testenv.Check(t, err)
	testenv.Check(t, r.shipper.Front.Delete(t.Context(), markers))
	bare, _, _ := strings.Cut(markers[0].Name, "=") // as in format 1, where the rest is in its value
	garble(t, location, "Outbox", bare)
	write(t, f, "G/1")
	wantBacklog(t, r, 2)
	wantFaults(t, r, false, "quarantined Bad/1 1")

	wantQuarantined(t, r, "Bad/1", "unreadable")
	db.Want("G/1|1", perGroup)
	garble(t, location, "Outbox", "junk")
	write(t, f, "G/1")
	if err := r.Drain(t.Context()); !errors.Is(err, ErrQuarantined) {
		t.Errorf("got %v", err)
	}
	db.Want("G/1|2", perGroup)

	wantFaults(t, r, true, "+quarantined Bad/1 1, +quarantined junk 0")
	db.Want("Bad/1|1\nG/1|2", perGroup)
	awaitCalm(t, r)
	wantFaults(t, r, false, "")

	garble(t, location, "Outbox", bare)
	wantRestored(t, r, RestoreOptions{}, Restoration{Epoch: 2})
}

func TestUnreadableHeadOrReceiptDoesNotStopARefill(t *testing.T) {
	t.Parallel()
	location := testenv.Datastore(t)
	f, r, _ := shops(t, location)
	garble(t, location, "Meta", "receipt")
	write(t, f, "Shop/c")
	finish(t, r)
	awaitCalm(t, r)

	garble(t, location, "Head", "Shop/a")
	empty := testenv.Postgres(t)
	r, _ = join(t, f, empty.URL)
	wantQuarantined(t, r, "Shop/a", "Head")
	empty.Want("Shop/b|1\nShop/c|2", perGroup)
	wantFaults(t, r, true, "front_damaged Shop/a 0, quarantined Shop/a 0")
}
