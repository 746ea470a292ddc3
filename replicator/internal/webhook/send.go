// Package webhook posts each subscription's commits to its URL, as Standard Webhooks 1.0 says.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/deliver"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	requestTimeout = 15 * time.Second
	maxURLBytes    = 2000
	// maxReplyBytes is how much is read, and dropped, to keep the connection.
	maxReplyBytes = 64 << 10
)

// Hosts are those that may be called: each a name or an address, for any port, or one with its port.
type Hosts []string

// Check never quotes the URL, which may hold a secret.
func (h Hosts) Check(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || len(address) > maxURLBytes {
		return ledger.ErrInvalid.Errorf(`"url" must be an https or http URL of at most %d bytes`, maxURLBytes)
	}
	withPort := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	if !slices.ContainsFunc(h, func(host string) bool {
		return strings.EqualFold(strings.Trim(host, "[]"), u.Hostname()) || strings.EqualFold(host, withPort)
	}) {
		return ledger.ErrForbidden.Errorf("the host %.100q is not one that this process may call; see --allow-webhook-host", withPort)
	}
	return nil
}

// newClient uses no proxy and follows no redirect, since either would be another host.
func newClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: deliver.GroupsAtOnce, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// idOf is the same in any warehouse, so a receiver knows a commit again after a restore.
func idOf(name string, c ledger.FeedCommit) string {
	sum := sha256.Sum256(append(c.Hash[:], name...))
	return fmt.Sprintf("msg_%x", sum[:16])
}

func sign(secret, id, timestamp string, body []byte) (string, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), err
}

// post leaves the reply's text out of its error, since that may quote the documents.
func (s *Sender) post(ctx context.Context, name string, to exchange.Endpoint, c ledger.FeedCommit) error {
	if err := s.Hosts.Check(to.URL); err != nil {
		return err
	}
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	id, timestamp := idOf(name, c), strconv.FormatInt(time.Now().Unix(), 10)
	signature, err := sign(to.Secret, id, timestamp, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"daifuku"}, "Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature},
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return fmt.Errorf("no answer: %w", errors.Unwrap(err))
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes)
	if reply.StatusCode/100 == 2 {
		return nil
	}
	return &deliver.Refusal{
		Problem:    fmt.Sprintf("the receiver answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)),
		RetryAfter: retryAfter(reply.Header.Get("Retry-After")), Pause: reply.StatusCode == http.StatusGone,
	}
}

func retryAfter(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(text); err == nil {
		return time.Until(at)
	}
	return 0
}
