package httpwire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// MaxBatch bounds the transactions of POST /v1/batch.
const MaxBatch = 1000

// BatchReply is the reply from POST /v1/batch.
type BatchReply struct {
	Results []BatchResult `json:"results"`
}

// BatchResult has either a Result or a Problem.
type BatchResult struct {
	*ledger.Result
	Replayed bool `json:"replayed,omitzero"`
	*Problem
}

// SplitBatch returns the transactions of POST /v1/batch unread, so that a bad one fails alone.
func SplitBatch(body []byte) ([]jsontext.Value, error) {
	var batch struct {
		Transactions batchList `json:"transactions"`
	}
	if err := Decode(body, &batch); err != nil {
		return nil, err
	} else if batch.Transactions == nil {
		return nil, ledger.ErrInvalid.Errorf(`the body needs "transactions", a list`)
	}
	return batch.Transactions, nil
}

// batchList stops at the limit, as opList does.
type batchList []jsontext.Value

func (list *batchList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*list = batchList{}
	return eachItem(dec, `"transactions" must be a list`, func() error {
		if len(*list) == MaxBatch {
			return ledger.ErrTooLarge.Errorf("the batch has more than the limit of %d transactions", MaxBatch)
		}
		body, err := dec.ReadValue()
		*list = append(*list, body.Clone())
		return err
	})
}
