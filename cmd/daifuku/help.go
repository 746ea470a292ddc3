package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// examples has a command a line. The help of a command shows those that start with its name.
//
//go:embed examples.txt
var examples string

const firstSteps = `  daifuku dev                            # then open http://127.0.0.1:7070
  daifuku put Show/1 '{"free": 2}'       # in a second terminal
  daifuku history Show/1
`

func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	showOneVariable(ctx)
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	shown := firstSteps
	if command := ctx.Selected(); command != nil {
		shown = ""
		for line := range strings.Lines(examples) {
			if strings.HasPrefix(strings.TrimSpace(line)+" ", command.FullPath()+" ") {
				shown += "  " + line
			}
		}
	}
	_, err := fmt.Fprint(ctx.Stdout, "\nExamples:\n", shown)
	return err
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Each has the shell call daifuku with COMP_LINE set, and fall back on the names of files.
var completions = map[string]string{
	"bash": "complete -o default -C daifuku daifuku",
	"zsh":  "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\ncomplete -o default -C daifuku daifuku",
	"fish": "complete -c daifuku -a '(env COMP_LINE=(commandline -cp) daifuku)'",
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completions[c.Shell])
	return err
}

// These are set by the linker's flags. Otherwise Go's own record of the build stands in.
var version, commit string

type versionCommand struct{}

func (versionCommand) Run() error {
	info, _ := debug.ReadBuildInfo()
	_, err := fmt.Println(describeBuild(cmp.Or(info, new(debug.BuildInfo))))
	return err
}

func describeBuild(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	source := "commit " + cmp.Or(commit, settings["vcs.revision"], "not recorded")
	if settings["vcs.modified"] == "true" {
		source += " with changes"
	}
	return fmt.Sprintf("daifuku %s, %s, %s/%s, %s", cmp.Or(version, info.Main.Version, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH, source)
}
