package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const variablePrefix = "DAIFUKU"

// eachCommand visits a command and all beneath it.
func eachCommand(command *kong.Node, visit func(*kong.Node)) {
	visit(command)
	for _, child := range command.Children {
		eachCommand(child, visit)
	}
}

// addOwnVariables gives each command's flag a variable that no other command reads, such as
// DAIFUKU_IMPORT_KEY. It comes before the one that all flags of that name share.
func addOwnVariables(k *kong.Kong) error {
	eachCommand(k.Model.Node, func(command *kong.Node) {
		var path string
		for c := command; c.Parent != nil; c = c.Parent {
			path = "_" + strings.ToUpper(strings.ReplaceAll(c.Name, "-", "_")) + path
		}
		for _, flag := range command.Flags {
			if path != "" && len(flag.Envs) > 0 {
				name := strings.TrimPrefix(flag.Envs[0], variablePrefix)
				if command.Parent.DefaultCmd == command { // which is run by its parent's name too
					flag.Envs = slices.Insert(flag.Envs, 0, variablePrefix+path[:strings.LastIndex(path, "_")]+name)
				}
				flag.Envs = slices.Insert(flag.Envs, 0, variablePrefix+path+name)
				flag.Tag.Envs = flag.Envs
			}
		}
	})
	return nil
}

// BeforeReset keeps the commands that are not run from reading variables. A value that suits one flag may be an error for its namesake.
func (*commandLine) BeforeReset(ctx *kong.Context) error { //nolint:unparam // kong requires the result
	running := ctx.Flags()
	eachCommand(ctx.Model.Node, func(command *kong.Node) {
		for _, flag := range command.Flags {
			if !slices.Contains(running, flag) {
				flag.Envs, flag.Tag.Envs = nil, nil
			}
		}
	})
	return nil
}

// showOneVariable leaves each flag the variable that its help should name: the command's own, if a namesake means something else.
func showOneVariable(ctx *kong.Context) {
	for _, flag := range ctx.Flags() {
		if len(flag.Envs) < 2 {
			continue
		}
		shown := flag.Envs[len(flag.Envs)-1:]
		eachCommand(ctx.Model.Node, func(command *kong.Node) {
			if slices.ContainsFunc(command.Flags, func(other *kong.Flag) bool { return other.Name == flag.Name && other.Help != flag.Help }) {
				shown = flag.Envs[:1]
			}
		})
		flag.Tag.Envs = shown
	}
}
