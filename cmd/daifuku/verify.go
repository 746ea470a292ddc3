package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/replicator"
)

type verifyCommand struct {
	Repair bool `help:"Ship again what is missing, rebuild derived rows, and release groups that have not forked."`
	JSON   bool `name:"json" help:"Print one JSON object."`
}

func (*verifyCommand) Help() string {
	return "Give --store and --warehouse, or else it asks the server at --url, which is the way while a server has a directory store open."
}

const (
	repairIt  = "run daifuku verify --repair"
	restoreIt = "stop the servers, and run daifuku restore"
)

var remedies = map[ledger.FaultKind]string{
	ledger.FaultMissing:     repairIt,
	ledger.FaultUnerased:    repairIt,
	ledger.FaultIndex:       repairIt,
	ledger.FaultDerived:     repairIt,
	ledger.FaultQuarantined: "mend the cause, and " + repairIt,
	ledger.FaultWarehouse:   "rows of history were edited or removed; --repair puts back removed ones, and edited ones are left as evidence",
	ledger.FaultFront:       restoreIt,
	ledger.FaultFuture:      "a date is part of its commit's hash, so it stands until it has passed; see that every server's clock is right",
	ledger.FaultLost:        "bring back a later backup of the warehouse; to go on without those commits, " + restoreIt + " --accept-loss --set-aside FILE",
	ledger.FaultBehind:      restoreIt,
	ledger.FaultFork:        "see the front's branch with daifuku unshipped; to keep the warehouse's, " + restoreIt + " --set-aside FILE",
}

func (c *verifyCommand) Run(ctx context.Context, g *globals) error {
	if g.Store != "" {
		return g.withReplicator(ctx, front.Options{MustExist: true, LeaveAsIs: !c.Repair}, replicator.Options{}, func(_ *front.Front, r *replicator.Replicator) error {
			return c.report(ctx, r.Verify)
		})
	}
	db, err := g.connect(briefly)
	if err != nil {
		return err
	}
	return c.report(ctx, db.Verify)
}

// report prints each fault as it is found, and keeps none.
func (c *verifyCommand) report(ctx context.Context, verify func(context.Context, ledger.VerifyOptions) (ledger.Verification, error)) error {
	var bar stageBar
	left := map[ledger.FaultKind]bool{}
	separator := ""
	if c.JSON {
		fmt.Print(`{"faults":[`)
	}
	result, err := verify(ctx, ledger.VerifyOptions{Repair: c.Repair, Progress: bar.show, Found: func(fault ledger.Fault) {
		if bar.clear(); !fault.Repaired {
			left[fault.Kind] = true
		}
		switch {
		case c.JSON:
			text, _ := json.Marshal(fault, jsontext.AllowInvalidUTF8(true)) // none of its fields can fail
			fmt.Printf("%s\n%s", separator, text)
			separator = ","
		case fault.Repaired:
			fmt.Println("repaired", terminal.Printable(fault.String()))
		default:
			fmt.Println(terminal.Printable(fault.String()))
		}
	}})
	if bar.clear(); c.JSON {
		finishJSON(result, err)
	} else if err == nil {
		printVerification(result, c.Repair, slices.Sorted(maps.Keys(left)))
	}
	if err != nil {
		return fmt.Errorf("the check could not finish: %w", err)
	} else if !result.Sound() {
		return fmt.Errorf("faults that stand: %d", result.Found-result.Repaired)
	}
	return nil
}

// finishJSON closes the object that report began, also after an error.
func finishJSON(result ledger.Verification, err error) {
	end := struct {
		OK bool `json:"ok"`
		ledger.Verification
		Error string `json:"error,omitzero"`
	}{OK: err == nil && result.Sound(), Verification: result}
	if err != nil {
		end.Error = err.Error()
	}
	text, _ := json.Marshal(end, jsontext.AllowInvalidUTF8(true))
	fmt.Printf("],%s\n", text[1:])
}

func printVerification(v ledger.Verification, repaired bool, left []ledger.FaultKind) {
	fmt.Printf("checked %s in %s, and %s: ", counted(v.Commits, "commit"), counted(v.Groups, "group"), counted(v.TypedRecords, "typed record"))
	switch {
	case v.Found == 0:
		fmt.Println("no faults")
	case repaired:
		fmt.Printf("%s, %d repaired\n", counted(v.Found, "fault"), v.Repaired)
	default:
		fmt.Println(counted(v.Found, "fault"))
	}
	if v.IndexEntries > 0 {
		fmt.Printf("index entries checked: %d\n", v.IndexEntries)
	}
	if v.InFlight > 0 {
		fmt.Printf("still in the outbox, on the way to the warehouse: %s\n", counted(v.InFlight, "commit"))
	}
	if len(v.Backfilling) > 0 {
		fmt.Printf("not checked, since they are being backfilled: the typed tables of %s\n", strings.Join(v.Backfilling, ", "))
	}
	for _, kind := range left {
		if remedy := remedies[kind]; !repaired || !strings.HasSuffix(remedy, repairIt) {
			fmt.Printf("for %s: %s\n", kind, remedy)
		}
	}
}
