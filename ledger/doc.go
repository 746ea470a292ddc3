// Package ledger holds Daifuku's shared nouns and its rules, free of I/O.
//
// A [Key] names a [Record]. A [Transaction] is a list of [Op] on one entity
// group. [Prepare] checks its shape, and [Plan.Apply] turns it and a group's
// [State] into a [Commit] or a refusal, which is an [*Error].
package ledger
