//go:build linux

package bench

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

const trimmedRecords, revisionsEach = 10_000, 100

// shape is how the records are grouped, and how many revisions of each one transaction writes.
type shape struct {
	name             string
	perGroup, atOnce int
	onDatastore      bool
}

func (s shape) key(group, n int) ledger.Key {
	if s.perGroup == 1 {
		return accountKey(group)
	}
	return accountKey(group).Child("Entry", fmt.Sprint(n))
}

// write gives every record its revisions, each transaction under an idempotency key.
func (s shape) write(b *testing.B, f *front.Front, revisions int) {
	writers := make(chan struct{}, busyClients)
	if s.onDatastore {
		writers = make(chan struct{}, 4) // more would time out on the emulator
	}
	for first := 0; first < revisions; first += s.atOnce {
		each(b, trimmedRecords/s.perGroup, func(group int) error {
			writers <- struct{}{}
			defer func() { <-writers }()
			tx := ledger.Transaction{}
			if revisions > 1 {
				tx.IdempotencyKey = fmt.Sprint(first)
			}
			for n := range s.perGroup {
				for rev := first; rev < min(first+s.atOnce, revisions); rev++ {
					op := ledger.Op{Op: ledger.Increment, Key: s.key(group, n), Field: "balance", By: "1"}
					if rev == 0 {
						op = addAccount(op.Key, group*s.perGroup+n)
					}
					tx.Ops = append(tx.Ops, op)
				}
			}
			_, err := f.Commit(b.Context(), tx)
			return err
		})
	}
}

// size counts entities in Datastore, and the bytes of all files in a directory.
func (s shape) size(b *testing.B, location string) float64 {
	if !s.onDatastore {
		return float64(directorySize(b, location))
	}
	client, err := datastore.NewClient(b.Context(), strings.TrimPrefix(location, "datastore://"))
	testenv.Check(b, err)
	defer client.Close()
	kinds, err := client.GetAll(b.Context(), datastore.NewQuery("__kind__").KeysOnly(), nil)
	testenv.Check(b, err)
	entities := 0
	for _, kind := range kinds { // one by one, since the emulator reads all that a query covers for each page of it
		keys, err := client.GetAll(b.Context(), datastore.NewQuery(kind.Name).KeysOnly(), nil)
		testenv.Check(b, err)
		entities += len(keys)
	}
	return float64(entities)
}

// trimmedSizes compares a front that has had a long history, and a trim, with one that has only been given the same records, without keys.
func trimmedSizes(b *testing.B) {
	fmt.Print("\n", header(slices.Concat([]string{"Records", "Commits", "Fresh", "Before", "Trimmed", "Against fresh", "Trim takes", "Restore: recent", "whole"}, billHeader)...))
	for _, s := range []shape{{"roots, embedded", 1, 1, false}, {"children, embedded", 100, 1, false}, {"roots, Datastore", 1, 25, true}} {
		b.Run(s.name, func(b *testing.B) {
			open := func() (*front.Front, string) {
				location := b.TempDir()
				if s.onDatastore {
					location = testenv.Datastore(b)
				}
				return openFront(b, location, ""), location
			}
			fresh, freshAt := open()
			s.write(b, fresh, 1)
			r, _ := join(b, fresh, "")
			testenv.Check(b, errors.Join(r.Drain(b.Context()), fresh.Port().Shrink(b.Context(), exchange.Cut{Bytes: 1 << 40}))) // its files at their smallest
			least := s.size(b, freshAt)

			f, location := open()
			s.write(b, f, revisionsEach)
			r, db := join(b, f, "")
			testenv.Check(b, r.Drain(b.Context()))
			before, commits := "–", trimmedRecords/s.perGroup*revisionsEach/s.atOnce
			if !s.onDatastore { // the emulator is too slow to list so many
				before = figure(s.size(b, location))
			}
			var trim sample
			cost := billFor(commits, func() {
				trim = inBulk(b, commits, func() {
					done, err := r.Trim(b.Context(), ledger.TrimOptions{Before: time.Now(), Force: true, KeepKeys: time.Nanosecond})
					if err != nil || done.Commits != int64(commits) || done.Keys != done.Commits {
						b.Fatalf("got %+v, %v", done, err)
					}
				})
			})
			after := s.size(b, location)
			if v, err := r.Verify(b.Context(), ledger.VerifyOptions{}); err != nil || !v.Sound() {
				b.Fatalf("got %+v, %v", v, err)
			}
			fmt.Print(row(cost.cells(s.name, figure(float64(commits)), figure(least), before, figure(after), fmt.Sprintf("%.2f×", after/least),
				duration(trim.elapsed), restoreTime(b, db, time.Nanosecond), restoreTime(b, db, 0))...))
		})
	}
}

// restoreTime is that of a restore into a directory.
func restoreTime(b *testing.B, db *testenv.Database, keep time.Duration) string {
	w, err := warehouse.Open(db.URL)
	testenv.Check(b, err)
	defer w.Close()
	r := replicator.New(openFront(b, b.TempDir(), ""), w, replicator.Options{})
	return duration(inBulk(b, 1, func() {
		_, err := r.Restore(b.Context(), replicator.RestoreOptions{KeepHistory: keep, KeepKeys: keep})
		testenv.Check(b, err)
	}).elapsed)
}
