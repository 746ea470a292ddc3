// Package client calls a Daifuku server over HTTP. It has the same methods and
// errors as package front, so package typed works on either.
//
// It retries by itself when the server is unreachable or overloaded. That is safe
// for writes too, because each one carries an idempotency key.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/daifuku-ledger/daifuku/internal/api/enforced"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/core/commitfield"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/internal/core/search"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Options tunes a Client. The zero value is ready to use.
type Options struct {
	// Token is the bearer token, for a server that has tokens.
	Token string
	// RetryFor is how long after its first attempt a call may start another.
	// The default is 15 seconds; a negative value turns retries off.
	RetryFor time.Duration
	// HTTPClient defaults to one that gives each attempt 30 seconds.
	HTTPClient *http.Client
}

// Client is safe for concurrent use.
type Client struct {
	base    *url.URL
	options Options
	*schemaMemo
}

type schemaMemo = enforced.Memo

// New returns a client of the server at a URL such as http://127.0.0.1:7070. It does not connect.
func New(serverURL string, options Options) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(serverURL, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the server's URL must look like http://127.0.0.1:7070")
	}
	if options.Token = strings.TrimSpace(options.Token); strings.ContainsFunc(options.Token, unicode.IsControl) {
		return nil, errors.New("the token holds a control character")
	}
	options.RetryFor = cmp.Or(options.RetryFor, 15*time.Second)
	if options.HTTPClient == nil {
		options.HTTPClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 128, IdleConnTimeout: 90 * time.Second,
			DisableCompression: isLoopback(base.Hostname()), // it would cost both sides time, and save none
		}}
	}
	return &Client{base, options, new(schemaMemo)}, nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host) // a name is no address
	return host == "localhost" || address.IsLoopback()
}

// Commit runs a transaction, under a random idempotency key if it has none. A nil
// error means that it is durable. [ledger.ErrOutcomeUnknown] means that retries ran
// out without an answer; any other error means that it wrote nothing. Refusals are not
// remembered: if one follows an attempt that went unanswered, that attempt may still apply, once.
//
// HTTP carries one name: OnBehalfOf, or else Actor. A server with tokens keeps it
// as on-behalf-of, under the token's actor. A server without keeps it as the actor.
func (c *Client) Commit(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	result, _, err := c.commit(ctx, tx, nil)
	return result, err
}

// CommitAndWait is Commit, and then waits until SQL can see the commit. If the
// server's patience runs out first, the write stands and visible is false.
func (c *Client) CommitAndWait(ctx context.Context, tx ledger.Transaction) (result ledger.Result, visible bool, err error) {
	result, status, err := c.commit(ctx, tx, url.Values{"wait": {httpwire.WaitWarehouse}})
	return result, err == nil && status == http.StatusOK, err
}

// CommitAndFollow is Commit, and then waits for the follow-ups. The result says where they stand: they may have been
// compensated, or not have ended when the server's patience ran out. To wait longer, repeat it under the same idempotency key.
func (c *Client) CommitAndFollow(ctx context.Context, tx ledger.Transaction) (ledger.Result, error) {
	result, _, err := c.commit(ctx, tx, url.Values{"wait": {httpwire.WaitFollowUps}})
	return result, err
}

func (c *Client) commit(ctx context.Context, tx ledger.Transaction, query url.Values) (ledger.Result, int, error) {
	key := cmp.Or(tx.IdempotencyKey, commitfield.MadeUpPrefix+rand.Text())
	if strings.ContainsFunc(key, unicode.IsControl) || strings.TrimSpace(key) != key {
		return ledger.Result{}, 0, ledger.ErrInvalid.Errorf("an idempotency key cannot carry control characters or outer spaces over HTTP")
	}
	body, err := encodeTransaction(tx, httpwire.InPlaceOfHeaders{})
	if err != nil {
		return ledger.Result{}, 0, err
	}
	tx.Reason = "" // the body has it
	header := originHeader(tx.Origin)
	header.Set("Content-Type", "application/json")
	header.Set(httpwire.IdempotencyKey, key)
	var replayed bool
	result, status, err := do[ledger.Result](ctx, c, request{http.MethodPost, "/v1/transactions", query, header, body, &replayed})
	// Under a key of its own making, only this call can have made the commit.
	result.Replayed = replayed && tx.IdempotencyKey != ""
	return result, status, err
}

func encodeTransaction(tx ledger.Transaction, headers httpwire.InPlaceOfHeaders) ([]byte, error) {
	body, err := json.Marshal(struct {
		Ops          []ledger.Op          `json:"ops"`
		AcrossGroups bool                 `json:"across_groups,omitzero"`
		IfCommit     *int64               `json:"if_commit,omitzero"`
		IfCommits    map[ledger.Key]int64 `json:"if_commits,omitempty"`
		Reads        []ledger.Span        `json:"reads,omitzero"`
		Reason       string               `json:"reason,omitzero"`
		Then         []ledger.Step        `json:"then,omitzero"`
		Compensate   []ledger.Op          `json:"compensate,omitzero"`
		httpwire.InPlaceOfHeaders
	}{tx.Ops, tx.AcrossGroups, tx.IfCommit, tx.IfCommits, tx.Reads, tx.Reason, tx.Then, tx.Compensate, headers})
	if err != nil || len(body) > ledger.MaxTransactionBytes || tx.ValidateOrigin() != nil {
		// The server might hang up on this before it could say why.
		err = cmp.Or(rules.Validate(tx), err)
	}
	return body, err
}

func originHeader(o ledger.Origin) http.Header {
	header := http.Header{}
	for name, text := range map[string]string{httpwire.Actor: cmp.Or(o.OnBehalfOf, o.Actor), httpwire.Reason: o.Reason, httpwire.CorrelationID: o.CorrelationID} {
		if text != "" {
			header.Set(name, url.PathEscape(text))
		}
	}
	return header
}

// Get returns a key's live record, or the revision that options name.
func (c *Client) Get(ctx context.Context, key ledger.Key, options ledger.GetOptions) (ledger.Record, error) {
	query := url.Values{}
	if options.Rev != nil {
		query.Set("rev", strconv.FormatInt(*options.Rev, 10))
	}
	setTime(query, options.At)
	setNonZero(query, "max_age", options.MaxAge)
	setNonZero(query, "tentative", options.Tentative)
	return get[ledger.Record](ctx, c, key.Validate(), "/v1/records/", key, query)
}

// List returns a page of a collection's live records.
func (c *Client) List(ctx context.Context, collection ledger.Collection, options ledger.ListOptions) (ledger.Page, error) {
	query := pageQuery(options.Limit, options.After)
	setNonZero(query, "from_seq", options.FromSeq)
	setNonZero(query, "fields", options.Fields)
	setTime(query, options.At)
	if options.Descending {
		query.Set("order", "desc")
	}
	return get[ledger.Page](ctx, c, collection.Validate(), "/v1/records/", ledger.Key(collection), query)
}

// History returns a page of a key's revisions, oldest first, each with who wrote it and why.
func (c *Client) History(ctx context.Context, key ledger.Key, options ledger.HistoryOptions) (ledger.HistoryPage, error) {
	return get[ledger.HistoryPage](ctx, c, key.Validate(), "/v1/history/", key, pageQuery(options.Limit, options.After))
}

// Changes returns a page of a group's commits, with their documents. Package offline keeps a copy by it.
func (c *Client) Changes(ctx context.Context, group ledger.Key, options ledger.ChangesOptions) (ledger.ChangesPage, error) {
	query := pageQuery(options.Limit, options.After)
	setNonZero(query, "since", options.Since)
	setNonZero(query, "state", options.State)
	setTime(query, options.At)
	return get[ledger.ChangesPage](ctx, c, group.ValidateGroup(), "/v1/changes/", group, query)
}

// GetMany returns each key's live record, or nil where there is none. It takes up to [ledger.MaxGetKeys] keys of any groups, and is no snapshot.
func (c *Client) GetMany(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	return c.getMany(ctx, keys, false)
}

// Snapshot is GetMany at one moment, for keys of up to [ledger.MaxGroups] groups. It shows all of each transaction, or none.
func (c *Client) Snapshot(ctx context.Context, keys []ledger.Key) ([]*ledger.Record, error) {
	return c.getMany(ctx, keys, true)
}

func (c *Client) getMany(ctx context.Context, keys []ledger.Key, snapshot bool) ([]*ledger.Record, error) {
	body, err := json.Marshal(struct {
		Keys     []ledger.Key `json:"keys"`
		Snapshot bool         `json:"snapshot,omitzero"`
	}{keys, snapshot})
	if err = cmp.Or(ledger.ValidateKeys(keys), err); err != nil {
		return nil, err
	}
	gotten, _, err := do[httpwire.Gotten](ctx, c, request{method: http.MethodPost, path: "/v1/get", body: body})
	return gotten.Records, err
}

// Find returns a page of a kind's live records that match. Where a sorted or unique line serves the
// search, the front answers. Otherwise the warehouse does, which trails it by the backlog.
func (c *Client) Find(ctx context.Context, kind string, options ledger.FindOptions) (ledger.RecordPage, error) {
	query := search.Parameters(options)
	setNonZero(query, "limit", options.Limit)
	setNonZero(query, "under", options.Under)
	setNonZero(query, "strong", options.Strong)
	setNonZero(query, "fields", options.Fields)
	return get[ledger.RecordPage](ctx, c, cmp.Or(ledger.Collection(kind).Validate(), options.Validate()), "/v1/find/", ledger.Key(kind), query)
}

// Feed returns a page of every group's commits, in the order in which SQL came to see them.
func (c *Client) Feed(ctx context.Context, options ledger.FeedOptions) (ledger.FeedPage, error) {
	query := pageQuery(options.Limit, options.After)
	setNonZero(query, "under", options.Under)
	setNonZero(query, "of_kind", options.Kind)
	return get[ledger.FeedPage](ctx, c, options.Validate(), "/v1/feed", "", query)
}

// Export returns a page of all live records.
func (c *Client) Export(ctx context.Context, options ledger.ExportOptions) (ledger.RecordPage, error) {
	query := pageQuery(0, options.After)
	setNonZero(query, "under", options.Under)
	setNonZero(query, "of_kind", options.Kind)
	setTime(query, options.At)
	return get[ledger.RecordPage](ctx, c, nil, "/v1/export", "", query)
}

// Schema returns the source of the schema that the server enforces, or "" if it has none.
func (c *Client) Schema(ctx context.Context) (string, error) {
	described, err := get[httpwire.Schema](ctx, c, nil, "/v1/schema", "", nil)
	return described.Source, err
}

// Status says how far the warehouse is behind.
func (c *Client) Status(ctx context.Context) (ledger.Status, error) {
	return get[ledger.Status](ctx, c, nil, "/v1/status", "", nil)
}

// Ready returns nil if the server's store answers and takes writes.
func (c *Client) Ready(ctx context.Context) error {
	_, err := get[struct{}](ctx, c, nil, "/ready", "", nil)
	return err
}

// get fails first with invalid, since a bad key could name another route.
func get[T any](ctx context.Context, c *Client, invalid error, route string, key ledger.Key, query url.Values) (value T, err error) {
	if invalid != nil {
		return value, invalid
	}
	value, _, err = do[T](ctx, c, request{method: http.MethodGet, path: route + httpwire.EscapePath(key), query: query})
	return value, err
}

func pageQuery(limit int, after ledger.Cursor) url.Values {
	query := url.Values{}
	setNonZero(query, "limit", limit)
	setNonZero(query, "after", after)
	return query
}

func setNonZero[T comparable](query url.Values, name string, value T) {
	var zero T
	if value != zero {
		query.Set(name, fmt.Sprint(value))
	}
}

func setTime(query url.Values, at time.Time) {
	if !at.IsZero() {
		query.Set("at", at.UTC().Format(time.RFC3339Nano))
	}
}
