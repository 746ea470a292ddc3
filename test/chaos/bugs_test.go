//go:build linux

package chaos

import (
	"slices"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// bug is a mistake planted in one build, a round in which it should show, and what that round must find.
type bug struct {
	name  string
	edits []edit
	play  func(*round)
	plan  plan
	shows finding
}

var noFence = []edit{
	{"front/internal/write/anchors.go", "}.Expecting(s.rootEntity))", "})"},
	{"front/internal/write/anchors.go", "}.Expecting(s.headEntity))", "})"},
}

var bugs = []bug{
	{"acknowledge before commit", []edit{
		{"front/internal/write/writer.go", "err = w.write(b, meta)", `for _, m := range b.members {
			if m.writes {
				select { case m.request.done <- m.answer: default: }
			}
		}
		err = w.write(b, meta)`},
		{"front/internal/write/writer.go", "r.done <- a", "select { case r.done <- a: default: }"},
	}, (*round).play, plan{onDisk, 5000, 6, []fault{killed("server", servers)}}, lost},

	{"skip the cursor", []edit{
		{"warehouse/internal/cursor/cursor.go", "case c.Quarantined() || commit.No > c.No+1:", `case commit.No > 0:
			return true, nil
		case c.Quarantined() || commit.No > c.No+1:`},
		{"warehouse/internal/cursor/cursor.go", "if commit.No <= c.No {", "if commit.No <= 0 {"},
	}, (*round).play, plan{onDisk, 5000, 6, []fault{killed("server", servers), broken(warehouse, testenv.RepliesLost)}}, lost},

	{"write a commit on no condition", append([]edit{
		{"front/internal/entity/commit.go", "stored.endWith(body), Insert: true}", "stored.endWith(body)}"},
	}, noFence...), (*round).play, plan{onEmulator, 500, 1, []fault{frozen("server", servers)}}, lost},
	{"write a trimmed commit's number again", noFence, (*round).play, plan{onEmulator, 100, 2, []fault{idleAcrossATrim}}, duplicated},
	{"trim what no backup holds", []edit{
		{"replicator/internal/trim/safety.go", "return safety{began, true}, err", "return safety{now, true}, err"},
	}, (*round).play, plan{onDisk, 5000, 4, []fault{warehouseRolledBack}}, lost},

	{"take its own commit for a rival's", []edit{
		{"front/internal/write/send.go", "holder.ID == first.ID", "holder.ID == first.ID && false"},
	}, (*round).play, plan{onEmulator, 500, 12, []fault{broken(store, testenv.RepliesLost)}}, duplicated},

	{"answer a strong read from the cache", []edit{
		{"front/internal/read/get.go", "options.MaxAge > 0 && meta.State", "meta.State"},
		{"front/internal/read/get.go", "now.Add(-options.MaxAge)", "now.Add(-time.Second)"},
	}, (*round).play, plan{onEmulator, 500, 1, []fault{frozen("server", servers)}}, notLinearizable},

	{"write typed rows in two transactions", []edit{
		{"warehouse/internal/tables/project.go", "if err := project(ctx, kind, slices.Compact(changed[kind])); err != nil {", `_ = p.project(ctx, kind, changed[kind][:1])
		_, _ = p.tx.ExecContext(ctx, "COMMIT; BEGIN")
		if err := p.project(ctx, kind, slices.Compact(changed[kind])); err != nil {`},
	}, (*round).play, plan{onDisk, 5000, 1, []fault{frozen("server", servers)}}, torn},

	{"trust the clock", []edit{
		{"front/internal/server/clock.go", "return view.Now, nil", "return c.own(), nil"},
		{"internal/core/rules/apply.go", "max(stamp.Now.UnixMicro(), state.Head(p.group).Time.UnixMicro()+1)", "stamp.Now.UnixMicro()"},
	}, (*round).play, plan{onDisk, 3000, 3, []fault{clockMoved}}, timeBackwards},

	{"date commits by a clock that is known to be ahead", []edit{
		{"front/internal/server/clock.go", "return view.Now, nil", "return c.own(), nil"},
	}, (*round).play, plan{onDisk, 3000, 1, []fault{clockLeapt}}, verifyFailed},

	{"call an erasure done without purging the store's files", []edit{
		{"front/internal/erase/erase.go", "err != nil || er.Files == nil {", "err != nil || er.Files != nil || er.Files == nil {"},
	}, (*round).play, plan{onDisk, 3000, 1, []fault{erasureAbandoned}}, unerased},

	{"drop a record's entry when its value changes", []edit{
		{"front/internal/index/batch.go", "if !m.from.has(entry) || m.index.State", "if m.from.entries == nil || m.index.State"},
	}, (*round).play, plan{onDisk, 3000, 2, []fault{frozen("server", servers)}}, wrongAnswer},

	{"take a unique value without insisting that it is free", []edit{
		{"front/internal/index/batch.go", "append(mutations, m.Expecting(nil))", "append(mutations, m)"},
	}, (*round).play, plan{onEmulator, 500, 2, []fault{frozen("server", servers)}}, duplicated},

	{"ships half", []edit{
		{"warehouse/internal/load/accept.go", `if c.TransactionID() == "" {`, `if c.No > 0 {`},
	}, (*round).play, plan{onDisk, 5000, 3, []fault{tablesLocked, killed("server", servers)}}, torn},

	{"skips the checked group", []edit{
		{"front/internal/write/anchors.go", "store.Unchanged(entity.CommitKey(l.group, s.confirmed+1), nil), store.Unchanged(entity.HeadKey(l.group), s.headEntity)", "[]store.Mutation{}..."},
	}, (*round).play, plan{onEmulator, 2500, 1, []fault{frozen("server", servers)}}, notLinearizable},

	{"ignore the receipt", []edit{
		{"replicator/internal/ship/receipt.go", "case !holdings.HasReceipt:", "case !holdings.HasReceipt && false:"},
	}, (*round).play, plan{onDisk, 5000, 2, []fault{warehouseRolledBack}}, lost},

	{"give each attempt at a follow-up its own idempotency key", []edit{
		{"front/internal/write/work.go", "plan, err := rules.PrepareWork(work)", `work.Extra["move"], work.IdempotencyKey = work.IdempotencyKey, ledger.NewID().String()
		plan, err := rules.PrepareWork(work)`},
		{"warehouse/internal/queue/followups.go", "outcomes[c.IdempotencyKey()] = c", `outcomes[c.Extra["move"]] = c`},
	}, (*round).playTransfers, plan{onEmulator, 300, 2, []fault{leasesEnded}}, duplicated},

	{"take the end of a lease for a timer's due time", []edit{
		{"warehouse/internal/queue/queue.go", "`greatest(run_at, due_at)`", "`run_at`"},
		{"front/internal/write/work.go", "if due.IsZero() {", "if due.Year() > 0 {"},
	}, (*round).playHolds, plan{onDisk, 500, 1, []fault{frozen("server", servers)}}, early},

	{"go on with a group after its webhook has refused a commit", []edit{
		{"internal/deliver/deliver.go", "if !r.note(ctx, i, r.handle(ctx, c)) {", "if !r.note(ctx, i, r.handle(ctx, c)) && i < 0 {"},
	}, (*round).playHolds, plan{onDisk, 2000, 1, []fault{frozen("server", servers)}}, outOfOrder},

	{"delete a record without asking what refers to it", []edit{
		{"front/internal/index/referrers.go", "range k.Scan(ctx, entries) {", "range k.Scan(ctx, entity.Duplicates(0)) {"},
	}, (*round).playInvoices, plan{onDisk, 1000, 1, []fault{frozen("server", servers)}}, ruleBroken},

	{"erase a key that is under hold", []edit{
		{"internal/core/rules/holds.go", "if e == nil || e.PastHolds {", "if e == nil || e.Path != \"\" {"},
	}, (*round).playInvoices, plan{onDisk, 5000, 1, []fault{frozen("server", servers)}}, ruleBroken},

	{"apply a SQL change to whichever revision is live", []edit{
		{"warehouse/internal/queue/jobs.go", "op.Rev = ledger.Rev(*rev)", "op.Rev = ledger.AnyLive()"},
	}, (*round).playPriceChange, plan{onDisk, 5000, 1, []fault{frozen("server", servers)}}, lost},
}

func TestPlantedBugsStillFitTheCode(t *testing.T) {
	for _, b := range bugs {
		if _, err := edited(slices.Concat(b.edits, forChaos)); err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
	}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	if !*long {
		t.Skip("make chaos-bugs runs this")
	}
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			r := newRound(t, build(t, b.edits...), b.plan, *seed)
			b.play(r)
			t.Logf("%d commits and %d faults found:\n%s", r.work[commits], r.struck.total(), r.findings)
			if r.findings.counts[b.shows] == 0 {
				t.Errorf("nothing was found to be %s", b.shows)
			}
		})
	}
}
