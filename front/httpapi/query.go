package httpapi

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// query is every query parameter of any route, parsed.
type query struct {
	get                                                       ledger.GetOptions
	list                                                      ledger.ListOptions
	force, repair, subtree, personal, state, numbersAsStrings bool
	since, commit                                             int64
	wait                                                      string
	under                                                     ledger.Key
	kind                                                      string
	// find has a search's conditions, its order and strong.
	find ledger.FindOptions
}

func parseQuery(raw string, accepted []string) (q query, _ error) {
	if raw == "" {
		return q, nil
	}
	values, err := url.ParseQuery(raw)
	if err != nil {
		return q, ledger.ErrInvalid.Errorf("the query string is malformed: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case len(values[name]) > 1:
			return q, ledger.ErrInvalid.Errorf("the query parameter %.80s is given twice", name)
		case slices.Contains(accepted, "where") && search.Set(&q.find, withDot(name), values.Get(name)):
			continue
		case !slices.Contains(accepted, name) && len(accepted) == 0:
			return q, ledger.ErrInvalid.Errorf("unknown query parameter %.40q; this request takes none", name)
		case !slices.Contains(accepted, name):
			return q, ledger.ErrInvalid.Errorf("unknown query parameter %.40q; this request takes %s", name, strings.Join(accepted, ", "))
		}
		if want := q.set(name, values.Get(name)); want != "" {
			return q, ledger.ErrInvalid.Errorf("the query parameter %s must be %s, not %.40q", name, want, values.Get(name))
		}
	}
	return q, nil
}

// withDot takes where[status], as generated clients spell it, for where.status.
func withDot(name string) string {
	if test, field, _ := strings.Cut(name, "["); strings.HasSuffix(field, "]") && !strings.Contains(test, ".") {
		return test + "." + field[:len(field)-1]
	}
	return name
}

// set returns what was expected, if text is not that.
func (q *query) set(name, text string) (want string) {
	number, notNumber := strconv.ParseUint(text, 10, 63)
	var ok bool
	switch name {
	case "rev":
		q.get.Rev, ok, want = new(int64(number)), notNumber == nil, "a revision, from 0"
	case "at":
		// An unescaped + in the offset arrives as a space.
		at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
		if at.IsZero() {
			at = at.Add(1) // the zero time would mean "now"
		}
		q.get.At, ok, want = at, err == nil, "a time such as 2026-01-31T09:00:00Z"
	case "max_age":
		age, err := time.ParseDuration(text)
		q.get.MaxAge, ok, want = age, err == nil && age >= 0, "a duration such as 5s"
	case "limit":
		q.list.Limit, ok = int(number), notNumber == nil && 1 <= number && number <= ledger.MaxPageSize
		want = "1 to " + strconv.Itoa(ledger.MaxPageSize)
	case "after":
		q.list.After, ok = ledger.Cursor(text), true
	case "since":
		q.since, ok, want = int64(number), notNumber == nil, "a commit's number, or 0"
	case "commit":
		q.commit, ok, want = int64(number), notNumber == nil && number >= 1, "a commit's number, from 1"
	case "from_seq":
		q.list.FromSeq, ok, want = int64(number), notNumber == nil && number >= 1, "a seq, from 1"
	case "order":
		q.list.Descending, ok, want = text == "desc", text == "desc" || text == "asc", "asc or desc"
	case "under":
		q.under, ok = ledger.Key(text), true
	case "fields":
		q.list.Fields, ok, want = text, text != "", "names with commas between them"
	case "numbers":
		q.numbersAsStrings, ok, want = text == "string", text == "string", "string"
	case "kind", "of_kind":
		q.kind, ok, want = text, q.kind == "", "left out beside kind"
	case "where", "gt", "gte", "lt", "lte", "prefix":
		want = "written as " + name + ".FIELD=VALUE"
	case "wait":
		q.wait, ok, want = text, text == httpwire.WaitWarehouse || text == httpwire.WaitFollowUps, "warehouse or followups"
	default:
		flags := map[string]*bool{
			"strong": &q.find.Strong, "tentative": &q.get.Tentative, "force": &q.force, "state": &q.state, "repair": &q.repair, "personal": &q.personal, "subtree": &q.subtree,
		}
		if flag := flags[name]; flag != nil {
			*flag, ok, want = text == "true", text == "true" || text == "false", "true or false"
		}
	}
	if ok {
		return ""
	}
	return want
}
