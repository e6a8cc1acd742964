package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/natefinch/atomic"
)

type exportCommand struct {
	Output      string `short:"o" placeholder:"FILE" help:"Write to this file, whole or not at all. Default: standard output."`
	filterFlags `embed:""`
}

func (*exportCommand) Help() string {
	return `Each line is one dead letter with its whole record, newest first. They stay in the inbox.

Examples:

	pinflow deadletters export --flow orders -o orders.jsonl
	pinflow deadletters export --since 1d | jq .payload`
}

func (c *exportCommand) Run(parent *deadLettersCommand) error {
	filters, err := c.filters()
	if err != nil {
		return err
	}
	server, err := parent.Connection.client()
	if err != nil {
		return err
	}
	lines, err := server.open(context.Background(), http.MethodGet, "deadletters/export", url.Values{"filter": filters}, nil)
	if err != nil {
		return err
	}
	defer lines.Close()
	switch {
	case c.Output != "" && c.Output != standardInput:
		err = atomic.WriteFile(c.Output, lines)
	case isTerminal(os.Stdout):
		err = printJSONLines(lines)
	default:
		_, err = io.Copy(os.Stdout, lines)
	}
	if err != nil {
		return fmt.Errorf("the export is not complete: %w", err)
	}
	return nil
}

func printJSONLines(lines io.Reader) error {
	for reader := bufio.NewReader(lines); ; {
		line, err := reader.ReadString('\n')
		fmt.Print(escapedJSON(line))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
