package main

import (
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func parseWith(t *testing.T, args string, variables ...string) *commandLine {
	t.Helper()
	line := new(commandLine)
	t.Run(args, func(t *testing.T) {
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		parser, err := newParser(t.Context(), line)
		testenv.Check(t, err)
		_, err = parser.Parse(strings.Fields(args))
		testenv.Check(t, err)
	})
	return line
}

func TestEachCommandHasItsOwnVariablesAndKeepsTheSharedOnes(t *testing.T) {
	own := []string{"DAIFUKU_KEY=old", "DAIFUKU_IMPORT_KEY=A/{id}", "DAIFUKU_AUDIT_CHECKPOINT_KEY=audit.key"}
	for want, got := range map[string]string{
		"A/{id}":        parseWith(t, "import a.csv", own...).Import.Key,
		"audit.key":     parseWith(t, "audit checkpoint", own...).Audit.Checkpoint.Key,
		"flag":          parseWith(t, "import a.csv --key flag", own...).Import.Key,
		"B/{id}":        parseWith(t, "import a.csv", "DAIFUKU_KEY=B/{id}").Import.Key,
		"old.key":       parseWith(t, "audit checkpoint", "DAIFUKU_KEY=old.key").Audit.Checkpoint.Key,
		"datastore://p": parseWith(t, "adopt", "DAIFUKU_ADOPT_FROM=datastore://p").Adopt.From,
		"":              parseWith(t, "restore", "DAIFUKU_ADOPT_FROM=datastore://p").Restore.From,
		"Old":           parseWith(t, "audit diff", "DAIFUKU_KIND=Other", "DAIFUKU_OF_KIND=Old").Audit.Diff.OfKind,
		"Flag":          parseWith(t, "audit diff --of-kind Flag").Audit.Diff.OfKind,
		"dir":           parseWith(t, "restore", "DAIFUKU_STORE=dir").Globals.Store,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	daifuku(t, "import", "--help").prints("($DAIFUKU_IMPORT_KEY)", "($DAIFUKU_ENCODING)", "($DAIFUKU_STORE)")
}

// get's --rev is a number, and export has no format html.
func TestVariableIsReadOnlyByTheCommandThatRuns(t *testing.T) {
	if got := parseWith(t, "delete A/1", "DAIFUKU_REV=*").Delete.Rev; got != "*" {
		t.Errorf("got %q", got)
	}
	if got := parseWith(t, "audit record A/1", "DAIFUKU_FORMAT=html").Audit.Record.Format; got != "html" {
		t.Errorf("got %q", got)
	}
	if got := parseWith(t, "job", "DAIFUKU_LIMIT=7").Job.List.Limit; got != 7 {
		t.Errorf("a command that is implied got %d", got)
	}
}
