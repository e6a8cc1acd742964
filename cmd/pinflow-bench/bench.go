package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

const (
	smallBytes, smallLabel = 480, "480 B"
	largeBytes, largeLabel = 16_000, "16 KB"
	// largeShare keeps a round of large orders short: it has this many times fewer.
	largeShare = 10
)

// bench is one run: the contenders that could be had, and what they have scored so far.
type bench struct {
	options
	log        io.Writer
	pinflow    *pinflow // nil when only peers run
	contenders []contender
	report     report
}

// enlist finds the chosen contenders. A peer that cannot be had is skipped.
func (b *bench) enlist(ctx context.Context, cache string) (skipped []string, err error) {
	if slices.Contains(b.Contenders, "pinflow") {
		if b.pinflow, err = findPinflow(b.Pinflow, b.Env); err != nil {
			return nil, err
		}
		b.contenders = append(b.contenders, b.pinflow)
	}
	for _, variant := range relayVariants {
		if slices.Contains(b.Contenders, "pinflow-"+variant.id) && (slices.Contains(b.Workloads, "relay") || variant.name == postgresName && slices.Contains(b.Workloads, "scale")) {
			varied, err := findPinflow(b.Pinflow, b.Env)
			if err != nil {
				return nil, err
			}
			varied.variant = variant
			b.contenders = append(b.contenders, varied)
		}
	}
	installer := installer{cache: cache, log: b.log}
	peers := map[string]func(context.Context) (contender, error){"benthos": installer.benthos, "node-red": installer.nodeRed}
	for _, name := range b.Contenders {
		install, isPeer := peers[name]
		if !isPeer {
			continue
		}
		if peer, err := install(ctx); err == nil {
			b.contenders = append(b.contenders, peer)
		} else {
			fmt.Fprintf(b.log, "Skipping %s: %v\n", name, err)
			skipped = append(skipped, name)
		}
	}
	return skipped, ctx.Err()
}

func (b *bench) runWorkloads(ctx context.Context) error {
	alone := map[string]func(context.Context) error{"backlog": b.backlog, "delayed": b.delayed, "endpoints": b.endpoints}
	for _, name := range b.Workloads {
		var err error
		switch {
		case name == "csv":
			err = b.csv(ctx)
		case name == "scale":
			err = b.scaleOut(ctx)
		case alone[name] == nil:
			err = b.compare(ctx, name)
		case b.pinflow != nil:
			err = alone[name](ctx)
		default:
			fmt.Fprintf(b.log, "Skipping %s: only Pinflow runs it\n", name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) compare(ctx context.Context, name string) error {
	workload := comparedWorkloads()[name]
	contenders := slices.DeleteFunc(slices.Clone(b.contenders), func(c contender) bool {
		own, _ := c.(*pinflow)
		return own != nil && own.variant.id != "" && name != "relay"
	})
	for _, size := range b.Sizes {
		length, label, count := smallBytes, smallLabel, workload.count
		if size == "large" {
			length, label, count = largeBytes, largeLabel, count/largeShare
		}
		t := trial{orders: newOrders(length), count: b.scaled(count), limit: b.Limit, editors: b.Editors}
		for _, t.contender = range interleave(contenders, b.Rounds) {
			err := b.inFolder(t, func(t trial) error {
				figures, err := workload.run(ctx, t)
				if err == nil {
					b.record(name+", "+label, t.contender.name(), figures...)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// interleave gives each one a turn in each round, and starts each round with the next one,
// so that a machine that warms up or slows down favours nobody.
func interleave[T any](all []T, rounds int) []T {
	var turns []T
	for round := range rounds {
		for i := range all {
			turns = append(turns, all[(round+i)%len(all)])
		}
	}
	return turns
}

func (b *bench) scaled(count int) int { return max(int(float64(count)*b.Scale), variants) }

// inFolder gives a trial a new folder, and keeps the folder only if the trial fails.
func (b *bench) inFolder(t trial, run func(trial) error) (err error) {
	if t.dir, err = os.MkdirTemp(b.Dir, "trial-"); err != nil {
		return err
	}
	if err := run(t); err != nil {
		output, _ := os.ReadFile(filepath.Join(t.dir, logName)) // there is none if it never started
		return fmt.Errorf("%s: %w\nIts files are in %s. It last printed:\n%s", t.contender.name(), err, t.dir, lastLines(output))
	}
	return os.RemoveAll(t.dir)
}

func (b *bench) record(workload, contender string, figures ...figure) {
	for _, f := range figures {
		b.report.add(workload, contender, f)
		fmt.Fprintf(b.log, "%-17s %-20s %10s  %s\n", workload, contender, formatValue(f.value), f.measure)
	}
}
