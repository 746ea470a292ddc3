package main

import (
	"context"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/daifuku-ledger/daifuku/cmd/daifuku/internal/infer"
	"github.com/daifuku-ledger/daifuku/internal/generate"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/warehouse"
)

type schemaCommand struct {
	Check      schemaCheck `cmd:"" help:"Check a schema file."`
	Go         schemaGo    `cmd:"" help:"Print Go types."`
	JSONSchema schemaJSON  `cmd:"" name:"json-schema" help:"Print JSON Schema."`
	SQL        schemaSQL   `cmd:"" name:"sql" help:"Print the typed tables' SQL."`
	DBT        schemaDBT   `cmd:"" name:"dbt" help:"Print dbt sources for the typed tables."`
	Map        schemaMap   `cmd:"" help:"Print a mind map."`
	Apply      schemaApply `cmd:"" help:"Give the warehouse this schema and, if it has indexes or business rules, the ledger."`
	Infer      schemaInfer `cmd:"" help:"Draft a schema from the warehouse's live records."`
}

// schemaFlag is for the commands that take a schema if they are given one.
type schemaFlag struct {
	Schema string `placeholder:"FILE" help:"The schema file, *.daifuku."`
}

func (f schemaFlag) load() (*schema.Schema, error) {
	if f.Schema == "" {
		return nil, nil
	}
	return schema.Load(f.Schema)
}

type schemaFile struct {
	File string `arg:"" help:"The schema file, *.daifuku."`
}

// print writes nothing unless all went well, so that a redirection never gets half a file.
func (f schemaFile) print(render func(*schema.Schema) ([]byte, error)) error {
	s, err := schema.Load(f.File)
	if err != nil {
		return err
	}
	out, err := render(s)
	if err == nil {
		_, err = os.Stdout.Write(out)
	}
	return err
}

type (
	schemaCheck struct {
		schemaFile `embed:""`
	}
	schemaSQL struct {
		schemaFile `embed:""`
	}
	schemaDBT struct {
		schemaFile `embed:""`
	}
	schemaGo struct {
		schemaFile `embed:""`
		Package    string `default:"model" help:"The Go package's name."`
	}
	schemaJSON struct {
		schemaFile `embed:""`
		Kind       string `help:"Describe only this kind's document."`
	}
	schemaMap struct {
		schemaFile `embed:""`
		Format     string `enum:"svg,mermaid" default:"svg" help:"svg or mermaid."`
	}
	schemaInfer struct{}
)

func (c *schemaCheck) Run() error {
	return c.print(func(s *schema.Schema) (out []byte, _ error) {
		for _, k := range s.Kinds() {
			out = fmt.Appendf(out, "%s:", k.KeyShape())
			for _, t := range k.Tables() {
				out = fmt.Appendf(out, " report.%s", t.Name)
			}
			out = append(out, '\n')
		}
		for _, x := range s.Indexes() {
			if t := x.Terms[0]; x.In == nil && (t.Type() == schema.Time || t.Type() == schema.Date || t.Type() == schema.Int) {
				fmt.Fprintf(os.Stderr, "%s: warning: if %s only rises, %s puts every new entry in one place, where Datastore takes about 500 writes a second; "+
					"to spread them, put another field first, or keep it in a kind above\n", x.Position, t.Name, x)
			}
		}
		return fmt.Appendf(out, "%s is valid\n", c.File), nil
	})
}

func (c *schemaSQL) Run() error {
	return c.print(func(s *schema.Schema) ([]byte, error) { return []byte(warehouse.SchemaSQL(s)), nil })
}

func (c *schemaDBT) Run() error { return c.print(warehouse.SchemaDBT) }

func (c *schemaGo) Run() error {
	if !token.IsIdentifier(c.Package) {
		return usagef("--package takes a Go name, not %q", c.Package)
	}
	return c.print(func(s *schema.Schema) ([]byte, error) { return generate.Go(s, c.Package) })
}

func (c *schemaJSON) Run() error {
	return c.print(func(s *schema.Schema) ([]byte, error) {
		only, problem := s.Find(c.Kind)
		if only == nil && c.Kind != "" {
			return nil, usagef("--kind: %s", problem)
		}
		return generate.JSONSchema(s, only)
	})
}

func (c *schemaMap) Run() error {
	draw := generate.SVG
	if c.Format == "mermaid" {
		draw = generate.Mermaid
	}
	title := strings.TrimSuffix(filepath.Base(c.File), filepath.Ext(c.File))
	return c.print(func(s *schema.Schema) ([]byte, error) { return draw(s, strings.ToValidUTF8(title, "?")), nil })
}

func (schemaInfer) Run(ctx context.Context, g *globals) error {
	var survey infer.Survey
	if err := g.withWarehouse(ctx, func(w *warehouse.Warehouse) error {
		return w.Port().EachLive(ctx, func(r ledger.Record) { survey.Add(r.Key, r.Doc) })
	}); err != nil {
		return err
	}
	source, caveats, err := survey.Draft()
	for _, caveat := range caveats {
		fmt.Printf("# Note: %s.\n", caveat)
		fmt.Fprintln(os.Stderr, "daifuku:", caveat)
	}
	fmt.Print(source)
	return err
}
