package ledger

import "time"

// TrimMargin is how old a commit must be before it is trimmed, unless a backup of the warehouse has been recorded.
const TrimMargin = 7 * 24 * time.Hour

// TrimOptions says what a trim removes from the front. Whatever it removes is read from the warehouse afterwards.
type TrimOptions struct {
	// Before is the time from which commits stay, with the revisions that they replaced.
	Before time.Time
	// KeepKeys, if set, is how long an idempotency key lasts. A repeat after that is a new write. The default is the server's own setting, which is for ever unless given.
	KeepKeys time.Duration
	// Force trims all that is shipped, also what no backup is known to hold.
	Force bool
	// DryRun only counts.
	DryRun bool
	// Actor is noted in daifuku.trims.
	Actor string
	// Progress is called every few thousand commits.
	Progress func(Progress)
}

// Trimmed counts what a trim removed, or would.
type Trimmed struct {
	// Groups counts those that had commits to remove.
	Groups  int64 `json:"groups"`
	Commits int64 `json:"commits"`
	// Keys counts idempotency keys.
	Keys int64 `json:"keys"`
}
