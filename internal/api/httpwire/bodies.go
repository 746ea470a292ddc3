package httpwire

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/text/age"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Decode reads a request's JSON body, and refuses a field that T lacks.
func Decode[T any](body []byte, into *T) error {
	if body == nil {
		return ledger.ErrInvalid.Errorf("the request needs a body")
	}
	return explain(json.Unmarshal(body, into, json.RejectUnknownMembers(true)))
}

// explain words a decoding error in the terms of the request, not of Go.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*ledger.Error](err); ok {
		return refusal
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax || !ok {
		return ledger.ErrInvalid.Errorf("the body is not valid JSON: %v", canon.Explain(err))
	}
	place := strings.TrimPrefix(string(mismatch.JSONPointer), "/")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return ledger.ErrInvalid.Errorf("the body has the unknown field %.80q", place)
	case place == "":
		return ledger.ErrInvalid.Errorf("the body must be a JSON object")
	case mismatch.GoType == reflect.TypeFor[time.Time]():
		return ledger.ErrInvalid.Errorf("the body's field %.80q must be a time such as 2026-01-31T09:00:00Z", place)
	}
	return ledger.ErrInvalid.Errorf("the body's field %.80q has the wrong type, or is out of range", place)
}

// InPlaceOfHeaders is what a transaction's body may say instead of its request's headers, as those of a batch must.
type InPlaceOfHeaders struct {
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	Actor          string `json:"actor,omitzero"`
	CorrelationID  string `json:"correlation_id,omitzero"`
}

// DecodeTransaction reads the body of POST /v1/transactions, or one transaction of a batch.
func DecodeTransaction(body []byte) (ledger.Transaction, error) {
	var tx struct {
		Ops          opList     `json:"ops"`
		AcrossGroups bool       `json:"across_groups"`
		IfCommit     *int64     `json:"if_commit"`
		IfCommits    commitList `json:"if_commits"`
		Reads        spanList   `json:"reads"`
		Reason       string     `json:"reason"`
		Compensate   opList     `json:"compensate"`
		Then         stepList   `json:"then"`
		InPlaceOfHeaders
	}
	err := Decode(body, &tx)
	return ledger.Transaction{
		Ops: tx.Ops, AcrossGroups: tx.AcrossGroups, IfCommit: tx.IfCommit, IfCommits: tx.IfCommits, Reads: tx.Reads,
		Origin: ledger.Origin{Actor: tx.Actor, Reason: tx.Reason, CorrelationID: tx.CorrelationID}, IdempotencyKey: tx.IdempotencyKey,
		Then: tx.Then, Compensate: tx.Compensate,
	}, err
}

// commitList stops at the limit, as opList does.
type commitList map[ledger.Key]int64

func (commits *commitList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '{' {
		return ledger.ErrInvalid.Errorf(`"if_commits" must be an object of groups and their commits' numbers`)
	}
	for *commits = (commitList{}); dec.PeekKind() != '}'; {
		var group ledger.Key
		var no int64
		if len(*commits) == ledger.MaxGroups {
			return rules.TooManyGroups("a transaction")
		} else if err := json.UnmarshalDecode(dec, &group); err != nil {
			return err
		} else if err := json.UnmarshalDecode(dec, &no); err != nil {
			return explain(err)
		}
		(*commits)[group] = no
	}
	_, err := dec.ReadToken()
	return err
}

// spanList stops at the limit, as opList does.
type spanList []ledger.Span

func (spans *spanList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return eachItem(dec, `"reads" must be a list of objects, each with a "path"`, func() error {
		if len(*spans) > ledger.MaxSpans {
			return rules.TooManySpans()
		}
		*spans = append(*spans, ledger.Span{})
		return explain(json.UnmarshalDecode(dec, &(*spans)[len(*spans)-1]))
	})
}

// KeyList is the keys of POST /v1/get. It stops at the limit, as opList does.
type KeyList []ledger.Key

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (keys *KeyList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*keys = KeyList{}
	return eachItem(dec, `"keys" must be a list of keys`, func() error {
		if len(*keys) > ledger.MaxGetKeys {
			return ledger.ValidateKeys(*keys)
		}
		*keys = append(*keys, "")
		return explain(json.UnmarshalDecode(dec, &(*keys)[len(*keys)-1]))
	})
}

// stepList stops at the limit, as opList does.
type stepList []ledger.Step

func (steps *stepList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return eachItem(dec, `"then" must be a list of steps`, func() error {
		if len(*steps) > ledger.MaxSteps {
			return ledger.ErrTooLarge.Errorf("the transaction has more than the limit of %d follow-ups", ledger.MaxSteps)
		}
		var step struct {
			Ops        opList     `json:"ops"`
			Compensate opList     `json:"compensate"`
			After      age.Age    `json:"after"`
			At         *time.Time `json:"at"`
		}
		err := explain(json.UnmarshalDecode(dec, &step))
		*steps = append(*steps, ledger.Step{Ops: step.Ops, Compensate: step.Compensate, After: time.Duration(step.After)})
		if step.At != nil {
			(*steps)[len(*steps)-1].At = cmp.Or(step.At.UTC(), time.Time{}.Add(1)) // the zero time would mean no timer
		}
		return rules.List{Place: fmt.Sprintf("then[%d]", len(*steps)-1)}.Blame(err)
	})
}

// eachItem takes null for an empty list.
func eachItem(dec *jsontext.Decoder, notList string, read func() error) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '[' {
		return ledger.ErrInvalid.Errorf("%s", notList)
	}
	for dec.PeekKind() != ']' {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// opList names the operation at fault, and stops at the limit, before millions of empty ones fill memory.
type opList []ledger.Op

func (ops *opList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return eachItem(dec, `"ops" must be a list of operations, and so must "compensate"`, func() error {
		if len(*ops) > ledger.MaxOps {
			return rules.Validate(ledger.Transaction{Ops: *ops})
		}
		var op ledger.Op
		if refusal, ok := errors.AsType[*ledger.Error](explain(json.UnmarshalDecode(dec, &op))); ok {
			refusal.OpIndex = new(len(*ops))
			return refusal
		}
		// Generated clients send null for what they leave out.
		if string(op.Doc) == canon.Null {
			op.Doc = nil
		}
		if string(op.If) == canon.Null {
			op.If = nil
		}
		*ops = append(*ops, op)
		return nil
	})
}
