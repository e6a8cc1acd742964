package cli

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts only ask the hidden command "complete", so they never fall behind the flags.
//
//go:embed completion
var completionScripts embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Put the line for your shell into its start-up file.

Examples:

	eval "$(pinflow completion bash)"    # ~/.bashrc
	eval "$(pinflow completion zsh)"     # ~/.zshrc, after compinit
	pinflow completion fish | source     # ~/.config/fish/config.fish`
}

func (c *completionCommand) Run(p *program) error {
	script, err := completionScripts.ReadFile("completion/pinflow." + c.Shell)
	if err == nil {
		_, err = fmt.Print(strings.ReplaceAll(string(script), "pinflow", p.name))
	}
	return err
}

// completeCommand prints what the last of some words may become.
type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c *completeCommand) Run(call *kong.Context) error {
	if len(c.Words) == 0 {
		return nil
	}
	before, last := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, word := range offers(call.Model.Node, before, strings.HasPrefix(last, "-")) {
		if strings.HasPrefix(word, last) {
			fmt.Println(word)
		}
	}
	return nil
}

// offers gives the words that may follow others. None stands for any file.
func offers(command *kong.Node, before []string, wantsFlag bool) (words []string) {
	var awaiting *kong.Flag
	for _, word := range before {
		child := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=": // bash makes three words of --flag=value
		case awaiting != nil:
			awaiting = nil
		case child >= 0:
			command = command.Children[child]
		default:
			awaiting = flagWithValue(command, word)
		}
	}
	switch {
	case awaiting != nil:
		return choices(awaiting.Value)
	case wantsFlag:
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			words = append(words, "--"+flag.Name)
		}
	case len(command.Positional) > 0:
		return choices(command.Positional[0])
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return words
}

func flagWithValue(command *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(command.AllFlags(false)...) {
		if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}

func choices(value *kong.Value) []string {
	if value.Enum == "" {
		return nil
	}
	return value.EnumSlice()
}
