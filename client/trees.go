package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Tree returns the live records at and beneath a key, as of one commit.
func (c *Client) Tree(ctx context.Context, key ledger.Key) (ledger.Tree, error) {
	return c.TreeWith(ctx, key, ledger.TreeOptions{})
}

// TreeWith is Tree as it stood at a time, or with only some fields.
func (c *Client) TreeWith(ctx context.Context, key ledger.Key, options ledger.TreeOptions) (ledger.Tree, error) {
	query := url.Values{}
	setNonZero(query, "fields", options.Fields)
	setTime(query, options.At)
	return get[ledger.Tree](ctx, c, key.Validate(), "/v1/tree/", key, query)
}

// DeleteTree deletes a key and every live record beneath it. Their history stays. If the schema keeps any of them, it deletes none.
// It takes as long as ctx allows. After an error part may be deleted; calling it again carries on.
func (c *Client) DeleteTree(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	return c.changeTree(ctx, http.MethodDelete, "/v1/tree/", key, origin)
}

// UndoTree brings back what the latest DeleteTree of a key deleted, but for records that have since been erased or written again. It is safe to repeat.
// If the schema refuses some, it brings back the others, and then returns the first refusal.
func (c *Client) UndoTree(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	return c.changeTree(ctx, http.MethodPost, "/v1/undo-tree/", key, origin)
}

func (c *Client) changeTree(ctx context.Context, method, route string, key ledger.Key, origin ledger.Origin) (ledger.TreeChange, error) {
	if err := cmp.Or(key.Validate(), origin.ValidateOrigin()); err != nil {
		return ledger.TreeChange{}, err
	}
	done, _, err := do[ledger.TreeChange](ctx, c.patient(), request{method: method, path: route + httpwire.EscapePath(key), header: originHeader(origin)})
	return done, err
}
