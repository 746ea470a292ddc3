package ledger

// TreeChange is the answer to deleting a key with all beneath it, or to undoing that.
type TreeChange struct {
	// Group, Commit and Hash name the last commit that it made or, if it made none, the group's last.
	Group  Key   `json:"group"`
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
	// Records counts those that this call deleted, or brought back.
	Records int64 `json:"records"`
}
