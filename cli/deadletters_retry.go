package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pinflow/editor/api"
	"pinflow/engine"
)

const (
	pollInterval       = 100 * time.Millisecond
	maxCorrectionBytes = 16 << 20
)

type retryCommand struct {
	Rate             float64 `default:"10" placeholder:"N" help:"Retries per second; 0 is no limit. Default: ${default}."`
	Reason           string  `placeholder:"TEXT" help:"Why; kept with each retry and in the audit trail."`
	Payload          *string `placeholder:"FILE" help:"For one id: run this corrected payload instead. - is standard input."`
	OriginalRevision bool    `help:"Run the revision that failed, not what is deployed now."`
	DryRun           bool    `help:"Only say what would be retried."`
	NoWait           bool    `help:"End once the server has taken the work."`
	jsonFlag         `embed:""`
	selectionFlags   `embed:""`
}

func (*retryCommand) Help() string {
	return `Each dead letter gets one attempt, oldest first. One that fails again stays in the inbox under a new id, and the exit code is 1. Ctrl-C, or ten failures in a row, stops the rest from being sent.

Examples:

	pinflow deadletters retry ID
	pinflow deadletters retry ID --payload order.json --reason 'Added the postcode'
	pinflow deadletters retry --flow orders --since 6h --dry-run
	pinflow deadletters retry --all --rate 50`
}

// retryReport is what a retry did, or in a dry run would do.
type retryReport struct {
	Total     int64 `json:"total"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	// Skipped counts by reason.
	Skipped map[string]int64 `json:"skipped"`
	// One retry has an Exchange, and perhaps its Error. Many have a Replay.
	Exchange string `json:"exchange,omitempty"`
	Error    string `json:"error,omitempty"`
	Replay   string `json:"replay,omitempty"`
}

func (c *retryCommand) Run(parent *deadLettersCommand) error {
	selection, err := c.selecting()
	switch {
	case err != nil:
		return err
	case !(c.Rate >= 0):
		return wrongCall("--rate must be above 0, or 0 for no limit")
	case c.Payload != nil && len(c.IDs) != 1:
		return wrongCall("--payload corrects one dead letter; give just its id")
	}
	terms := api.RetryTerms{Reason: c.Reason, Reset: new(!c.OriginalRevision)}
	one := api.RetryRequest{RetryTerms: terms}
	if c.Payload != nil {
		if one.Payload, err = readCorrection(*c.Payload); err != nil {
			return wrongCall("--payload: %w", err)
		}
	}
	server, err := parent.Connection.client()
	if err != nil {
		return err
	}
	if len(c.IDs) == 1 {
		// The API would also send a success again, or one that was discarded.
		if _, err := server.deadLetter(c.IDs[0]); err != nil {
			return err
		}
		if !c.DryRun {
			return c.retryOne(server, one)
		}
	}
	return c.replay(server, api.ReplayRequest{BulkRequest: api.BulkRequest{Selecting: selection, RetryTerms: terms}, RatePerSecond: &c.Rate})
}

func (c *retryCommand) retryOne(server *client, request api.RetryRequest) error {
	var started api.Started
	if err := server.post("xchanges/"+c.IDs[0]+"/retry", request, &started); err != nil {
		return err
	}
	report := retryReport{Total: 1, Skipped: map[string]int64{}, Exchange: started.ID.String()}
	if c.NoWait {
		return c.print(report, "Started the exchange "+report.Exchange+".")
	}
	x := api.Exchange{Status: engine.StatusPending}
	for x.Status == engine.StatusPending {
		time.Sleep(pollInterval)
		if err := server.get("xchanges/"+report.Exchange, nil, &x); err != nil {
			return fmt.Errorf("%w; the server has stored the retry as the exchange %s", err, report.Exchange)
		}
	}
	if x.Status == engine.StatusSuccess {
		report.Succeeded = 1
		return c.print(report, "Succeeded.")
	}
	report.Failed, report.Error = 1, x.Error
	return errors.Join(c.print(report, "Failed: "+oneLine(x.Error)), fmt.Errorf("the retry failed, and is now the dead letter %s", x.ID))
}

func (c *retryCommand) print(report retryReport, text string) error {
	if c.JSON {
		return printJSON(report)
	}
	_, err := fmt.Println(text)
	return err
}

// readCorrection gives a file's text as a JSON string. A byte order mark is the editor's, and names the encoding.
func readCorrection(path string) (json.RawMessage, error) {
	source := os.Stdin
	if path != standardInput {
		var err error
		if source, err = os.Open(path); err != nil {
			return nil, err
		}
		defer source.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxCorrectionBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxCorrectionBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxCorrectionBytes>>20)
	case len(text) == 0:
		return nil, fmt.Errorf("%s is empty", path)
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as that", path)
	}
	return json.Marshal(string(text))
}
