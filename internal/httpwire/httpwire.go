// Package httpwire is what the HTTP server and its client must agree on.
package httpwire

import (
	"net/url"
	"strings"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// The headers of a write. All but IdempotencyKey are percent-encoded UTF-8.
const (
	IdempotencyKey = "Idempotency-Key"
	Actor          = "Daifuku-Actor"
	Reason         = "Daifuku-Reason"
	CorrelationID  = "Daifuku-Correlation-Id"
)

// EscapePath spells a key or a collection for a URL: each id is one segment, percent-encoded once.
func EscapePath(key ledger.Key) string {
	segments := strings.Split(string(key), "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(ledger.UnescapeID(segment))
	}
	return strings.Join(segments, "/")
}

// UnescapePath is the inverse of EscapePath. It does not validate the key.
func UnescapePath(escaped string) (ledger.Key, error) {
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		id, err := url.PathUnescape(segment)
		if err != nil {
			return "", ledger.ErrInvalid.Errorf("the path has bad percent-encoding: %v", err)
		}
		segments[i] = ledger.EscapeID(id)
	}
	return ledger.Key(strings.Join(segments, "/")), nil
}
