package schema_test

import (
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/schema"
)

const renamed = `Order
  quantity: int(1..)! was qty was "q."
  items[] was lines
    count: int was n
  stored history
`

func TestFormerNamesBecomePresentOnes(t *testing.T) {
	s := testenv.Schema(t, renamed)
	if got := s.String(); got != renamed {
		t.Errorf("got:\n%s", got)
	}
	for doc, want := range map[string]string{
		`{"lines":[{"n":1},{"count":2}],"qty":3}`: `{"items":[{"count":1},{"count":2}],"quantity":3}`,
		`{"q.":1,"quantity":null}`:                `{"quantity":1}`,
		`{"qty":1,"quantity":1}`:                  `{"quantity":1}`,
	} {
		w := schema.Write{Key: "Order/1", After: []byte(doc)}
		if w.After = s.Complete(w); string(w.After) != want || s.Judge(w) != nil {
			t.Errorf("%s: got %s and %v", doc, w.After, s.Judge(w))
		}
	}
	for _, doc := range []string{`{"qty":0}`, `{"qty":1,"quantity":2}`, `{}`} {
		if s.Violations("Order/1", []byte(doc)) == nil {
			t.Errorf("%s is accepted", doc)
		}
	}
}

func TestAFormerNameHasOneHeir(t *testing.T) {
	for source, problem := range map[string]string{
		"A\n  a: int\n  b: int was a":       "still declared on line 2",
		"A\n  a: int was x\n  b: int was x": "given twice",
	} {
		if _, err := schema.Parse("f", source); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}
