package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/internal/text/terminal"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type rolesCommand struct {
	RolePrefix string `default:"daifuku" help:"Starts the roles' names. Roles belong to a whole cluster, so give each warehouse in one its own."`
	Print      bool   `help:"Print the script, and run nothing."`
}

func (c *rolesCommand) Run(ctx context.Context, g *globals) error {
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		var refusal error
		if !c.Print {
			if refusal = w.CreateRoles(ctx, c.RolePrefix); refusal == nil {
				fmt.Printf("%[1]s_analyst reads, %[1]s_operator also asks for changes, and %[1]s_replicator ships\n"+
					"%[1]s_reader reads all but personal values, and %[1]s_approver decides on jobs\n"+
					"give one to a user with: GRANT %[1]s_analyst TO NAME\n", c.RolePrefix)
			}
			if !errors.Is(refusal, warehouse.ErrMayNotGrant) {
				return refusal
			}
			refusal = fmt.Errorf("%w; give the script that was printed to an administrator, and then run this again as the owner", refusal)
		}
		script, err := w.RolesScript(ctx, c.RolePrefix)
		fmt.Print(script)
		return cmp.Or(err, refusal)
	})
}

type grantCommand struct {
	Role       string   `arg:"" optional:"" help:"A role or a login in PostgreSQL. Without one, list the limits."`
	Under      []string `env:"-" xor:"reach" sep:"none" placeholder:"KEY" help:"Keep it to what is at and beneath this key or collection. Repeat it for several."`
	Everything bool     `env:"-" xor:"reach" help:"Take its limit away."`
	JSON       bool     `name:"json" help:"List them as JSON, a role a line."`
}

func (*grantCommand) Help() string {
	return "Run it as the warehouse's owner. It replaces the role's limit, and gives no right: grant it one of the roles that daifuku roles makes, too."
}

func (c *grantCommand) Run(ctx context.Context, g *globals) error {
	if (c.Role != "") != (c.Under != nil || c.Everything) {
		return usagef("give a role with --under or --everything, or else neither")
	}
	return g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		if c.Role == "" {
			return c.list(ctx, w)
		}
		var under []ledger.Key
		for _, path := range c.Under {
			under = append(under, ledger.Key(path))
		}
		err := w.LimitRole(ctx, c.Role, under...)
		if err == nil && c.Everything {
			fmt.Printf("%s has no limit of its own\n", terminal.Printable(c.Role))
		} else if err == nil {
			fmt.Printf("%s is limited to the keys under %s\n", terminal.Printable(c.Role), strings.Join(c.Under, ", "))
		}
		return err
	})
}

func (c *grantCommand) list(ctx context.Context, w *warehouse.Warehouse) error {
	limits, err := w.Port().Limits(ctx)
	return cmp.Or(err, printList(limits, c.JSON, []string{"ROLE", "UNDER"}, func(l exchange.Limit) []string {
		if !l.Exists {
			l.Role += " (dropped or renamed)"
		}
		return []string{l.Role, strings.Join(l.Under, " ")}
	}))
}
