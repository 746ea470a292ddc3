package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

type originFlags struct {
	Actor         string `help:"Who asks. The default is your user name."`
	Reason        string `help:"Why."`
	CorrelationID string `name:"correlation-id" placeholder:"ID" help:"Ties this to other writes."`
}

func (f *originFlags) origin() ledger.Origin {
	origin := ledger.Origin{Actor: f.Actor, Reason: f.Reason, CorrelationID: f.CorrelationID}
	if me, err := user.Current(); err == nil && f.Actor == "" {
		origin.Actor = me.Username
	}
	return origin
}

type writeFlags struct {
	originFlags    `embed:""`
	IdempotencyKey string `placeholder:"KEY" help:"A repeat under this key prints the first result."`
	Wait           bool   `help:"Wait until SQL can see the write."`
}

// write commits op with the revision that rev names, if it names one, and prints the record.
func (f *writeFlags) write(ctx context.Context, g *globals, op ledger.Op, rev string) error {
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	if rev != "" {
		if op.Rev, err = ledger.ParseMatch(rev); err != nil {
			return usagef("--rev: %w", err)
		}
	} else if op.Op == ledger.Undo {
		if op.Rev, err = currentMatch(ctx, db, op.Key); err != nil {
			return err
		}
	}
	result, err := f.commit(ctx, db, ledger.Transaction{Ops: []ledger.Op{op}})
	if err != nil {
		return err
	}
	return printJSON(result.Records[0])
}

func (f *writeFlags) commit(ctx context.Context, db *client.Client, tx ledger.Transaction) (ledger.Result, error) {
	if tx.Origin, tx.IdempotencyKey = f.origin(), f.IdempotencyKey; !f.Wait {
		return db.Commit(ctx, tx)
	}
	result, visible, err := db.CommitAndWait(ctx, tx)
	if err == nil && !visible {
		fmt.Fprintln(os.Stderr, "daifuku: the write is durable, but not yet in the warehouse; see daifuku status")
	}
	return result, err
}

func currentMatch(ctx context.Context, db *client.Client, key ledger.Key) (ledger.Match, error) {
	record, err := db.Get(ctx, key, ledger.GetOptions{})
	if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.Current != nil {
		return refusal.Current.Match(), nil
	}
	return record.Match(), err
}

type putCommand struct {
	Key        keyArg `arg:"" help:"A key, or a collection to add under a generated id."`
	Doc        string `arg:"" default:"-" help:"A JSON object, or - for standard input."`
	Rev        string `xor:"how" placeholder:"N" help:"Update this revision; * for whichever is live."`
	Force      bool   `xor:"how" help:"Revive the key if it is deleted."`
	Replace    bool   `xor:"how" help:"Add, revive or replace it, and write nothing if the document is the same."`
	writeFlags `embed:""`
}

// maxInputBytes leaves room for white space around the largest document or transaction.
const maxInputBytes = 8 << 20

// jsonArgument returns the argument itself or, for -, standard input.
func jsonArgument(ctx context.Context, argument string) (text []byte, err error) {
	if text = []byte(argument); argument == "-" {
		stop := context.AfterFunc(ctx, func() { os.Exit(1) }) // a read of the terminal cannot be cancelled
		text, err = io.ReadAll(io.LimitReader(os.Stdin, maxInputBytes+1))
		if stop(); err == nil && len(text) > maxInputBytes {
			return nil, ledger.ErrTooLarge.Errorf("standard input is over the limit of %d bytes", maxInputBytes)
		}
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func (c *putCommand) Run(ctx context.Context, g *globals) error {
	doc, err := jsonArgument(ctx, c.Doc)
	if err != nil {
		return err
	}
	op := ledger.Op{Op: ledger.Add, Key: ledger.Key(c.Key), Force: c.Force}
	if op.Doc, err = ledger.Canonical(doc); err != nil {
		return err
	}
	if c.Rev != "" {
		op.Op = ledger.Update
	} else if c.Replace {
		op.Op = ledger.Put
	}
	return c.write(ctx, g, op, c.Rev)
}

type deleteCommand struct {
	Key        keyArg `arg:"" help:"Such as Customer/c1."`
	Rev        string `default:"*" help:"Delete only if this is the current revision; * for whichever is live."`
	Subtree    bool   `env:"-" help:"Also delete every record beneath it. If that is cut short, running it again carries on."`
	writeFlags `embed:""`
}

func (c *deleteCommand) Run(ctx context.Context, g *globals) error {
	if c.Subtree {
		return c.changeTree(ctx, g, c.Key, c.Rev != "*", (*client.Client).DeleteTree)
	}
	return c.write(ctx, g, ledger.Op{Op: ledger.Delete, Key: ledger.Key(c.Key)}, c.Rev)
}

type undoCommand struct {
	Key        keyArg `arg:"" help:"Such as Customer/c1."`
	ToRev      *int64 `placeholder:"N" help:"Bring back this revision's content instead."`
	Rev        string `placeholder:"N" help:"Undo only if the record stands at this: 2, or 2-deleted."`
	Subtree    bool   `env:"-" help:"Bring back what the latest delete --subtree of this key deleted."`
	writeFlags `embed:""`
}

func (c *undoCommand) Run(ctx context.Context, g *globals) error {
	if c.Subtree {
		return c.changeTree(ctx, g, c.Key, c.Rev != "" || c.ToRev != nil, (*client.Client).UndoTree)
	}
	return c.write(ctx, g, ledger.Op{Op: ledger.Undo, Key: ledger.Key(c.Key), ToRev: c.ToRev}, c.Rev)
}

type transactCommand struct {
	Transaction  string `arg:"" default:"-" help:"The JSON body of POST /v1/transactions, or - for standard input."`
	AcrossGroups bool   `help:"Allow keys of up to 25 entity groups, as across_groups in the body does."`
	writeFlags   `embed:""`
}

func (c *transactCommand) Run(ctx context.Context, g *globals) error {
	body, err := jsonArgument(ctx, c.Transaction)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return usagef("give the transaction as an argument, or on standard input")
	}
	tx, err := httpwire.DecodeTransaction(body)
	if err != nil {
		return err
	}
	if err := cmp.Or(
		takeFromBody("--actor", &c.Actor, tx.Actor), takeFromBody("--reason", &c.Reason, tx.Reason),
		takeFromBody("--correlation-id", &c.CorrelationID, tx.CorrelationID), takeFromBody("--idempotency-key", &c.IdempotencyKey, tx.IdempotencyKey),
	); err != nil {
		return err
	}
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	tx.AcrossGroups = tx.AcrossGroups || c.AcrossGroups
	result, err := c.commit(ctx, db, tx)
	if err != nil {
		return err
	}
	return printJSON(result)
}

// takeFromBody gives a flag the value that a transaction's body has for it.
func takeFromBody(flag string, value *string, inBody string) error {
	if *value = cmp.Or(*value, inBody); inBody != "" && inBody != *value {
		return usagef("the transaction and %s give different values", flag)
	}
	return nil
}
