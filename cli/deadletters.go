package cli

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"pinflow/editor/api"
	"pinflow/engine/record"
)

// pageSize is the most that the API lists at once.
const pageSize = 1000

type deadLettersCommand struct {
	Connection serverFlags `embed:""`

	List    listCommand    `cmd:"" help:"List dead letters, newest first, or count them by cause."`
	Show    showCommand    `cmd:"" help:"Show one dead letter with its record and its attempts."`
	Retry   retryCommand   `cmd:"" help:"Run dead letters again, and wait for the results."`
	Export  exportCommand  `cmd:"" help:"Write dead letters with their records as JSON Lines."`
	Discard discardCommand `cmd:"" help:"Take dead letters out of the inbox without sending them."`
}

func (*deadLettersCommand) Help() string {
	return `Examples:

	pinflow deadletters list --by-cause                     # see why they failed
	pinflow deadletters retry ID                            # try one
	pinflow deadletters retry --cause CAUSE --rate 50       # send the rest`
}

// filterFlags are pointers, so that a script's empty variable is refused and does not select more.
type filterFlags struct {
	Flow   *string  `group:"Filters" placeholder:"ID" help:"Those of this flow."`
	Node   *string  `group:"Filters" placeholder:"ID" help:"Those whose branch this node owns, such as a Retry."`
	Cause  *string  `group:"Filters" placeholder:"ID" help:"Those of this cause, which list --by-cause gives."`
	Text   *string  `group:"Filters" placeholder:"TEXT" help:"Those with this text in their error, record id, properties or payload."`
	Since  *string  `group:"Filters" placeholder:"WHEN" help:"Those last tried since then: 90m, 2h or 3d ago, a day in UTC such as 2027-01-31, or 2027-01-31T09:00:00Z."`
	Filter []string `group:"Filters" sep:"none" placeholder:"FIELD:RULE:VALUE" help:"A filter as the API takes it, such as Status:1:BadResult. Can be repeated."`
}

// filters gives the flags as the API's filters.
func (f *filterFlags) filters() (filters []string, err error) {
	for _, flag := range []struct {
		name, prefix string
		value        *string
	}{
		{"flow", "Flow:1:", f.Flow},
		{"node", "Node:1:", f.Node},
		{"cause", "Cause:1:", f.Cause},
		{"text", "Text:4:", f.Text},
		{"since", "StartedOn:6:", startOf(f.Since)},
	} {
		if flag.value == nil {
			continue
		}
		if *flag.value == "" {
			return nil, wrongCall("--%s is empty", flag.name)
		}
		filters = append(filters, flag.prefix+*flag.value)
	}
	return append(filters, f.Filter...), nil
}

// startOf turns an age into a time. The server judges all else.
func startOf(since *string) *string {
	if since == nil {
		return nil
	}
	age, err := time.ParseDuration(*since)
	if number, isDays := strings.CutSuffix(*since, "d"); isDays {
		var n uint64
		n, err = strconv.ParseUint(number, 10, 14)
		age = days(float64(n))
	}
	if err != nil || age < 0 {
		return since
	}
	return new(time.Now().Add(-age).UTC().Format(time.RFC3339Nano))
}

// selectionFlags name the dead letters that a command changes.
type selectionFlags struct {
	filterFlags `embed:""`
	All         bool     `group:"Filters" help:"Every dead letter."`
	IDs         []string `arg:"" optional:"" name:"id" help:"Dead letters' ids, in place of filters."`
}

func (f *selectionFlags) selecting() (api.Selecting, error) {
	filters, err := f.filters()
	switch filtered := f.All || len(filters) > 0; {
	case err != nil:
		return api.Selecting{}, err
	case filtered && len(f.IDs) > 0:
		return api.Selecting{}, wrongCall("give ids or filters, not both")
	case filtered:
		return api.Selecting{Filter: append(filters, "DeadLetter:1:true")}, nil
	case len(f.IDs) == 0:
		return api.Selecting{}, wrongCall("say which dead letters: give their ids, a filter such as --flow, or --all")
	}
	return api.Selecting{IDs: f.IDs}, checkIDs(f.IDs...)
}

func checkIDs(ids ...string) error {
	for _, id := range ids {
		if _, err := record.ParseID(id); err != nil {
			return wrongCall("%.100q is not a dead letter's id", id)
		}
	}
	return nil
}

// eachPage gives visit the pages of dead letters that match, until it returns false. A search goes on where it stopped early.
func (c *client) eachPage(filters []string, size int, visit func(api.List[api.DeadLetter]) bool) error {
	for query := (url.Values{"filter": filters, "limit": {strconv.Itoa(size)}}); ; {
		var page api.List[api.DeadLetter]
		if err := c.get("deadletters", query, &page); err != nil {
			return err
		}
		if !visit(page) || page.Next == "" {
			return nil
		}
		query.Set("cursor", page.Next)
	}
}

func (c *client) deadLetter(id string) (letter api.DeadLetter, err error) {
	err = c.get("deadletters/"+id, nil, &letter)
	return letter, err
}

// jsonFlag is embedded by the commands that can answer a script.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}
