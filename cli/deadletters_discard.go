package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pinflow/editor/api"
)

// idsPerCall fit in the body of one call.
const idsPerCall = 100_000

type discardCommand struct {
	Yes            bool   `short:"y" help:"Do not ask."`
	Reason         string `placeholder:"TEXT" help:"Why; kept in the audit trail."`
	jsonFlag       `embed:""`
	selectionFlags `embed:""`
}

func (*discardCommand) Help() string {
	return `Unless it is given just one id, it says how many there are and asks. Discarded records stay in the history until retention removes them.

Examples:

	pinflow deadletters discard ID
	pinflow deadletters discard --flow orders --text 'test customer' --reason 'Test data'
	pinflow deadletters discard --all --yes`
}

func (c *discardCommand) Run(parent *deadLettersCommand) error {
	selection, err := c.selecting()
	if err != nil {
		return err
	}
	server, err := parent.Connection.client()
	if err != nil {
		return err
	}
	selections := []api.Selecting{selection}
	if !c.Yes && len(c.IDs) != 1 {
		if selections, err = confirmDiscard(server, selection); err != nil {
			return err
		}
	}
	var total api.Discarded
	for _, selection := range selections {
		var done api.Discarded
		if err := server.post("deadletters/discard", api.DiscardRequest{Selecting: selection, Reason: c.Reason}, &done); err != nil {
			return err
		}
		total.Discarded += done.Discarded
	}
	if c.JSON {
		err = printJSON(total)
	} else {
		fmt.Printf("Discarded %s.\n", count(total.Discarded, "dead letter"))
	}
	if missing := len(distinct(c.IDs)) - total.Discarded; missing > 0 {
		return fmt.Errorf("%s not in the inbox", count(missing, "id"))
	}
	return err
}

// confirmDiscard gives the very dead letters that it counted, so that none that arrives meanwhile goes unseen.
func confirmDiscard(server *client, selection api.Selecting) (confirmed []api.Selecting, err error) {
	ids := distinct(selection.IDs)
	if selection.Filter != nil {
		err = server.eachPage(selection.Filter, pageSize, func(page api.List[api.DeadLetter]) bool {
			for _, letter := range page.Items {
				ids = append(ids, letter.ID.String())
			}
			return true
		})
	}
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if !isTerminal(os.Stdin) {
		return nil, wrongCall("this would discard %s; add --yes to do so", count(len(ids), "dead letter"))
	}
	fmt.Fprintf(os.Stderr, "Discard %s without sending? [y/N] ", count(len(ids), "dead letter"))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return nil, errors.New("nothing was discarded")
	}
	for part := range slices.Chunk(ids, idsPerCall) {
		confirmed = append(confirmed, api.Selecting{IDs: part})
	}
	return confirmed, nil
}

func distinct(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
