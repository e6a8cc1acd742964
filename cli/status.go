package cli

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"

	"pinflow/flows"
	"pinflow/runtime/deploy"
)

type statusCommand struct {
	Connection serverFlags `embed:""`
	JSON       bool        `name:"json" help:"Print JSON: the flow's status, or without a flow, every status by flow id."`
	Flow       string      `arg:"" optional:"" help:"A flow's id. Default: every flow."`
}

func (*statusCommand) Help() string {
	return `Examples:

	pinflow status
	pinflow status orders --json
	PINFLOW_TOKEN=… pinflow status --server https://flows.example.com`
}

func (c *statusCommand) Run() error {
	if c.Flow != "" && !flows.ValidID(c.Flow) {
		return wrongCall("%q is not a flow's id; leave it out to see every flow", c.Flow)
	}
	api, err := c.Connection.client()
	if err != nil {
		return err
	}
	ids := []string{c.Flow}
	if c.Flow == "" {
		if ids, err = api.flowIDs(); err != nil {
			return err
		}
	}
	statuses := map[string]deploy.Status{}
	for _, id := range ids {
		var status deploy.Status
		if err := api.get("flows/"+id+"/status", nil, &status); err != nil {
			return err
		}
		statuses[id] = status
	}
	return c.print(statuses)
}

func (c *client) flowIDs() ([]string, error) {
	var ids []string
	for query := (url.Values{}); ; {
		var page struct {
			Items []struct{ ID string }
			Next  string
		}
		if err := c.get("flows", query, &page); err != nil {
			return nil, err
		}
		for _, flow := range page.Items {
			ids = append(ids, flow.ID)
		}
		if page.Next == "" {
			return ids, nil
		}
		query.Set("cursor", page.Next)
	}
}

func (c *statusCommand) print(statuses map[string]deploy.Status) error {
	if c.JSON {
		if c.Flow != "" {
			return printJSON(statuses[c.Flow])
		}
		return printJSON(statuses)
	}
	if len(statuses) == 0 {
		fmt.Println("The server has no flows.")
	}
	table := newTable()
	for i, id := range slices.Sorted(maps.Keys(statuses)) {
		if i > 0 {
			fmt.Fprintln(table)
		}
		writeStatus(table, id, statuses[id])
	}
	return table.Flush()
}

func writeStatus(table *tabwriter.Writer, flow string, status deploy.Status) {
	heading := fmt.Sprintf("%s: %s", flow, status.State)
	if status.Revision > 0 {
		heading += fmt.Sprintf(", revision %d", status.Revision)
	}
	if status.Error != "" {
		heading += ": " + oneLine(status.Error)
	}
	fmt.Fprintln(table, heading)
	if len(status.Nodes) == 0 {
		return
	}
	fmt.Fprintln(table, "  NODE\tENTERED\tSUCCEEDED\tFAILED\tWAITING\tGAVE UP\tPURGED\tMESSAGE")
	for _, id := range slices.Sorted(maps.Keys(status.Nodes)) {
		node := status.Nodes[id]
		message := oneLine(node.Message)
		if node.Paused {
			message = strings.TrimSpace(message + " (paused)")
		}
		fmt.Fprintf(table, "  %s\t%d\t%d\t%d\t%d\t%d\t%d\t%s\n",
			id, node.Entered, node.Succeeded, node.Failed, node.Waiting, node.GaveUp, node.Purged, message)
	}
}
