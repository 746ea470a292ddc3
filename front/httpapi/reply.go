package httpapi

import (
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/api/xmlview"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	problemRoot      = "problem"
	problemNamespace = "urn:ietf:rfc:7807"
)

// HTTP has a closer status for these than that of their code.
var (
	errMethod     = ledger.ErrInvalid.Errorf("this route does not take that method; see the Allow header")
	errCompressed = ledger.ErrInvalid.Errorf("a request's body may not be compressed; send it without Content-Encoding")
	errJSONPatch  = ledger.ErrInvalid.Errorf("PATCH takes a JSON Merge Patch, which is an object of the fields to change, and not a JSON Patch")
)

type encoded struct {
	contentType string
	body        []byte
}

// encode gives JSON, or XML under a root element if the client prefers it.
func encode[T any](c *call, root string, value T) (out encoded, err error) {
	family, namespace := "application/", ""
	if root == problemRoot {
		family, namespace = "application/problem+", problemNamespace
	}
	// Only an error's detail can hold invalid text, where it quotes the request.
	out.contentType = family + "json"
	if out.body, err = json.Marshal(value, jsontext.AllowInvalidUTF8(true), c.spelling); err == nil && c.prefersXML() {
		out.contentType = family + "xml"
		out.body, err = xmlview.FromJSON(root, namespace, out.body)
	}
	out.body = append(out.body, '\n')
	return out, err
}

func encodeHeld[T any](c *call, root string, value T) (encoded, error) {
	out, err := encode(c, root, value)
	if err != nil {
		return out, err
	}
	// Capped, so that even the largest reply can be sent by a server with nothing else to do.
	return out, c.hold(min(len(out.body), maxMemory/2))
}

// reply answers a read, unless there is no memory left for it.
func reply[T any](c *call, status int, root string, value T) error {
	out, err := encodeHeld(c, root, value)
	if err == nil {
		c.write(status, out)
	}
	return err
}

// send answers whatever the load: 503 would say that a write had not happened.
func send[T any](c *call, status int, root string, value T) error {
	out, err := encode(c, root, value)
	if err == nil {
		_ = c.hold(len(out.body)) // counted against others if it fits
		c.write(status, out)
	}
	return err
}

func (c *call) write(status int, out encoded) {
	c.w.Header().Set("Content-Type", out.contentType)
	c.w.Header().Set("Content-Length", strconv.Itoa(len(out.body)))
	c.w.WriteHeader(status)
	_, _ = c.w.Write(out.body) // the client has gone, and there is nobody to tell
}

// prefersXML weighs the Accept header. A tie goes to whichever is named first, and else to JSON.
func (c *call) prefersXML() (xml bool) {
	accepted, best := strings.ToLower(strings.Join(c.r.Header["Accept"], ",")), 0.0
	if !strings.Contains(accepted, "xml") {
		return false
	}
	for choice := range strings.SplitSeq(accepted, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(choice)
		weight, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			weight = 1
		}
		if strings.HasSuffix(mediaType, "/*") {
			weight -= 1e-6 // a named type beats a wildcard
		} else if !isXML(mediaType) && !strings.HasSuffix(mediaType, "json") {
			continue
		}
		if weight > best {
			best, xml = weight, isXML(mediaType)
		}
	}
	return xml
}

func docBytes(refusal *ledger.Error) (n int) {
	if refusal.Current != nil {
		n = len(refusal.Current.Doc)
	}
	if refusal.First != nil {
		n += resultBytes(refusal.First)
	}
	return n
}

func resultBytes(result *ledger.Result) (n int) {
	for _, record := range result.Records {
		if record != nil {
			n += len(record.Doc)
		}
	}
	return n
}

func (c *call) logFailure(refusal *ledger.Error) {
	if refusal.Cause != nil && c.r.Context().Err() == nil {
		c.options.Logger.Warn("a request failed", "method", c.r.Method, "code", refusal.Code, "error", refusal.Cause)
	}
}

func (c *call) fail(err error) {
	refusal, ok := errors.AsType[*ledger.Error](err)
	if !ok {
		// Only encoding a reply fails like this, and that may follow a write.
		refusal = ledger.ErrOutcomeUnknown.Errorf("the server could not encode its reply").Because(err)
	}
	c.logFailure(refusal)
	// Documents make a read's refusal as large as a reply.
	if n := docBytes(refusal); n > 0 && c.room == c.readers && c.hold(n) != nil {
		refusal = errOverloaded
	}
	status := httpwire.StatusOf[refusal.Code]
	c.code = refusal.Code
	switch {
	case refusal == errMethod:
		status = http.StatusMethodNotAllowed
	case refusal == errCompressed, refusal == errJSONPatch:
		status = http.StatusUnsupportedMediaType
	case status == http.StatusServiceUnavailable && !refusal.Permanent:
		if c.postponeStream(refusal) {
			return
		}
		c.w.Header().Set("Retry-After", "1")
	case status == http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if c.w.Header().Del("ETag"); refusal.Current != nil {
		c.setETag(*refusal.Current)
	}
	if send(c, status, problemRoot, httpwire.NewProblem(status, refusal)) != nil {
		c.w.WriteHeader(status)
	}
}
