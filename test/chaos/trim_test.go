//go:build linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"cloud.google.com/go/datastore"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// trim has a server remove what it can of the commits before a time. Where the warehouse may be rolled back it is not
// forced, and goes by recorded backups: one is recorded only while no older copy is waiting to come back.
func (c *cluster) trim(ctx context.Context, rng *rand.Rand, before time.Time) (ledger.Trimmed, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*clientPatience)
	defer cancel()
	db := c.servers[rng.IntN(len(c.servers))].direct
	if c.rollsBack && oneBackup.TryLock() {
		began := time.Now()
		oneBackup.Unlock()
		_ = db.RecordBackup(ctx, began, "") // or else the trim is refused
	}
	return db.Trim(ctx, ledger.TrimOptions{Before: before, Force: !c.rollsBack})
}

// keepTrimming trims all the time, and between trims asks for revisions that it knows.
func (r *round) keepTrimming(ctx context.Context, rng *rand.Rand) tally[string] {
	work := tally[string]{}
	for pause.For(ctx, 500*time.Millisecond) == nil {
		done, err := r.trim(ctx, rng, time.Now().Add(-time.Duration(rng.IntN(3))*time.Second))
		if work[trimmedCommits] += int(done.Commits); strings.Contains(fmt.Sprint(err), "provably") {
			r.findings.add(verifyFailed, "a trim: %v", err)
		}
		for range 10 {
			if r.checkThePast(ctx, rng) {
				work[pastReads]++
			}
		}
	}
	return work
}

func (c *cluster) checkThePast(ctx context.Context, rng *rand.Rand) (checked bool) {
	var written *ledger.Record
	c.sideMu.Lock()
	if n := len(c.sideWrites); n > 0 {
		written = c.sideWrites[rng.IntN(n)].Records[0]
	}
	c.sideMu.Unlock()
	if written == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	got, err := c.servers[rng.IntN(len(c.servers))].direct.Get(ctx, written.Key, ledger.GetOptions{Rev: &written.Rev})
	if errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrErased) {
		return false
	} else if err != nil || !bytes.Equal(got.Doc, written.Doc) || got.Commit != written.Commit {
		c.findings.add(wrongAnswer, "revision %d of %s is now from commit %d, and was from %d: %v", written.Rev, written.Key, got.Commit, written.Commit, err)
	}
	return true
}

// idleAcrossATrim has one server write a group, and write it again once another server's commit there has been trimmed.
var idleAcrossATrim = fault{"server idle across a trim", func(ctx context.Context, c *cluster, rng *rand.Rand) error {
	group, first := sideGroup(rng), rng.IntN(len(c.servers))
	idle, other := c.servers[first], c.servers[(first+1)%len(c.servers)]
	write := func(n *node, step int) (ledger.Result, error) {
		op := ledger.Op{Op: ledger.Put, Key: group, Doc: fmt.Appendf(nil, `{"points":[%d]}`, step)}
		if rng.IntN(2) == 0 { // which writes the other anchor
			op.Key, op.Doc = group.Child("Member", "idle"), fmt.Appendf(nil, `{"rank":%d}`, step)
		}
		return c.writeThrough(ctx, func() *node { return n }, op)
	}
	if _, err := write(idle, 0); err != nil {
		return err
	}
	theirs, err := write(other, 1)
	if err != nil {
		return err
	}
	place := datastore.NameKey("DaifukuCommit", fmt.Sprintf("d:%016x", theirs.Commit), datastore.NameKey("DaifukuHead", "d:"+string(group), nil))
	if !within(ctx, patience, func() bool {
		_, _ = c.trim(ctx, rng, time.Now())
		return errors.Is(c.cloud.Get(ctx, place, new(datastore.PropertyList)), datastore.ErrNoSuchEntity)
	}) {
		return errMissed
	}
	ours, err := write(idle, 2)
	if err == nil && ours.Commit <= theirs.Commit {
		c.findings.add(duplicated, "two writes were acknowledged as commit %d of %s", ours.Commit, group)
	}
	return err
}}
