package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"pinflow/runtime/store"
)

// shownDeadLetters is how many causes a run prints.
const shownDeadLetters = 5

// outcome is what a run left in its store.
type outcome struct {
	// started says that a record has entered the flow.
	started     bool
	deadLetters store.Page[store.Exchange]
	// waiting maps the ids of holders that are not empty to their number of records.
	waiting map[string]int64
}

// readOutcome asks the store, as only that knows what has lasted once the flow is stopped.
func readOutcome(data store.Store, flow string) (outcome, error) {
	ctx := context.Background()
	nodes, err := data.Nodes(ctx, flow)
	if err != nil {
		// A store that cannot be read may hold anything.
		return outcome{started: true}, err
	}
	result := outcome{waiting: map[string]int64{}}
	for id, node := range nodes {
		result.started = result.started || node.Counts.Entered > 0
		if node.Counts.Waiting > 0 {
			result.waiting[id] = node.Counts.Waiting
		}
	}
	query := store.Query{Flow: flow, DeadLetters: true}
	result.deadLetters, err = data.Exchanges(ctx, query, store.Paging{Limit: shownDeadLetters})
	return result, err
}

// worthKeeping reports whether the store holds records, or the place of a run that ended early with err.
func (o outcome) worthKeeping(err error) bool {
	return o.deadLetters.Total > 0 || len(o.waiting) > 0 || (err != nil && o.started) || errors.Is(err, errInterrupted)
}

// explain says why a run is not done, where its store is, and how to go on.
func (c *runCommand) explain(p *program, dataDir string, result outcome, cause error) error {
	var lines []string
	if cause != nil {
		lines = append(lines, cause.Error())
	}
	for _, id := range slices.Sorted(maps.Keys(result.waiting)) {
		lines = append(lines, fmt.Sprintf("%s still waiting in %s", count(result.waiting[id], "record"), id))
	}
	lines = append(lines, describeDeadLetters(result.deadLetters)...)

	lines = append(lines, "The store is kept in "+dataDir)
	folders := "--data " + shellWord(dataDir) + " --files " + shellWord(c.Files)
	if cause != nil || len(result.waiting) > 0 {
		lines = append(lines, fmt.Sprintf("To go on: %s run %s %s", p.name, folders, shellWord(c.Flow)))
	}
	if result.deadLetters.Total > 0 {
		lines = append(lines, fmt.Sprintf("To work on the dead letters, in the editor or with %s deadletters: %[1]s serve %s", p.name, folders))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func describeDeadLetters(page store.Page[store.Exchange]) []string {
	if page.Total == 0 {
		return nil
	}
	lines := []string{count(page.Total, "dead letter") + ":"}
	for _, letter := range slices.Backward(page.Items) {
		lines = append(lines, fmt.Sprintf("  %s: %s", letter.Error.Node, oneLine(letter.Error.Error())))
	}
	if more := page.Total - int64(len(page.Items)); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return lines
}

// oneLine makes text from a record or another server short, and unable to steer a terminal.
func oneLine(text string) string {
	return fmt.Sprintf("%.300s", strings.Map(func(r rune) rune {
		if steersTerminal(r) {
			return ' '
		}
		return r
	}, text))
}

// shellWord quotes a path if a shell would not take it as one word.
func shellWord(path string) string {
	plain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-", r) }
	if strings.ContainsFunc(path, func(r rune) bool { return !plain(r) }) {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}
