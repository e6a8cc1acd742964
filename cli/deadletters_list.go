package cli

import (
	"fmt"
	"net/url"
	"time"

	"pinflow/editor/api"
)

type listCommand struct {
	ByCause     bool `help:"Count them by cause, largest group first. Of the filters it takes --flow and --node."`
	Limit       int  `default:"50" help:"The most to list."`
	jsonFlag    `embed:""`
	filterFlags `embed:""`
}

func (*listCommand) Help() string {
	return `Examples:

	pinflow deadletters list --by-cause
	pinflow deadletters list --flow orders --since 2h --text timeout
	pinflow deadletters list --filter Status:1:BadResult --limit 1000 --json`
}

func (c *listCommand) Run(parent *deadLettersCommand) error {
	filters, err := c.filters()
	switch {
	case err != nil:
		return err
	case c.Limit < 1:
		return wrongCall("--limit must be at least 1")
	case c.ByCause && (c.Cause != nil || c.Text != nil || c.Since != nil || len(c.Filter) > 0):
		return wrongCall("--by-cause takes no filters but --flow and --node")
	}
	server, err := parent.Connection.client()
	if err != nil {
		return err
	}
	if c.ByCause {
		return c.listCauses(server)
	}
	found := listing{Items: []api.DeadLetter{}}
	err = server.eachPage(filters, min(c.Limit, pageSize), func(page api.List[api.DeadLetter]) bool {
		found.Items = append(found.Items, page.Items[:min(len(page.Items), c.Limit-len(found.Items))]...)
		found.Total, found.Complete = page.Total, page.Complete
		return len(found.Items) < c.Limit
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(found)
	}
	return found.print()
}

// listing is the first dead letters that match. Unless it is complete, more than Total may.
type listing struct {
	Items    []api.DeadLetter `json:"items"`
	Total    int64            `json:"total"`
	Complete bool             `json:"complete"`
}

func (l listing) print() error {
	if len(l.Items) == 0 {
		fmt.Println("No dead letters.")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "ID\tFAILED (UTC)\tFLOW\tNODE\tATTEMPTS\tERROR")
	for _, letter := range l.Items {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n",
			letter.ID, letter.FailedAt.Format(time.DateTime), escaped(letter.Flow), escaped(letter.Node), letter.Attempts, brief(letter.Error))
	}
	switch {
	case !l.Complete:
		fmt.Fprintf(table, "\n%d of at least %d; --limit shows more.\n", len(l.Items), l.Total)
	case l.Total > int64(len(l.Items)):
		fmt.Fprintf(table, "\n%d of %d; --limit shows more.\n", len(l.Items), l.Total)
	}
	return table.Flush()
}

// brief is the start of a text, for a table's last column.
func brief(text string) string {
	if start := fmt.Sprintf("%.120s", text); start != text {
		text = start + "…"
	}
	return escaped(text)
}

func (c *listCommand) listCauses(server *client) error {
	query := url.Values{}
	for name, value := range map[string]*string{"flow": c.Flow, "node": c.Node} {
		if value != nil {
			query.Set(name, *value)
		}
	}
	var causes api.List[api.Cause]
	if err := server.get("deadletters/causes", query, &causes); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(causes)
	}
	if len(causes.Items) == 0 {
		return listing{}.print()
	}
	table := newTable()
	fmt.Fprintln(table, "CAUSE\tCOUNT\tLAST (UTC)\tFLOW\tNODE\tERROR")
	for _, cause := range causes.Items {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\n",
			escaped(cause.ID), cause.Count, cause.LastAt.Format(time.DateTime), escaped(cause.Flow), escaped(cause.Node), brief(cause.Text))
	}
	return table.Flush()
}
