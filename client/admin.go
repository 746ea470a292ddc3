package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/internal/text/age"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Erase removes every document that a key has had, for good, which needs an admin token. It takes as long as ctx
// allows. Unless the result is Done, the warehouse had not finished when the server's patience ran out, and will by itself.
// After an error part may be erased; calling it again carries on.
func (c *Client) Erase(ctx context.Context, key ledger.Key, options ledger.EraseOptions) (ledger.Erased, error) {
	if err := cmp.Or(key.Validate(), options.ValidateOrigin()); err != nil {
		return ledger.Erased{}, err
	}
	query := url.Values{}
	setNonZero(query, "subtree", options.Subtree)
	setNonZero(query, "personal", options.Personal)
	erased, _, err := do[ledger.Erased](ctx, c.patient(), request{
		method: http.MethodPost, path: "/v1/erase/" + httpwire.EscapePath(key), query: query, header: originHeader(options.Origin),
	})
	return erased, err
}

// Hold puts a key and all beneath it under legal hold, which needs an admin token. An erasure there then gets [ledger.ErrHeld].
func (c *Client) Hold(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.Hold, error) {
	return c.setHold(ctx, http.MethodPost, key, origin)
}

// ReleaseHold ends that. It returns [ledger.ErrNotFound] if the key has no hold of its own.
func (c *Client) ReleaseHold(ctx context.Context, key ledger.Key, origin ledger.Origin) (ledger.Hold, error) {
	return c.setHold(ctx, http.MethodDelete, key, origin)
}

func (c *Client) setHold(ctx context.Context, method string, key ledger.Key, origin ledger.Origin) (ledger.Hold, error) {
	if err := cmp.Or(key.Validate(), origin.ValidateOrigin()); err != nil {
		return ledger.Hold{}, err
	}
	hold, _, err := do[ledger.Hold](ctx, c, request{method: method, path: "/v1/holds/" + httpwire.EscapePath(key), header: originHeader(origin)})
	return hold, err
}

// ApplySchema makes the source of a schema the ledger's next version, unless it has had it before. It needs an
// admin token. New indexes are then built in the background, and [Client.Status] shows how far.
func (c *Client) ApplySchema(ctx context.Context, source string, origin ledger.Origin) (ledger.SchemaVersion, error) {
	body, err := json.Marshal(httpwire.Schema{Source: source})
	if err = cmp.Or(origin.ValidateOrigin(), err); err != nil {
		return ledger.SchemaVersion{}, err
	}
	version, _, err := do[ledger.SchemaVersion](ctx, c.patient(), request{method: http.MethodPut, path: "/v1/schema", header: originHeader(origin), body: body})
	return version, err
}

// TrySchema says how the source of a schema would suit the live records, and changes nothing. It needs an admin token, and takes as long as ctx allows.
func (c *Client) TrySchema(ctx context.Context, source string) (ledger.SchemaTrial, error) {
	body, err := json.Marshal(httpwire.Schema{Source: source})
	if err != nil {
		return ledger.SchemaTrial{}, ledger.ErrInvalid.Errorf("%v", err)
	}
	trial, _, err := do[ledger.SchemaTrial](ctx, c.patient(), request{method: http.MethodPost, path: "/v1/schema/try", body: body})
	return trial, err
}

// Verify has the server compare its front with its warehouse, which needs an admin token. It takes as
// long as ctx allows, and is not retried. An error means that the check could not finish; faults
// go to options.Found, and are counted in the result.
func (c *Client) Verify(ctx context.Context, options ledger.VerifyOptions) (result ledger.Verification, _ error) {
	query := url.Values{}
	setNonZero(query, "repair", options.Repair)
	err := follow(ctx, c, request{method: http.MethodPost, path: "/v1/verify", query: query}, func(event httpwire.VerifyEvent) (last bool, _ error) {
		switch {
		case event.Result != nil:
			if result = *event.Result; event.Error != "" {
				return true, errors.New(event.Error)
			}
		case event.Fault != nil && options.Found != nil:
			options.Found(*event.Fault)
		case event.Progress != nil && options.Progress != nil:
			options.Progress(*event.Progress)
		}
		return event.Result != nil, nil
	})
	return result, err
}

// Trim has the server remove old history from its front, which needs an admin token. It returns once that is done, and is not retried.
// Unless it is forced, it returns [ledger.ErrGuardFailed] for a time that no backup covers. After an error, calling it again carries on.
func (c *Client) Trim(ctx context.Context, options ledger.TrimOptions) (result ledger.Trimmed, _ error) {
	body, err := json.Marshal(httpwire.Trim{Before: options.Before, KeepKeys: age.Age(options.KeepKeys), Force: options.Force, DryRun: options.DryRun})
	if err != nil {
		return result, ledger.ErrInvalid.Errorf("%v", err)
	}
	header := originHeader(ledger.Origin{Actor: options.Actor})
	header.Set("Accept", httpwire.JSONLines)
	err = follow(ctx, c, request{method: http.MethodPost, path: "/v1/trim", header: header, body: body}, func(event httpwire.TrimEvent) (last bool, _ error) {
		switch {
		case event.Result != nil:
			if result = *event.Result; event.Error != nil {
				return true, event.Error
			}
		case event.Progress != nil && options.Progress != nil:
			options.Progress(*event.Progress)
		}
		return event.Result != nil, nil
	})
	return result, err
}

// RecordBackup notes that the warehouse has a backup, which began at a time. It needs an admin token. A trim may then remove what had been shipped by then.
func (c *Client) RecordBackup(ctx context.Context, began time.Time, actor string) error {
	body, err := json.Marshal(httpwire.Backup{At: began})
	if err != nil {
		return ledger.ErrInvalid.Errorf("%v", err)
	}
	_, _, err = do[httpwire.Backup](ctx, c, request{method: http.MethodPost, path: "/v1/backups", header: originHeader(ledger.Origin{Actor: actor}), body: body})
	return err
}

// follow sends a request once, and reads the events of its reply until the last.
func follow[Event any](ctx context.Context, c *Client, r request, take func(Event) (last bool, _ error)) error {
	call, err := c.newRequest(ctx, r)
	if err != nil {
		return err
	}
	response, err := c.patient().options.HTTPClient.Do(call)
	if err != nil {
		return c.noAnswer(errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return readResponse(response, nil).err
	}
	for events := jsontext.NewDecoder(response.Body); ; {
		var event Event
		if err := json.UnmarshalDecode(events, &event); err != nil {
			return fmt.Errorf("the report from %s was cut short: %w", c.base.Redacted(), err)
		} else if last, err := take(event); last {
			return err
		}
	}
}
