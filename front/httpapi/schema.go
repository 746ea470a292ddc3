package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

func (c *call) schema() error {
	var described struct {
		Source *string `json:"source"`
	}
	if s := c.front.Schema(); s != nil {
		described.Source = new(s.String())
	}
	return reply(c, http.StatusOK, "schema", described)
}

func (c *call) givenSchema() (*schema.Schema, error) {
	body, err := c.body("schema")
	if err != nil {
		return nil, err
	}
	var given httpwire.Schema
	if err := httpwire.Decode(body, &given); err != nil {
		return nil, err
	}
	s, err := schema.Parse("source", given.Source)
	if err != nil {
		return nil, ledger.ErrInvalid.Errorf("%v", err)
	}
	return s, nil
}

func (c *call) applySchema() error {
	var asked ledger.Transaction
	s, err := c.givenSchema()
	if err = cmp.Or(err, c.readOrigin(&asked)); err != nil {
		return err
	}
	c.liftDeadlines()
	// Once begun it is finished, whether or not its caller stays.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.r.Context()), time.Minute)
	defer cancel()
	version, err := c.front.ApplySchema(ctx, s, asked.Origin)
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, "version", version)
}

func (c *call) trySchema() error {
	s, err := c.givenSchema()
	if err != nil {
		return err
	}
	c.liftDeadlines()
	trial, err := c.front.TrySchema(c.r.Context(), s)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, "trial", trial)
}
