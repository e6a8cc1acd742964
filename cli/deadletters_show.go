package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"pinflow/editor/api"
)

type showCommand struct {
	Raw  bool   `xor:"form" help:"Write only the payload, byte for byte. On a terminal it is escaped."`
	JSON bool   `name:"json" xor:"form" help:"Print JSON."`
	ID   string `arg:"" help:"The dead letter's id."`
}

func (*showCommand) Help() string {
	return `Examples:

	pinflow deadletters show ID
	pinflow deadletters show ID --raw > order.json`
}

// shownLetter is a dead letter with its record and its chain.
type shownLetter struct {
	api.DeadLetterDetails
	Chain []api.Exchange `json:"chain"`
}

func (c *showCommand) Run(parent *deadLettersCommand) error {
	if err := checkIDs(c.ID); err != nil {
		return err
	}
	server, err := parent.Connection.client()
	if err != nil {
		return err
	}
	if c.Raw {
		return c.writePayload(server)
	}
	var letter shownLetter
	if err := server.get("deadletters/"+c.ID, nil, &letter); err != nil {
		return err
	}
	var chain api.Chain
	if err := server.get("xchanges/retrytree", url.Values{"id": {c.ID}}, &chain); err != nil {
		return err
	}
	if letter.Chain = chain.Items; c.JSON {
		return printJSON(letter)
	}
	return letter.print()
}

func (c *showCommand) writePayload(server *client) error {
	body, err := server.open(context.Background(), http.MethodGet, "deadletters/"+c.ID+"/payload", nil, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	payload, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("the download broke off: %w", err)
	}
	if isTerminal(os.Stdout) {
		payload = []byte(escaped(string(payload)) + "\n")
	}
	_, err = os.Stdout.Write(payload)
	return err
}

func (l shownLetter) print() error {
	table := newTable()
	fmt.Fprintf(table, "Dead letter\t%s\nFlow\t%s, revision %d\nNode\t%s\nFailed in\t%s\nFailed at\t%s UTC\nRecord\t%s\n",
		l.ID, escaped(l.Flow), l.Revision, escaped(l.Node), escaped(l.FailedNode), l.FailedAt.Format(time.DateTime), l.RecordID)
	if l.Reason != "" {
		fmt.Fprintf(table, "Reason\t%s\n", escaped(l.Reason))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Properties)) {
		fmt.Fprintf(table, "%s\t%s\n", escaped(name), escaped(l.Properties[name]))
	}
	fmt.Fprintln(table, "\nATTEMPT\tSTARTED (UTC)\tSTATUS\tERROR")
	for _, x := range l.Chain {
		attempt := fmt.Sprint(x.Attempt)
		if x.Manual {
			attempt += " by hand"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", attempt, x.StartedOn.Format(time.DateTime), escaped(string(x.Status)), brief(x.Error))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	printBlock("Error", l.Error)
	printBlock("Error behind the failure pin", l.PinError)
	printBlock("Meta", l.Meta)
	heading := "Payload, " + count(l.PayloadSize, "byte")
	if l.Cut {
		heading += "; this is its start, and --raw gives all"
	}
	printBlock(heading, l.Payload)
	return nil
}
