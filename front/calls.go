package front

import (
	"context"
	"fmt"

	"github.com/daifuku-ledger/daifuku/front/internal/outbox"
	"github.com/daifuku-ledger/daifuku/front/internal/write"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/process/fan"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Commit runs a transaction. A nil error means that it is durable.
// [ledger.ErrOutcomeUnknown] means that time ran out while it was being sent: it
// may have been applied, or may yet be. Any other error means that it wrote nothing.
//
// When too many writes are waiting, Commit returns [ledger.ErrUnavailable] at
// once; try again shortly.
func (f *Front) Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	result, err := f.port.Commit(ctx, tx)
	if err == nil && result.FollowUps != nil {
		if f.port.WatchFollowUps(result); f.port.FollowUpsWait() {
			result.FollowUps.Warning = outbox.NoReplicator
		}
	}
	return result, err
}

// CommitBatch runs independent transactions at the same time, in no order, and returns what Commit returned for each.
func (f *Front) CommitBatch(ctx context.Context, transactions []ledger.Transaction) []ledger.Outcome {
	outcomes := make([]ledger.Outcome, len(transactions))
	fan.Out(len(transactions), write.BatchWidth, func(i int) { outcomes[i].Result, outcomes[i].Err = f.Commit(ctx, transactions[i]) })
	return outcomes
}

// AwaitFollowUps waits until the follow-ups of a transaction have ended or are stuck, whichever process
// runs them. It returns where they stand, also when ctx ends first, and the last commit that they made.
// It does not wait for a timer that is due after ctx's deadline, so check the state.
func (f *Front) AwaitFollowUps(ctx context.Context, result ledger.Result) (standing ledger.FollowUps, last ledger.Result, _ error) {
	standing, last, err := f.port.AwaitFollowUps(ctx, result)
	if err != nil && f.port.FollowUpsWait() {
		standing.Warning, err = outbox.NoReplicator, fmt.Errorf("%w: %s", err, outbox.NoReplicator)
	}
	return standing, last, err
}

// CancelTimer ends the chain that a commit began at its next timer, which then never runs. It returns [ledger.ErrGuardFailed] if every
// timer has run. It is safe to repeat, and does not need the warehouse. The state is pending until the steps before the timer have run.
func (f *Front) CancelTimer(ctx context.Context, group ledger.Key, commit int64, origin ledger.Origin) (ledger.FollowUps, error) {
	return f.port.CancelTimer(ctx, exchange.CommitRef{Group: group, No: commit}, origin, func(ledger.Key) error { return nil })
}

// Erase removes every document that a key has had from the store and from caches, for good. It is recorded
// as a commit, from which the warehouse learns to do the same. A subtree may take several commits.
// With options.Personal it removes only the fields that the schema marks so. Under a legal hold it returns [ledger.ErrHeld].
//
// It takes as long as ctx allows, and on Datastore at least six seconds, in which other servers
// drop their caches. After an error part may be erased; calling it again carries on.
func (f *Front) Erase(ctx context.Context, key ledger.Key, options ledger.EraseOptions) (ledger.Erased, error) {
	return f.port.Erase(ctx, key, options)
}

// Hold puts a key and all beneath it under legal hold, so that nothing there can be erased. Writes go on. It is safe to repeat.
func (f *Front) Hold(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.Hold, error) {
	return f.port.SetHold(ctx, key, false, origin)
}

// ReleaseHold ends that. It returns [ledger.ErrNotFound] if the key has no hold of its own.
func (f *Front) ReleaseHold(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.Hold, error) {
	return f.port.SetHold(ctx, key, true, origin)
}

// Get returns a key's live record, or the revision that options name. It returns
// [ledger.ErrNotFound] if there is none, and [ledger.ErrDeleted], with the ended
// record, if the key stands deleted.
func (f *Front) Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error) {
	if options.Tentative {
		return f.port.GetTentatively(ctx, key, options)
	}
	return f.port.Get(ctx, key, options)
}

// GetMany returns each key's live record, or nil where there is none, in one round trip to the store.
// It takes up to [ledger.MaxGetKeys] keys of any groups, and is no snapshot.
func (f *Front) GetMany(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	return f.port.GetMany(ctx, keys)
}

// Snapshot is GetMany at one moment: it shows all of each transaction or none, and every write that was acknowledged before the call.
// The keys may be in up to [ledger.MaxGroups] groups. It holds up no writer, and on Datastore takes two round trips or more.
func (f *Front) Snapshot(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	return f.port.Snapshot(ctx, keys)
}

// Find returns a page of a kind's live records that match. Where a sorted or unique line serves the search, the front answers.
// Otherwise the warehouse does, if a replicator has been made for this Front. If none has, every search is strong.
func (f *Front) Find(ctx context.Context, kind string, options ledger.FindOptions) (ledger.RecordPage, error) {
	return f.port.Find(ctx, kind, options)
}

// Tree returns the live records at and beneath a key, as of one commit. The key
// itself need not have a record. If nothing is live there, the error is Get's.
func (f *Front) Tree(ctx context.Context, key ledger.Key) (ledger.Tree, error) {
	return f.TreeWith(ctx, key, ledger.TreeOptions{})
}

// TreeWith is Tree as it stood at a time, or with only some fields.
func (f *Front) TreeWith(ctx context.Context, key ledger.Key, options ledger.TreeOptions) (ledger.Tree, error) {
	return f.port.Tree(ctx, key, options)
}

// DeleteTree deletes a key and every live record beneath it. Their history stays. If the schema keeps any of them, it deletes none.
//
// It takes a commit for up to 250 records, and as long as ctx allows. After an error part may be deleted; calling it again carries on.
func (f *Front) DeleteTree(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	return f.port.DeleteTree(ctx, key, origin)
}

// UndoTree brings back what the latest DeleteTree of a key deleted, but for records that have since been erased or written again. It is safe to repeat.
// If the schema refuses some, it brings back the others, and then returns the first refusal.
func (f *Front) UndoTree(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	return f.port.UndoTree(ctx, key, origin)
}

// List returns a page of a collection's live records. A child collection is in
// seq order, and any page of it is a snapshot, whose cost does not depend on the collection's size.
// A root collection is in key order, and has no Count here.
func (f *Front) List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	return f.port.List(ctx, collection, options)
}

// History returns a page of a key's revisions, oldest first, each with who wrote it and why.
func (f *Front) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return f.port.History(ctx, key, options)
}

// Changes returns a page of a group's commits, with their documents. A group that has none gives an empty page.
func (f *Front) Changes(ctx context.Context, group ledger.Key, options ledger.ChangesOptions) (ledger.ChangesPage, error) {
	return f.port.Changes(ctx, group, options)
}

// Export returns a page of all live records. Its order is one in which adding
// them again numbers each collection the same way. Without options.At it is no snapshot: a record
// that is live throughout comes exactly once, in a revision that it had meanwhile.
//
// It returns [ledger.ErrUnavailable] for a time so recent that a write could still be dated before it.
func (f *Front) Export(ctx context.Context, options ledger.ExportOptions) (ledger.RecordPage, error) {
	if !options.At.IsZero() && options.After == "" {
		if err := f.port.CheckSettled(ctx, options.At); err != nil {
			return ledger.RecordPage{}, err
		}
	}
	return f.port.Export(ctx, options)
}

// Ready returns nil if the front is open and its store answered in the last few seconds.
// After a write has failed, it also returns an error until the store takes one again.
func (f *Front) Ready(ctx context.Context) error { return f.port.Ready(ctx) }
