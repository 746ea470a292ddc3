package trim

import (
	"cmp"
	"context"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// longestLook is how soon a process notices that a trim is due, or that the one at work has died.
const longestLook = 10 * time.Second

// interval is a tenth of the shorter keep, and at most a day, since each trim reads every group's floor.
func (t *Trimmer) interval() time.Duration {
	shorter := min(cmp.Or(t.KeepHistory, t.KeepKeys), cmp.Or(t.KeepKeys, t.KeepHistory))
	return min(max(shorter/10, time.Second), 24*time.Hour)
}

// Keep trims by KeepHistory and KeepKeys, in turn with other processes, until ctx ends. It returns at once if neither is set.
func (t *Trimmer) Keep(ctx context.Context) {
	if t.KeepHistory <= 0 && t.KeepKeys <= 0 {
		return
	}
	outage := t.NewOutage(ledger.WarnTrim, "the front is not being trimmed", "the front is being trimmed again")
	defer outage.Forget()
	var warnedAt time.Time
	for wait := time.Second; pause.For(ctx, wait) == nil; wait = min(t.interval(), longestLook) {
		x, err := t.prepare(ctx, ledger.TrimOptions{})
		if err == nil && t.KeepHistory > 0 {
			if x.options.Before = x.now.Add(-t.KeepHistory); x.options.Before.After(x.safe.through) && time.Since(warnedAt) > time.Hour {
				t.Log.Warn("the front keeps more history than it was asked to; record a backup with daifuku backed-up", "because", x.safe.String())
				warnedAt = time.Now()
			}
		}
		if err == nil {
			err = x.run(ctx, t.interval())
		}
		if err == nil && x.done.Commits+x.done.Keys > 0 {
			t.Log.Info("trimmed the front", "commits", x.done.Commits, "keys", x.done.Keys)
		}
		if ctx.Err() == nil {
			outage.Note(err)
		}
	}
}
