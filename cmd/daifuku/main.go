// Daifuku is an append-only ledger: fast writes on Cloud Datastore or in a
// directory, delivered exactly once to PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/daifuku-ledger/daifuku/schema"
)

const defaultURL = "http://127.0.0.1:7070"

// globals are the flags that any command accepts.
type globals struct {
	Store     string `group:"Places" placeholder:"STORE" help:"A directory, or datastore://PROJECT[/DATABASE][?namespace=NS]."`
	Warehouse string `group:"Places" placeholder:"URL" help:"A PostgreSQL URL or key=value string."`
	Listen    string `group:"Places" placeholder:"HOST:PORT" help:"The address to serve on. The default is 127.0.0.1:7070 or, for serve, :$$PORT if that is set."`
	URL       string `group:"Places" default:"${url}" help:"The running server, for commands on records."`
	Token     string `group:"Places" help:"The bearer token for that server."`
	LogJSON   bool   `name:"log-json" help:"Log as JSON, an object a line."`
}

type commandLine struct {
	Globals globals `embed:""`

	Init      initCommand      `cmd:"" group:"Run" help:"Write a small schema and a program to start from."`
	Dev       devCommand       `cmd:"" group:"Run" help:"Run everything on this machine, with a private PostgreSQL cluster."`
	Serve     serveCommand     `cmd:"" group:"Run" help:"Serve the front and, with --warehouse, replicate."`
	Replicate replicateCommand `cmd:"" group:"Run" help:"Ship commits from the store to the warehouse, and run its queued work."`
	Migrate   migrateCommand   `cmd:"" group:"Run" help:"Migrate the warehouse's own tables."`
	Schema    schemaCommand    `cmd:"" group:"Run" help:"Check a schema, generate from it, apply it or infer one."`
	NewToken  tokenCommand     `cmd:"" group:"Run" name:"token" aliases:"tokens" help:"Make, list or revoke the tokens of a tokens file."`
	Status    statusCommand    `cmd:"" group:"Run" help:"Show backlog, lag, index builds and quarantined groups."`
	Trim      trimCommand      `cmd:"" group:"Run" help:"Remove old history from the front. The warehouse answers for it from then on."`
	BackedUp  backedUpCommand  `cmd:"" group:"Run" name:"backed-up" help:"Record a backup of the warehouse, up to which a trim may go."`

	Verify    verifyCommand    `cmd:"" group:"Check and recover" help:"Compare the front with the warehouse, and check every hash chain."`
	Restore   restoreCommand   `cmd:"" group:"Check and recover" help:"Rebuild a front from the warehouse, or move a ledger to another store."`
	Unshipped unshippedCommand `cmd:"" group:"Check and recover" help:"Print the commits that the store holds and the warehouse does not, one a line."`

	Audit auditCommand `cmd:"" group:"Audit" help:"Report who changed what, sign or check checkpoints, and prove a record. It needs only --warehouse."`
	Erase eraseCommand `cmd:"" group:"Audit" help:"Remove every document that a key has had, or just its personal fields, for good."`
	Hold  holdCommand  `cmd:"" group:"Audit" help:"Put a key and all beneath it under legal hold, which refuses erasures."`
	Roles rolesCommand `cmd:"" group:"Audit" help:"Make the database roles for readers, analysts, operators, approvers and replicators."`
	Grant grantCommand `cmd:"" group:"Audit" help:"Limit a database role to some keys."`

	Job           jobCommand           `cmd:"" group:"Background work" aliases:"jobs" help:"See, approve and undo the changes that were asked in SQL."`
	FollowUps     followUpsCommand     `cmd:"" group:"Background work" name:"followups" help:"See and retry follow-ups."`
	Timers        timersCommand        `cmd:"" group:"Background work" help:"See and cancel timers."`
	Subscriptions subscriptionsCommand `cmd:"" group:"Background work" help:"Make, see and steer webhooks and consumers."`
	Task          taskCommand          `cmd:"" group:"Background work" aliases:"tasks" help:"Work through a collection in parallel ranges."`

	Get      getCommand      `cmd:"" group:"Records" help:"Print a record, or several."`
	Put      putCommand      `cmd:"" group:"Records" help:"Add a record or, with --rev, update it."`
	Delete   deleteCommand   `cmd:"" group:"Records" help:"Delete a record. Its history stays."`
	Undo     undoCommand     `cmd:"" group:"Records" help:"Take back a record's last change."`
	Transact transactCommand `cmd:"" group:"Records" help:"Run several operations, all or nothing."`
	List     listCommand     `cmd:"" group:"Records" help:"Print a collection's live records, one a line."`
	Tree     treeCommand     `cmd:"" group:"Records" help:"Print the live records at and beneath a key, one a line."`
	History  historyCommand  `cmd:"" group:"Records" help:"Print a key's revisions with who wrote them and why, oldest first."`
	Find     findCommand     `cmd:"" group:"Records" help:"Print a kind's live records that match, one a line."`
	Import   importCommand   `cmd:"" group:"Records" help:"Load CSV, TSV, JSON or Excel files."`
	Adopt    adoptCommand    `cmd:"" group:"Records" help:"Copy an existing Datastore application's entities, and later their changes."`
	Export   exportCommand   `cmd:"" group:"Records" help:"Print live records as JSON Lines or CSV."`

	Completion completionCommand `cmd:"" group:"This program" help:"Print what makes a shell complete commands and flags."`
	Version    versionCommand    `cmd:"" group:"This program" help:"Print the version."`
}

// usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := run(ctx, os.Args[1:])
	if err == nil {
		return
	}
	if faults, ok := errors.AsType[schema.Errors](err); ok {
		fmt.Fprintln(os.Stderr, faults) // a line each, in the form that editors follow
	} else {
		fmt.Fprintln(os.Stderr, "daifuku:", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	if _, usage := errors.AsType[usageError](err); usage {
		os.Exit(2)
	}
	os.Exit(1)
}

func newParser(ctx context.Context, line *commandLine) (*kong.Kong, error) {
	return kong.New(line,
		kong.Name("daifuku"),
		kong.Description("An append-only ledger: fast writes, delivered exactly once to PostgreSQL."),
		kong.Vars{"url": defaultURL}, kong.DefaultEnvars(variablePrefix), kong.PostBuild(addOwnVariables),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)))
}

func run(ctx context.Context, args []string) error {
	var line commandLine
	parser, err := newParser(ctx, &line)
	if err != nil {
		return err
	}
	kongplete.Complete(parser) // it exits if a shell is asking
	command, err := parser.Parse(args)
	if err != nil {
		return usagef("%w; see daifuku --help", err)
	}
	if line.Globals.LogJSON {
		slog.SetDefault(jsonLogger(os.Stderr))
	}
	return command.Run(&line.Globals)
}
