package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// listing is one list of the page, which shows the others if it cannot be read.
type listing[T any] struct {
	Items   []T
	Problem *problem
	// Next is the address of its next page.
	Next string
}

type backgroundPage struct {
	Behind        string
	Chains        listing[exchange.Chain]
	MoreChains    bool
	Timers        listing[ledger.Timer]
	Subscriptions listing[ledger.Subscription]
	Holds         listing[exchange.Hold]
	Indexes       listing[ledger.IndexStatus]
}

func (l *listing[T]) read(v *visit, refusal error, read func() ([]T, error)) {
	err := refusal
	if err == nil {
		l.Items, err = read()
	}
	if err != nil {
		l.Problem = v.describe(err)
	}
}

func (v *visit) background() error {
	var page backgroundPage
	if v.needWarehouse() == nil {
		page.Behind = v.behind(audit.Forever)
	}
	page.Chains.read(v, v.needEveryKey(access.Read), func() ([]exchange.Chain, error) {
		chains, err := v.openChains(pageSize + 1)
		page.MoreChains = len(chains) > pageSize
		return chains[:min(len(chains), pageSize)], err
	})
	page.Timers.read(v, v.needEveryKey(access.Read), func() ([]ledger.Timer, error) {
		timers, err := v.asker.Timers(v.ctx, ledger.TimerOptions{After: ledger.Cursor(v.param("timers_after")), Limit: pageSize})
		if timers.Next != "" {
			page.Timers.Next = pageURL("background", "timers_after", string(timers.Next)) + "#timers"
		}
		return timers.Timers, err
	})
	page.Subscriptions.read(v, v.needEveryKey(access.Admin), v.subscriptions)
	page.Holds.read(v, v.needWarehouse(), func() ([]exchange.Hold, error) {
		after := v.param("holds_after")
		if canon.TextFault(after, ledger.MaxKeyBytes) != "" {
			return nil, errDamagedLink
		}
		holds, err := v.sql.LegalHolds(v.ctx, ledger.Key(after), v.who.Within(), pageSize+1)
		if len(holds) > pageSize {
			holds, page.Holds.Next = holds[:pageSize], pageURL("background", "holds_after", string(holds[pageSize-1].Key))+"#holds"
		}
		return holds, err
	})
	page.Indexes.read(v, nil, v.indexes)
	return render(v, "background", "Background", page)
}

func (v *visit) openChains(limit int) ([]exchange.Chain, error) {
	chains, err := v.queue.OpenChains(v.ctx, limit)
	for i, c := range chains {
		chains[i].Error = v.discreet(c.Error)
	}
	return chains, err
}

// subscriptions shows only a webhook's host, since the rest of its URL may be a secret.
func (v *visit) subscriptions() ([]ledger.Subscription, error) {
	all, err := v.asker.Subscriptions(v.ctx)
	for i, s := range all {
		if all[i].URL = ""; s.URL != "" {
			address, _ := url.Parse(s.URL)
			all[i].URL = cmp.Or(address, new(url.URL)).Host
		}
	}
	return all, err
}

// indexes lists those that are not ready, and then the rest of the schema's lines.
func (v *visit) indexes() ([]ledger.IndexStatus, error) {
	all, err := v.front.Indexes(v.ctx)
	if err != nil {
		return nil, err
	}
	for i, x := range all {
		reached := slices.DeleteFunc(x.Duplicates, func(d ledger.Duplicate) bool { return !v.who.Reaches(d.Key) || !v.who.Reaches(d.Of) })
		all[i].Duplicates = reached[:min(len(reached), maxConcerns)]
	}
	for _, k := range v.kinds() {
		for _, x := range k.Indexes {
			if !slices.ContainsFunc(all, func(s ledger.IndexStatus) bool { return s.Kind == k.Name && s.Line == x.String() }) {
				all = append(all, ledger.IndexStatus{Kind: k.Name, Line: x.String(), State: ledger.IndexReady})
			}
		}
	}
	return all, nil
}

type chainPage struct {
	exchange.Chain
	MayRetry bool
	Sign     signature
}

// IsOpen reports whether a step or a compensation is still to come.
func (p chainPage) IsOpen() bool { return p.Step != "" }

func (v *visit) findChain(role access.Role) (exchange.Chain, error) {
	return theOne(v, role, "chain of follow-ups", func(digits string) ([]exchange.Chain, error) { return v.queue.Chains(v.ctx, digits, 2) })
}

func (v *visit) chain() error {
	chain, err := v.findChain(access.Read)
	if err != nil {
		return err
	}
	chain.Error = v.discreet(chain.Error)
	return render(v, "chain", "Chain "+chain.ID[:8], chainPage{chain, v.who.WithinAs(access.Write) == nil, v.signature()})
}

func (v *visit) retryChain() error {
	chain, err := v.findChain(access.Write)
	if err != nil {
		return err
	}
	actor, err := v.actor()
	if err == nil {
		_, err = v.queue.RetryChains(v.ctx, cmp.Or(actor, unnamed), chain.ID, v.param("skip") != "")
	}
	if err != nil {
		return v.again(err, (*visit).chain)
	}
	return v.redirect("/console/chains/" + chain.ID)
}
