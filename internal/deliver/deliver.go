// Package deliver takes a subscription's turns, and hands their commits to a function: a consumer's own, or one that calls a webhook.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/pause"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// Interval is how soon an idle subscription is looked at again.
	Interval = 200 * time.Millisecond
	// GroupsAtOnce is also the number of failures after which a turn ends.
	GroupsAtOnce = 8
	// A turn begins no delivery after longestTurn, which bounds what a crash makes it repeat.
	longestTurn   = 3 * time.Second
	renewInterval = time.Second
	// lastReport is how long a process that is stopping takes to say what it has delivered.
	lastReport = time.Second
)

// Report reaches one subscription.
type Report func(context.Context, ledger.DeliveryReport) (ledger.DeliveryTurn, error)

// Handler delivers one commit.
type Handler = func(context.Context, ledger.FeedCommit) error

// Refusal is a handler's error that also says when to try again.
type Refusal struct {
	Problem    string
	RetryAfter time.Duration
	// Pause leaves that to an operator.
	Pause bool
}

func (r *Refusal) Error() string { return r.Problem }

// Consume takes turns until ctx ends, and outlasts any outage. It returns ctx's error, or a refusal that waiting will not mend.
func Consume(ctx context.Context, report Report, handle Handler) error {
	for {
		turn, err := report(ctx, ledger.DeliveryReport{})
		if len(turn.Commits) > 0 && err == nil {
			err = Run(ctx, turn, report, handle)
		}
		if refusal, ok := errors.AsType[*ledger.Error](err); ok && ctx.Err() == nil && (refusal.Code != ledger.ErrUnavailable || refusal.Permanent) {
			return err
		} else if err != nil || len(turn.Commits) == 0 {
			_ = pause.For(ctx, Interval)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// Run delivers a turn's commits, and reports the outcome. A handler's error is part of that, and not Run's.
func Run(ctx context.Context, turn ledger.DeliveryTurn, report Report, handle Handler) error {
	r := &run{DeliveryTurn: turn, report: report, handle: handle, began: time.Now(), firstFailed: len(turn.Commits)}
	holding, release := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { r.renew(holding, release) })
	var groups errgroup.Group
	groups.SetLimit(GroupsAtOnce)
	for _, line := range linesOf(turn.Commits) {
		groups.Go(func() error { return r.deliver(holding, line) })
	}
	err := groups.Wait()
	release()
	renewing.Wait()
	if ctx.Err() != nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastReport)
		defer cancel()
	}
	_, unreported := report(ctx, ledger.DeliveryReport{Lease: turn.Lease, Outcome: &r.outcome})
	return errors.Join(unreported, err)
}

// linesOf returns the places of each group's commits, the group with the earliest first.
func linesOf(commits []ledger.FeedCommit) (lines [][]int) {
	for i, c := range commits {
		if n := slices.IndexFunc(lines, func(line []int) bool { return commits[line[0]].Group == c.Group }); n >= 0 {
			lines[n] = append(lines[n], i)
		} else {
			lines = append(lines, []int{i})
		}
	}
	return lines
}

type run struct {
	ledger.DeliveryTurn
	report Report
	handle Handler
	began  time.Time

	mu                    sync.Mutex
	outcome               ledger.DeliveryOutcome
	failures, firstFailed int
}

func (r *run) renew(ctx context.Context, lost func()) {
	for pause.For(ctx, renewInterval) == nil {
		if turn, err := r.report(ctx, ledger.DeliveryReport{Lease: r.Lease}); err == nil && turn.Lease != r.Lease {
			lost()
		}
	}
}

// deliver stops at a group's first failure, which keeps its order.
func (r *run) deliver(ctx context.Context, line []int) error {
	for _, i := range line {
		if !r.goesOn() {
			return nil
		}
		c := r.Commits[i]
		now, err := r.report(ctx, ledger.DeliveryReport{Lease: r.Lease, Next: c.Cursor})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the turn is over, which is no failure
		} else if err != nil || now.Lease != r.Lease {
			return err
		}
		for n := range c.Changes {
			if x := &c.Changes[n]; x.Doc != nil && slices.Contains(now.Erased, x.Key) {
				x.Doc, x.Erased = nil, true
			} else {
				x.Doc = digest.Without(x.Doc, now.Redacted[x.Key])
			}
		}
		if !r.note(ctx, i, r.handle(ctx, c)) {
			break
		}
	}
	return nil
}

func (r *run) goesOn() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Since(r.began) < longestTurn && r.failures < GroupsAtOnce && r.outcome.RetryAfterSeconds == 0 && !r.outcome.Pause
}

// note does not hold against a receiver what was cut short here.
func (r *run) note(ctx context.Context, i int, err error) (delivered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := &r.outcome
	if err == nil {
		o.Delivered = append(o.Delivered, r.Commits[i].Cursor)
	}
	if err == nil || ctx.Err() != nil {
		return err == nil
	}
	if r.failures++; i < r.firstFailed {
		r.firstFailed, o.Failed, o.Error = i, r.Commits[i].Cursor, fmt.Sprintf("%.500s", strings.ToValidUTF8(err.Error(), "?"))
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		o.RetryAfterSeconds, o.Pause = max(o.RetryAfterSeconds, refusal.RetryAfter.Seconds()), o.Pause || refusal.Pause
	}
	return false
}
