package httpapi

import (
	"context"
	"net/http"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// TimerList is a [Warehouse] that can also list timers. A *replicator.Replicator is one.
type TimerList interface {
	Timers(ctx context.Context, options ledger.TimerOptions) (ledger.TimerPage, error)
}

func (c *call) listTimers() error {
	if refusal := c.who.Refusal(c.query.under, false); refusal != nil {
		return refusal
	}
	list, able := c.options.Warehouse.(TimerList)
	if !able {
		return errNoWarehouse("the list of timers")
	}
	return budgetedRead(c, c.searches, "timers", func(ctx context.Context) (ledger.TimerPage, error) {
		return list.Timers(ctx, ledger.TimerOptions{Under: c.query.under, After: c.query.list.After, Limit: c.query.list.Limit})
	})
}

func (c *call) cancelTimer() error {
	var asked ledger.Transaction
	if err := c.readOrigin(&asked); err != nil {
		return err
	} else if c.query.commit == 0 {
		return ledger.ErrInvalid.Errorf("give ?commit=N: the commit of the transaction that set the timer")
	}
	standing, err := c.front.Port().CancelTimer(c.r.Context(), exchange.CommitRef{Group: c.key, No: c.query.commit}, asked.Origin, func(group ledger.Key) error {
		if c.who.Refusal(group, true) != nil {
			return ledger.ErrForbidden.Errorf("the chain has a step in a group that this token may not write")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, "followups", standing)
}
