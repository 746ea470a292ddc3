package ledger

import (
	"encoding/json"
	"time"
)

// PastChange is a row of a history that began in another system: a key got a document, or was deleted.
// As JSON it is a line of daifuku export --history.
type PastChange struct {
	Key Key       `json:"key"`
	At  time.Time `json:"at"`
	// Doc is the whole document after the change. It is nil if Deleted is set.
	Doc           json.RawMessage `json:"doc,omitzero"`
	Deleted       bool            `json:"deleted,omitzero"`
	Actor         string          `json:"actor,omitzero"`
	OnBehalfOf    string          `json:"on_behalf_of,omitzero"`
	Reason        string          `json:"reason,omitzero"`
	CorrelationID string          `json:"correlation_id,omitzero"`

	// Source and Line say where the row came from. They serve only to name one that is bad.
	Source string `json:"-"`
	Line   int    `json:"-"`
}

// Origin returns who made the change, and why.
func (c PastChange) Origin() Origin {
	return Origin{Actor: c.Actor, OnBehalfOf: c.OnBehalfOf, Reason: c.Reason, CorrelationID: c.CorrelationID}
}
