// Command pinflow-bench measures the pinflow binary beside Benthos and Node-RED. It owns the
// orders, the load, the sink, the checks on each contender's output and the table of results.
// It imports nothing of the product, so it sees only what a user would.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

const description = `Runs workloads on Pinflow, Benthos and Node-RED in interleaved rounds, checks their output, and prints a Markdown table. Wrong output fails the run. The peers are installed into the user's cache folder on first use.

Examples:

  pinflow-bench
  pinflow-bench -w relay -c pinflow,benthos -s small -r 1
  pinflow-bench -w relay -c pinflow,pinflow-policy
  pinflow-bench -w relay,scale -c pinflow-postgres,benthos -s small
  pinflow-bench -w csv --csv-size 2000 -r 1
  pinflow-bench -w backlog --scale 0.1 --env GOGC=200`

type options struct {
	Pinflow      string        `default:"bin/pinflow" placeholder:"PATH" help:"The binary to measure (${default})."`
	Workloads    []string      `short:"w" enum:"${workloads}" default:"${workloads}" help:"Workloads to run: ${enum}. Only Pinflow runs backlog and delayed (once each) and endpoints, on small orders."`
	Contenders   []string      `short:"c" enum:"${contenders}" default:"${contenders}" help:"Engines to run: ${enum}. pinflow-policy runs only relay, with a Policy that records all history in place of the Retry; pinflow-webhook does so with a Webhook node and one endpoint. pinflow-postgres runs relay and scale on a PostgreSQL server that it starts in /var/tmp."`
	Sizes        []string      `short:"s" enum:"small,large" default:"small,large" help:"Orders of 480 bytes (small), or a tenth as many of 16 KB (large)."`
	Rounds       int           `short:"r" default:"3" help:"Rounds to take the median of."`
	Scale        float64       `default:"1" help:"Factor on the number of orders: 200,000 for transform and reply, 100,000 for relay and outage, 1,000,000 for backlog and delayed, 5,000 for scale, 200 for endpoints."`
	Limit        time.Duration `default:"40s" help:"Time for one contender's load. A slower one is rated on what it did."`
	BacklogLimit time.Duration `default:"10m" help:"Time for each stage of backlog and delayed, and for one run of csv."`
	CSVSize      int           `name:"csv-size" default:"200" placeholder:"MB" help:"The size of the csv workload's file (${default}), which --scale also changes. Node-RED does not run it."`
	Editors      int           `placeholder:"N" help:"Watch Pinflow's relay on N live connections, and poll one wire's samples, as open editors do."`
	Env          []string      `short:"e" sep:"none" placeholder:"KEY=VALUE" help:"Add to Pinflow's environment. Can be repeated."`
	Dir          string        `type:"existingdir" placeholder:"DIR" help:"Where the contenders keep their files (the cache folder). Use a real disk: syncing to tmpfs is free."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	switch {
	case o.Rounds < 1 || o.Rounds > 100:
		return errors.New("--rounds must be from 1 to 100")
	case !(o.Scale > 0 && o.Scale <= 10):
		return errors.New("--scale must be above 0 and at most 10")
	case o.CSVSize < 1 || o.CSVSize > 10_000:
		return errors.New("--csv-size must be from 1 to 10000")
	case o.Editors < 0 || o.Editors > 1000:
		return errors.New("--editors must be from 0 to 1000")
	case o.Limit <= 0 || o.BacklogLimit <= 0:
		return errors.New("--limit and --backlog-limit must be above 0")
	}
	for _, entry := range o.Env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("--env takes KEY=VALUE, not %q", entry)
		}
	}
	return nil
}

func main() {
	var o options
	cli := kong.Parse(&o, kong.Name("pinflow-bench"), kong.Description(description), kong.Vars{
		"workloads":  "transform,csv,reply,relay,outage,backlog,delayed,scale,endpoints",
		"contenders": "pinflow,pinflow-policy,pinflow-webhook,pinflow-postgres,benthos,node-red",
	})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout, os.Stderr)
	stop()
	cli.FatalIfErrorf(err)
}

// run prints the table to out, even if only some workloads finished, and its progress to log.
func run(ctx context.Context, o options, out, log io.Writer) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = filepath.Join(cache, "pinflow-bench")
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return err
	}
	o.Dir = cmp.Or(o.Dir, cache)
	b := &bench{options: o, log: log}
	skipped, err := b.enlist(ctx, cache)
	if err != nil {
		return err
	}
	err = b.runWorkloads(ctx)
	if len(b.report.rows) == 0 {
		return cmp.Or(err, errors.New("none of the chosen contenders could run the chosen workloads"))
	}
	b.print(out, skipped)
	return err
}

func (b *bench) print(out io.Writer, skipped []string) {
	var names []string
	for _, c := range b.contenders {
		names = append(names, c.name())
	}
	fmt.Fprintf(out, "%s\nMedians, with the lowest and highest round. Rounds: %d. Scale: %v. The peers are Benthos %s and Node-RED %s.\n",
		b.report.markdown(names), b.Rounds, b.Scale, benthosVersion, nodeRedVersion)
	fmt.Fprintf(out, "Hardware, shared with the load and the sink: %s.\n", hardware())
	if len(b.Env) > 0 {
		fmt.Fprintf(out, "Added to Pinflow's environment: `%s`.\n", strings.Join(b.Env, " "))
	}
	if b.Editors > 0 {
		fmt.Fprintf(out, "Editors open during Pinflow's relay: %d.\n", b.Editors)
	}
	if len(skipped) > 0 {
		fmt.Fprintf(out, "Skipped, because installing failed: %s.\n", strings.Join(skipped, ", "))
	}
}
