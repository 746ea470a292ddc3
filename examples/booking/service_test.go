package main

import (
	"errors"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/ledgertest"
	"github.com/daifuku-ledger/daifuku/schema"
)

// An application's own test needs no server and no PostgreSQL, and waits for no timer.
func TestAHoldExpiresUnlessItIsConfirmed(t *testing.T) {
	rules, err := schema.Load("booking.daifuku")
	if err != nil {
		t.Fatal(err)
	}
	l := ledgertest.New(t, ledgertest.Options{Schema: rules})
	s := service{l.Client(), "Tenant/a", 15 * time.Minute}
	hold := func(want error) ledger.Key {
		t.Helper()
		noon := time.Date(2040, 1, 1, 12, 0, 0, 0, time.UTC)
		key, err := s.hold(t.Context(), "Tenant/a/Room/1", booking{Guest: "Tenant/a/Guest/1", Starts: noon, Ends: noon.Add(time.Hour)})
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		return key
	}
	first := hold(nil)
	l.Advance(14 * time.Minute)
	hold(errTaken)
	l.Advance(time.Minute)
	if err := s.confirm(t.Context(), first); !errors.Is(err, ledger.ErrDeleted) {
		t.Errorf("confirming too late gave %v", err)
	}
	if err := s.confirm(t.Context(), hold(nil)); err != nil {
		t.Fatal(err)
	}
	l.Advance(time.Hour)
	hold(errTaken)
}
