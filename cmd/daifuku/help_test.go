package main

import (
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	shown := map[string]bool{}
	for example := range strings.Lines(examples) {
		// A shell splits the words, as it would for a reader.
		example, _, _ = strings.Cut(example, " >")
		words := strings.Split(strings.TrimSpace(testenv.Run(t, exec.Command("sh", "-c", `printf '%s\n' `+example)).Stdout), "\n")
		parser, err := newParser(t.Context(), new(commandLine))
		testenv.Check(t, err)
		parsed, err := parser.Parse(words[1:])
		if err != nil {
			t.Fatalf("%s: %v", example, err)
		}
		shown[parsed.Selected().Path()] = true
	}
	parser, err := newParser(t.Context(), new(commandLine))
	testenv.Check(t, err)
	for _, command := range parser.Model.Leaves(true) {
		if command.Type == kong.CommandNode && !shown[command.Path()] {
			t.Errorf("%s has no example", command.Path())
		}
	}
	daifuku(t, "--help").prints("Examples:\n  daifuku dev")
	daifuku(t, "audit", "--help").prints("\n  daifuku audit record ", "\n  daifuku audit verify ")
	if help := daifuku(t, "verify", "--help").prints("Examples:\n  daifuku verify\n"); strings.Contains(help, "audit verify") {
		t.Errorf("it shows another command's example:\n%s", help)
	}
}

func TestVersionNamesItsCommit(t *testing.T) {
	t.Parallel()
	daifuku(t, "version").prints("daifuku ", runtime.Version(), ", commit ")
	stamped := &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "0a1b2c"}, {Key: "vcs.modified", Value: "true"}}}
	for want, info := range map[string]*debug.BuildInfo{"commit 0a1b2c with changes": stamped, "commit not recorded": {}} {
		if got := describeBuild(info); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	daifuku(t, "completion", "bash").prints("-C daifuku daifuku")
	daifuku(t, "completion", "csh").fails(2, "bash")
	for typed, want := range map[string]string{"daifuku audit checkp": "checkpoint\n", "daifuku serve --no-rep": "--no-replicate\n", "daifuku export --format c": "csv\n"} {
		cmd := command(t)
		cmd.Env = append(cmd.Env, "COMP_LINE="+typed)
		if got := finish(t, cmd).prints(); got != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}
