package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
)

type tokenCommand struct {
	Tokens string       `required:"" placeholder:"FILE" help:"The tokens file, which is created if need be."`
	Actor  string       `required:"" help:"The name that its writes are recorded under."`
	Role   httpapi.Role `default:"write" enum:"read,write,admin" help:"One of ${enum}."`
	Prefix []string     `sep:"none" placeholder:"KEY" help:"Reach only this key or collection, and all beneath it. May be repeated."`
}

func (c *tokenCommand) Run() error {
	token, secret, err := httpapi.NewToken(c.Actor, c.Role, c.Prefix...)
	if err != nil {
		return usageError{err}
	}
	line, err := token.Line()
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(c.Tokens); len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		line = append([]byte("\n"), line...)
	}
	file, err := os.OpenFile(c.Tokens, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Added to %s, which a server reads when it starts. The token is shown only now:\n", c.Tokens)
	fmt.Println(secret)
	return nil
}
