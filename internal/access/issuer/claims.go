package issuer

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Claims are those of a token that has been verified.
type Claims map[string]jsontext.Value

// Values returns a claim's text, number or flag, or each of those in its list. It leaves out what is empty.
// A name that no claim has may be a path, such as realm_access.roles.
func (c Claims) Values(name string) (values []string) {
	claim, found := c[name]
	if outer, rest, isPath := strings.Cut(name, "."); !found && isPath {
		var inner Claims
		_ = json.Unmarshal(c[outer], &inner) // what is no object has no claims
		return inner.Values(rest)
	}
	items := []jsontext.Value{claim}
	if claim.Kind() == '[' {
		items = nil
		_ = json.Unmarshal(claim, &items) // it was read once before
	}
	for _, item := range items {
		var text string
		if kind := item.Kind(); kind == '0' || kind == 't' || kind == 'f' {
			values = append(values, string(item))
		} else if json.Unmarshal(item, &text) == nil && text != "" {
			values = append(values, text)
		}
	}
	return values
}
