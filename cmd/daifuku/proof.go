package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type (
	auditProve struct {
		Key        keyArg `arg:"" help:"Such as Customer/c1/Invoice/7."`
		Checkpoint string `required:"" placeholder:"FILE" help:"A file that audit checkpoint printed."`
	}
	auditCheck struct {
		Proof       string `arg:"" help:"A file that audit prove printed."`
		PublicKey   string `required:"" placeholder:"FILE" help:"The public key of whoever signed its checkpoint."`
		Checkpoint  string `placeholder:"FILE" help:"Insist on this checkpoint. Its last line is enough."`
		formatFlags `embed:""`
	}
)

func (*auditProve) Help() string {
	return "It has no other record's documents. It does show each commit of the record's group: its keys, time, actor and reason."
}

func (c *auditProve) Run(ctx context.Context, g *globals) error {
	if err := ledger.Key(c.Key).Validate(); err != nil {
		return err
	}
	file, err := os.Open(c.Checkpoint)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		out := bufio.NewWriter(os.Stdout)
		proved, err := audit.WriteProof(ctx, out, ledger.Key(c.Key), c.Checkpoint, file, w.Port().History)
		if err != nil {
			return err
		}
		describeProof(os.Stderr, proved)
		return out.Flush()
	})
}

func (c *auditCheck) Run() error {
	key, err := audit.ReadPublicKey(c.PublicKey)
	if err != nil {
		return err
	}
	file, err := os.Open(c.Proof)
	if err != nil {
		return err
	}
	defer file.Close()
	proved, err := audit.CheckProof(c.Proof, file, key)
	if err == nil && c.Checkpoint != "" {
		err = c.checkPublished(proved)
	}
	if err != nil {
		return err
	}
	summary, seal := os.Stderr, proved.Checkpoint
	report := audit.Report{Title: "The proved life of " + string(proved.Key), LedgerID: seal.LedgerID, MadeAt: seal.MadeAt, CompleteThrough: seal.CompleteThrough}
	if err := c.write(report, proved.Rows); err != nil {
		return err
	} else if c.Format == "table" {
		summary = os.Stdout
	}
	describeProof(summary, proved)
	return nil
}

func (c *auditCheck) checkPublished(proved *audit.Proved) error {
	file, err := os.Open(c.Checkpoint)
	if err != nil {
		return err
	}
	defer file.Close()
	published, err := audit.ReadSeal(c.Checkpoint, file)
	if err == nil && !proved.IsUnder(published) {
		err = fmt.Errorf("%s is by another checkpoint than %s: one of %s", c.Proof, c.Checkpoint, proved.Checkpoint.MadeAt.UTC().Format(time.RFC3339))
	}
	return err
}

func describeProof(out io.Writer, p *audit.Proved) {
	fmt.Fprintf(out, "proved: %s had %s, and no other, at the checkpoint of %s\n",
		terminal.Printable(string(p.Key)), counted(p.Revisions, "revision"), p.Checkpoint.MadeAt.UTC().Format(time.RFC3339))
	if p.Erased > 0 {
		fmt.Fprintf(out, "not shown: the content of %s, after an erasure that the checkpoint covers\n", counted(p.Erased, "revision"))
	}
	if p.Withheld != nil {
		fmt.Fprintf(out, "not shown: %s. The checkpoint covers no erasure of that, so ask for a later one if it matters\n", terminal.Printable(strings.Join(p.Withheld, ", ")))
	}
}
