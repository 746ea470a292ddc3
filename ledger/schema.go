package ledger

// MaxSchemaBytes bounds a schema that a ledger holds.
const MaxSchemaBytes = 256 << 10

// MaxListedDuplicates bounds the Duplicates of an [IndexStatus].
const MaxListedDuplicates = 1000

// IndexState says how far a sorted or unique line has come.
type IndexState string

// The states of an index.
const (
	// IndexBuilding means that it does not have every record yet, and serves no search.
	IndexBuilding IndexState = "building"
	// IndexBroken means that records from before a unique line share a value. It serves searches, and refuses new repeats.
	IndexBroken IndexState = "broken"
	IndexReady  IndexState = "ready"
)

// IndexStatus is where a sorted or unique line, or a field marked exists, stands.
type IndexStatus struct {
	Kind  string     `json:"kind"`
	Line  string     `json:"line"`
	State IndexState `json:"state"`
	// Scanned counts the records, of any kind, that a build has read so far.
	Scanned int64 `json:"scanned,omitzero"`
	// Duplicates are the first, in key order.
	Duplicates []Duplicate `json:"duplicates,omitempty"`
}

// Duplicate is a record that has the same unique value as another.
type Duplicate struct {
	Key Key `json:"key"`
	Of  Key `json:"of"`
}

// SchemaVersion is what came of giving a ledger a schema.
type SchemaVersion struct {
	// Version is that schema's, from 1. It is below Latest if the ledger had it before and has moved on, and then nothing changed.
	Version int64 `json:"version"`
	Latest  int64 `json:"latest"`
}

// SchemaTrial says how a schema would suit the live records.
type SchemaTrial struct {
	// Records counts all that were tried.
	Records int64 `json:"records"`
	// Refused counts those whose next write would be refused, unless it mends them.
	Refused int64 `json:"refused"`
	// Tolerated counts the others that do not fit. They can still be written, as long as the write leaves those values alone or mends them.
	Tolerated int64 `json:"tolerated"`
	// Misfits has those that refuse first, and then the most common.
	Misfits []Misfit `json:"misfits"`
}

// Misfit is one field or line that records do not fit.
type Misfit struct {
	Kind string `json:"kind"`
	// Refuses tells what counts as Refused from what counts as Tolerated.
	Refuses  bool        `json:"refuses"`
	Records  int64       `json:"records"`
	Examples []Violation `json:"examples"`
}
