package ledger

// EraseOptions says how far an erasure goes, who asks for it and why.
type EraseOptions struct {
	// Subtree also erases every record beneath the key.
	Subtree bool
	// Personal removes only the fields that the schema marks so. Records stay live, and keep every other value.
	Personal bool
	// EvenIfAbsent goes on where there is no record, since queued work may hold a document for the key.
	EvenIfAbsent bool
	Origin
}

// Erased is the answer to an erasure.
type Erased struct {
	// Group, Commit and Hash name its last commit.
	Group  Key   `json:"group"`
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
	// Keys counts the keys that are now erased, also those that were already.
	Keys int64 `json:"keys"`
	// Done means that the warehouse and its queue have finished too. If not, they will by themselves.
	Done bool `json:"done"`
}

// Hold is the answer to placing a legal hold, or releasing one.
type Hold struct {
	Key  Key  `json:"key"`
	Held bool `json:"held"`
	// Group, Commit and Hash name the commit that records it.
	Group  Key   `json:"group"`
	Commit int64 `json:"commit"`
	Hash   Hash  `json:"hash"`
}
