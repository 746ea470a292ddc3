package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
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
	auditKeygen struct {
		File string `arg:"" help:"Where the private key goes. The public key goes to FILE.pub."`
	}
	auditCheckpoint struct {
		Key string `required:"" placeholder:"FILE" help:"The private key."`
	}
	auditVerify struct {
		Checkpoint string `arg:"" help:"A file that audit checkpoint printed."`
		PublicKey  string `required:"" placeholder:"FILE" help:"The public key of whoever signed it."`
		JSON       bool   `name:"json" help:"Print each fault, and then the result, as a line of JSON."`
	}
)

func (c *auditKeygen) Run() error {
	if err := audit.WriteKeys(c.File, c.File+".pub"); err != nil {
		return err
	}
	fmt.Printf("wrote %s, to keep from the database's administrators, and %[1]s.pub, to give to auditors\n", c.File)
	return nil
}

func (*auditCheckpoint) Help() string {
	return "It prints the checkpoint. Keep that where the database's administrators cannot replace it. Its last line names no group, and can be published."
}

func (c *auditCheckpoint) Run(ctx context.Context, g *globals) error {
	key, err := audit.ReadPrivateKey(c.Key)
	if err != nil {
		return err
	}
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		groups, commits, err := writeCheckpoint(ctx, os.Stdout, key, w)
		if err == nil {
			fmt.Fprintf(os.Stderr, "signed %s in %s\n", counted(commits, "commit"), counted(groups, "group"))
		}
		return err
	})
}

func writeCheckpoint(ctx context.Context, to io.Writer, key ed25519.PrivateKey, w *warehouse.Warehouse) (groups, commits int64, err error) {
	out := bufio.NewWriter(to)
	groups, commits, err = audit.WriteCheckpoint(out, key, func(begin func(audit.Header) error, visit func(audit.Head) error) error {
		return w.Port().Heads(ctx, begin, visit)
	})
	if err != nil {
		return 0, 0, err
	}
	return groups, commits, out.Flush()
}

func (c *auditVerify) Run(ctx context.Context, g *globals) error {
	key, err := audit.ReadPublicKey(c.PublicKey)
	if err != nil {
		return err
	}
	file, err := os.Open(c.Checkpoint)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		var bar stageBar
		check := audit.Check{Warehouse: w.Port(), Key: key, Progress: bar.show, Found: func(fault ledger.Fault) {
			if bar.clear(); c.JSON {
				_ = printJSON(fault) // the exit status tells of it all the same
			} else {
				fmt.Println(terminal.Printable(fault.String()))
			}
		}}
		verdict, err := check.Run(ctx, c.Checkpoint, file)
		switch bar.clear(); {
		case err != nil:
			return err
		case c.JSON:
			err = printJSON(verdict)
		case verdict.Faults == 0:
			printVerdict(verdict)
		}
		if verdict.Faults > 0 {
			return fmt.Errorf("the warehouse does not match the checkpoint: %s", counted(verdict.Faults, "fault"))
		}
		return err
	})
}

func printVerdict(v audit.Verdict) {
	fmt.Printf("the %s signed at %s are as they were\n", counted(v.Signed, "commit"), v.Checkpoint.MadeAt.Format(time.RFC3339))
	if v.Unproved > 0 {
		fmt.Printf("but personal fields have been erased from %s of format 1, and nothing proves the values that are left there\n", counted(v.Unproved, "revision"))
	}
	fmt.Printf("%s since, which erase %s, form sound chains that this checkpoint cannot vouch for\n", counted(v.Later, "commit"), counted(v.LaterErasures, "key"))
	if v.LaterFields != nil {
		fmt.Printf("they also erase these fields from some records: %s\n", terminal.Printable(strings.Join(v.LaterFields, ", ")))
	}
}
