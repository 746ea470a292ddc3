package audit

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
)

var signingKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func customer(n int) ledger.Key { return ledger.Key(fmt.Sprintf("Customer/%07d", n)) }

// chainOf gives a group's root some revisions.
func chainOf(group ledger.Key, revisions int) (chain []*ledger.Commit) {
	var prev ledger.Hash
	for rev := range int64(revisions) {
		doc := fmt.Appendf(nil, `{"email":"someone@shop.example","name":"Tea house","status":"open","total":%d.50}`, rev)
		c := &ledger.Commit{
			Group: group, No: rev + 1, Prev: prev, Time: time.Unix(1e9+rev, 0).UTC(), Origin: ledger.Origin{Actor: "billing", Reason: "monthly run"},
			Changes: []ledger.Change{{Op: ledger.Update, Key: group, Rev: rev, Doc: doc, Digest: digest.Of(ledger.Salt{}, doc)}},
		}
		c.Hash = c.Sum(ledger.ID{})
		chain, prev = append(chain, c), c.Hash
	}
	return chain
}

// proveAmong proves one of so many groups, and checks the proof.
func proveAmong(tb testing.TB, groups, place, revisions int) (proof []byte) {
	chain := chainOf(customer(place), revisions)
	var signed, out bytes.Buffer
	_, _, err := WriteCheckpoint(&signed, signingKey, func(begin func(Header) error, visit func(Head) error) error {
		err := begin(Header{})
		for i := 0; i < groups && err == nil; i++ {
			err = visit(Head{customer(i), int64(revisions), chain[revisions-1].Hash})
		}
		return err
	})
	testenv.Check(tb, err)
	_, err = WriteProof(tb.Context(), &out, customer(place), "signed", &signed, func(context.Context, ledger.ID, []exchange.CommitRange) iter.Seq2[[]*ledger.Commit, error] {
		return func(yield func([]*ledger.Commit, error) bool) { yield(chain, nil) }
	})
	testenv.Check(tb, err)
	proved, err := CheckProof("proof", bytes.NewReader(out.Bytes()), ed25519.PublicKey(signingKey[ed25519.SeedSize:]))
	if err != nil || proved.Revisions != int64(revisions) {
		tb.Fatalf("group %d of %d: got %+v, %v", place, groups, proved, err)
	}
	return out.Bytes()
}

func TestEveryPlaceInTheTreeCanBeProved(t *testing.T) {
	for _, groups := range []int{1, 2, 3, 4, 5, 7, 8, 9, 21, 33} {
		for place := range groups {
			proveAmong(t, groups, place, 2)
		}
	}
}

func BenchmarkProofAmongAMillionGroups(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(len(proveAmong(b, 1_000_000, 333_333, 10))), "bytes/proof")
	}
}
