package httpapi

import (
	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// chooseNumbers sets the call's spelling by ?numbers=.
func (c *call) chooseNumbers() error {
	if !c.query.numbersAsStrings {
		return nil
	}
	s := c.front.Schema()
	if s == nil {
		return ledger.ErrInvalid.Errorf("numbers=string goes by the schema's int and decimal fields, and this server has no schema")
	}
	c.spelling = numbersAsStrings(s)
	return nil
}

// numbersAsStrings respells every document of a reply, wherever in it that stands.
func numbersAsStrings(s *schema.Schema) json.Options {
	respelt := func(key ledger.Key, doc []byte) []byte {
		if k, _ := s.KindOf(key); k != nil {
			return k.NumbersAsStrings(doc)
		}
		return doc
	}
	return json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(r ledger.Record) ([]byte, error) {
			r.Doc = respelt(r.Key, r.Doc)
			return r.MarshalJSON()
		}),
		json.MarshalFunc(func(x ledger.FeedChange) ([]byte, error) {
			x.Doc = respelt(x.Key, x.Doc)
			return json.Marshal(x)
		}),
	))
}
