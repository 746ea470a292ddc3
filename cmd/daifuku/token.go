package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/text/age"
)

type tokenCommand struct {
	Tokens string      `required:"" placeholder:"FILE" help:"The tokens file."`
	New    tokenNew    `cmd:"" default:"withargs" help:"Make a token, and add its hash to the file, which is created if need be."`
	List   tokenList   `cmd:"" help:"List the file's tokens."`
	Revoke tokenRevoke `cmd:"" help:"Take a token back. Servers refuse it within a second."`
}

type (
	tokenNew struct {
		Actor   string       `required:"" help:"The name that its writes are recorded under."`
		Role    httpapi.Role `default:"write" enum:"read,write,admin" help:"One of ${enum}."`
		Prefix  []string     `sep:"none" placeholder:"KEY" help:"Reach only this key or collection, and all beneath it. May be repeated."`
		Expires string       `placeholder:"TIME" help:"When it stops working: a length of time such as 90d, a time, or a day in UTC."`
	}
	tokenList struct {
		JSON bool `name:"json" help:"Print JSON, a token a line."`
	}
	tokenRevoke struct {
		Token string `arg:"" help:"Its id from the list, or an actor, whose tokens are then all revoked."`
	}
)

func (c *tokenNew) Run(parent *tokenCommand) error {
	token, secret, err := httpapi.NewToken(c.Actor, c.Role, c.Prefix...)
	if err == nil && c.Expires != "" {
		token.Expires, err = parseExpiry(c.Expires)
	}
	if err != nil {
		return usageError{err}
	}
	line, err := token.Line()
	if err != nil {
		return err
	}
	err = editFile(parent.Tokens, os.O_CREATE, func(old []byte) ([]byte, error) {
		if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
			old = append(old, '\n')
		}
		return append(old, line...), nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Added to %s, with the id %s. The token is shown only now:\n", parent.Tokens, idOf(token))
	fmt.Println(secret)
	return nil
}

func parseExpiry(text string) (time.Time, error) {
	var life age.Age
	var at moment
	if life.UnmarshalText([]byte(text)) == nil {
		return time.Now().Add(time.Duration(life)).UTC().Truncate(time.Millisecond), nil
	} else if at.UnmarshalText([]byte(text)) != nil || !at.After(time.Now()) {
		return time.Time{}, fmt.Errorf("--expires takes a length of time such as 90d, or a time or a day that is still to come, not %.40q", text)
	}
	return at.UTC(), nil
}

// idOf tells nothing of the secret.
func idOf(token *httpapi.Token) string { return fmt.Sprintf("%x", token.SHA256[:6]) }

func (c *tokenList) Run(parent *tokenCommand) error {
	type listed struct {
		ID    string `json:"id"`
		State string `json:"state"`
		*httpapi.Token
	}
	content, err := os.ReadFile(parent.Tokens)
	if err != nil {
		return err
	}
	lines, _, err := access.ParseLines(parent.Tokens, content)
	if err != nil {
		return err
	}
	var all []listed
	for _, line := range slices.DeleteFunc(lines, func(l access.Line) bool { return l.Token == nil }) {
		all = append(all, listed{idOf(line.Token), cmp.Or(line.Token.Ended(), "active"), line.Token})
	}
	return printList(all, c.JSON, []string{"ID", "ACTOR", "ROLE", "STATE", "EXPIRES", "PREFIXES"}, func(l listed) []string {
		expires := "never"
		if !l.Expires.IsZero() {
			expires = l.Expires.UTC().Format(time.RFC3339)
		}
		return []string{l.ID, l.Actor, string(l.Role), l.State, expires, strings.Join(l.Prefixes, ", ")}
	})
}

func (c *tokenRevoke) Run(parent *tokenCommand) error {
	var revoked int64
	err := editFile(parent.Tokens, 0, func(old []byte) (next []byte, _ error) {
		lines, _, err := access.ParseLines(parent.Tokens, old)
		for i := 0; i < len(lines) && err == nil; i++ {
			text, token := lines[i].Text, lines[i].Token
			if token != nil && (idOf(token) == c.Token || token.Actor == c.Token) {
				token.Revoked, revoked = true, revoked+1
				text, err = token.Line()
			}
			next = append(next, text...)
		}
		if err == nil && revoked == 0 {
			err = errors.New("no token has that id or actor; daifuku token list shows them")
		}
		return next, err
	})
	if err == nil {
		fmt.Printf("revoked %s\n", counted(revoked, "token"))
	}
	return err
}
