package httpapi

import (
	_ "embed"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/schema"
)

//go:embed components.json
var components jsontext.Value

type (
	reference struct {
		Ref string `json:"$ref"`
	}
	content map[string]struct {
		Schema reference `json:"schema"`
	}
	payload struct {
		Description string               `json:"description"`
		Required    bool                 `json:"required,omitzero"`
		Content     content              `json:"content,omitzero"`
		Headers     map[string]reference `json:"headers,omitempty"`
	}
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Parameters  []reference        `json:"parameters,omitzero"`
		RequestBody *payload           `json:"requestBody,omitzero"`
		Responses   map[string]payload `json:"responses"`
		Security    jsontext.Value     `json:"security,omitzero"`
	}
)

// OpenAPI's path parameters cannot hold a slash, so each depth of key is a path of its own.
var (
	keySegments = []string{"kind", "id", "child_kind", "child_id", "grandchild_kind", "grandchild_id"}
	depthNames  = []string{"", "Child", "Grandchild"}
)

var statusMeanings = map[int]string{
	http.StatusOK:          "Done.",
	http.StatusCreated:     "Added.",
	http.StatusAccepted:    "Written and durable, but the wait ran out.",
	http.StatusNotModified: "The client's copy is current.",
}

// description is /openapi.json.
type description struct {
	OpenAPI    string                               `json:"openapi"`
	Info       map[string]string                    `json:"info"`
	Servers    jsontext.Value                       `json:"servers"`
	Security   jsontext.Value                       `json:"security"`
	Paths      map[string]map[string]operation      `json:"paths"`
	Components map[string]map[string]jsontext.Value `json:"components"`
}

// Naming XML or events beside JSON would leave a generated client with no type for any reply.
const about = "An append-only ledger. Keys may nest deeper than the paths shown, in the same way. Every body can also be XML, by Content-Type and Accept. " +
	"With a schema, each kind has paths and types of its own, which a server with tokens shows only to a request that has one."

// describe takes a nil schema for none.
func describe(s *schema.Schema) ([]byte, error) {
	d := &description{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "Daifuku", "version": "1", "description": about},
		Servers: jsontext.Value(`[{"url":"/"}]`), Security: jsontext.Value(`[{"token":[]},{}]`), Paths: map[string]map[string]operation{},
	}
	err := json.Unmarshal(components, &d.Components)
	for _, r := range routes {
		d.addRoute(r)
	}
	if s != nil && err == nil {
		err = d.addKinds(s)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(d, json.Deterministic(true), jsontext.WithIndent("  "))
}

func (d *description) add(r route, target string, op operation) {
	path := r.path + target + r.verb
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]operation{}
	}
	d.Paths[path][strings.ToLower(r.method)] = op
}

func (d *description) addRoute(r route) {
	addAt := func(depthName string, segments ...string) {
		d.add(r, "{"+strings.Join(segments, "}/{")+"}", r.describe(depthName, segments))
	}
	switch r.target {
	case nothing:
		d.add(r, "", r.describe("", nil))
	case aName:
		addAt("", "name")
	case aKind:
		addAt("", keySegments[:1]...)
	case aGroup:
		addAt("", keySegments[:2]...)
	case aRecord:
		for depth, name := range depthNames {
			addAt(name, keySegments[:2*depth+2]...)
		}
	case aCollection:
		for depth, name := range depthNames {
			addAt(name, keySegments[:2*depth+1]...)
		}
	}
}

func (r route) describe(depthName string, segments []string) operation {
	op := operation{ID: r.id + depthName, Summary: r.summary, Responses: map[string]payload{
		"default": {Description: "A refusal or a failure.", Content: contentOf("application/problem+", "Problem"), Headers: headersOf("ETag", "Retry-After")},
	}}
	query := slices.Clone(r.parameters)
	if i := slices.Index(query, "kind"); i >= 0 {
		query[i] = "kind_filter" // the component kind is a segment of a path
	}
	for _, names := range [][]string{segments, query, r.headers} {
		for _, name := range names {
			op.Parameters = append(op.Parameters, reference{"#/components/parameters/" + name})
		}
	}
	if r.body != "" {
		op.RequestBody = &payload{Description: r.body, Required: r.body != "Undo" && r.body != "Skip", Content: contentOf("application/", r.body)}
	}
	for _, status := range r.statuses {
		response := payload{Description: statusMeanings[status], Headers: headersOf(r.replyHeaders(status)...)}
		if r.replyType != "" {
			response.Content = content{r.replyType: {reference{"#/components/schemas/" + r.reply}}}
		} else if status != http.StatusNotModified {
			response.Content = contentOf("application/", r.reply)
		}
		op.Responses[strconv.Itoa(status)] = response
	}
	if r.role == access.Anyone {
		op.Security = jsontext.Value(`[]`)
	}
	return op
}

func (r route) replyHeaders(status int) (names []string) {
	if strings.HasSuffix(r.reply, "Record") {
		names = append(names, "ETag")
	}
	if status != http.StatusOK && slices.Contains(r.statuses, http.StatusCreated) {
		names = append(names, "Location")
	}
	if slices.Contains(r.headers, httpwire.IdempotencyKey) {
		names = append(names, httpwire.Replayed)
	}
	return names
}

func headersOf(names ...string) map[string]reference {
	headers := map[string]reference{}
	for _, name := range names {
		headers[name] = reference{"#/components/headers/" + name}
	}
	return headers
}

func contentOf(family, schema string) content {
	return content{family + "json": {reference{"#/components/schemas/" + schema}}}
}

// descriptions keeps the one without a schema, and the one of the latest.
type descriptions struct {
	mu     sync.Mutex
	schema *schema.Schema
	typed  []byte
}

var untyped = sync.OnceValues(func() ([]byte, error) { return describe(nil) })

func (d *descriptions) of(s *schema.Schema) (_ []byte, err error) {
	if s == nil {
		return untyped()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.schema != s || d.typed == nil {
		d.schema = s
		d.typed, err = describe(s)
	}
	return d.typed, err
}

// openAPI shows the schema only to those who may read it at /v1/schema.
func (c *call) openAPI() error {
	var s *schema.Schema
	if c.who, _ = c.gate.Bearer(c.r); c.who.Has(Read) {
		s = c.front.Schema()
	}
	body, err := c.descriptions.of(s)
	if err == nil {
		c.write(http.StatusOK, encoded{"application/json", body})
	}
	return err
}
