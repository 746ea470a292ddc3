package main

import (
	"context"
	"fmt"

	"github.com/daifuku-ledger/daifuku/warehouse"
)

type (
	jobPolicy struct {
		RequireApproval bool    `env:"-" xor:"policy" help:"Make jobs wait for approval by another login."`
		Over            *uint32 `env:"-" placeholder:"ROWS" help:"Only those of more rows than this."`
		Off             bool    `env:"-" xor:"policy" help:"Let new jobs start without. Those that are waiting still need it."`
		Reason          string  `help:"Why."`
	}
	jobApprove struct {
		Job  string `arg:"" help:"Its id, or the start of that."`
		Wait bool   `help:"Wait until it has been applied."`
	}
	jobReject struct {
		Job    string `arg:"" help:"Its id, or the start of that."`
		Reason string `required:"" help:"Why."`
	}
)

func (*jobPolicy) Help() string {
	return "Only the warehouse's owner can change it, and daifuku.job_policies records each change."
}

func (c *jobPolicy) Run(ctx context.Context, g *globals) error {
	var over *int64
	switch {
	case c.Over != nil && !c.RequireApproval:
		return usagef("--over goes with --require-approval")
	case c.Over != nil:
		over = new(int64(*c.Over))
	case c.RequireApproval:
		over = new(int64(0))
	}
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) (err error) {
		if c.RequireApproval || c.Off {
			err = w.Port().SetApprovalOver(ctx, over, c.Reason)
		} else {
			over, err = w.Port().ApprovalOver(ctx)
		}
		switch {
		case lacksRights(err):
			return fmt.Errorf("%w; only the warehouse's owner can change the policy", err)
		case err != nil:
			return err
		case over == nil:
			fmt.Println("no job needs approval")
		case *over == 0:
			fmt.Println("every job needs approval")
		default:
			fmt.Printf("a job of more than %s needs approval\n", counted(*over, "row"))
		}
		return nil
	})
}

func (c *jobApprove) Run(ctx context.Context, g *globals) error {
	return decide(ctx, g, c.Job, func(w *warehouse.Warehouse, job string) error {
		if err := w.Port().ApproveJob(ctx, "", job); err != nil {
			return err
		}
		return (&jobShow{Job: job, Wait: c.Wait}).show(ctx, w)
	})
}

func (c *jobReject) Run(ctx context.Context, g *globals) error {
	return decide(ctx, g, c.Job, func(w *warehouse.Warehouse, job string) error {
		err := w.Port().RejectJob(ctx, "", job, c.Reason)
		if err == nil {
			fmt.Printf("job %s is rejected\n", job)
		}
		return err
	})
}

func decide(ctx context.Context, g *globals, prefix string, act func(w *warehouse.Warehouse, job string) error) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		job, err := findJob(ctx, w, prefix)
		if err == nil {
			err = act(w, job.ID)
		}
		if lacksRights(err) {
			return fmt.Errorf("%w; a decision takes the approver's role, and another login than the one that asked", err)
		}
		return err
	})
}
