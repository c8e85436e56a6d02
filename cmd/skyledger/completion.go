package main

import "fmt"

// completionScripts have the shell ask this program, which answers from its own flags.
var completionScripts = map[string]string{
	"bash": "complete -o default -C skyledger skyledger",
	"zsh":  "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C skyledger skyledger",
	"fish": "complete -c skyledger -a '(env COMP_LINE=(commandline -cp) skyledger)'",
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" env:"-" help:"bash, zsh or fish."`
}

// Run is called by kong.
func (c *completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}
