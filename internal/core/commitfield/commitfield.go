// Package commitfield names the optional fields of a commit. docs/format.md describes them, and the migrations spell them too.
package commitfield

import "strings"

// The names.
const (
	// IdempotencyKey and Fingerprint mark a commit that had an idempotency key.
	IdempotencyKey = "idempotency_key"
	Fingerprint    = "request"
	// Unchanged comes with them. It lists, with commas, the puts that wrote nothing only because the schema completed their documents.
	Unchanged = "unchanged"
	// Transaction is in every commit of a transaction across groups, and holds the id of its first part.
	Transaction = "transaction"
	// Parts and After come with it. They are JSON objects of groups and commit numbers: those that it made, and those at which it only checked.
	Parts = "parts"
	After = "after"
	// Order comes with its Fingerprint. It has a letter for each change, in the order asked: a for the first part, b for the second.
	Order = "order"
	// Chain is in every commit of a chain of follow-ups, and holds the id of the first.
	Chain = "chain"
	// Then is in the first alone: a JSON object of each list's name and its group.
	Then = "then"
	// Timers comes with it if any step is one: a JSON object of their names, and a length of time or a time for each.
	Timers = "timers"
	// Checked says that the front which took the first had a schema, so that the others need one too.
	Checked = "checked"
	// Step names the list that a later one ran.
	Step = "step"
	// Job is the SQL transaction that asked for a commit.
	Job = "job"
	// ApprovedBy comes with it if the job needed approval.
	ApprovedBy = "approved_by"
	// Refusal is the code with which queued work was refused.
	Refusal = "refusal"
	// Erase is the key that an erasure was asked for. Subtree is set if that covers all beneath it.
	Erase   = "erase"
	Subtree = "subtree"
	// Personal comes with them if only some fields are erased: a JSON object of kinds, each with a list of paths.
	Personal = "personal"
	// Hold is the key that a commit put under legal hold, and Release the one whose hold it ended.
	Hold    = "hold"
	Release = "release"
	// ImportedAt marks a commit of imported history with the true time of its loading, in RFC 3339. ImportedBy is who loaded it.
	ImportedAt = "imported_at"
	ImportedBy = "imported_by"
	// DeleteTree is the key whose tree a commit helped to delete, and UndoTree the one whose tree it helped to bring back.
	DeleteTree = "delete_tree"
	UndoTree   = "undo_tree"
)

// Cancelled is the Refusal of a timer that was.
const Cancelled = "cancelled"

// ReservedPrefix starts the idempotency keys of queued work.
const ReservedPrefix = "daifuku:"

// RefusalNote names the note that says why work was refused.
const RefusalNote = "refusal"

// NoteKind is the kind of the notes. No caller can spell it, and it sorts after all that they can.
const NoteKind = "~note"

// SchemaGroup is the hidden group whose commit N holds version N of the ledger's schema, in a note.
// No caller can spell it, and it sorts before all that they can.
const SchemaGroup = "$schema/ledger"

// SchemaNote names that note.
const SchemaNote = "schema"

// SQLActorPrefix starts the actor of a change that was asked in SQL. No other caller may claim it.
const SQLActorPrefix = "sql:"

// MadeUpPrefix starts the idempotency key that package client gives a write which has none.
const MadeUpPrefix = "daifuku-client:"

// IsMadeUp reports whether no caller chose an idempotency key.
func IsMadeUp(key string) bool { return strings.HasPrefix(key, MadeUpPrefix) }
