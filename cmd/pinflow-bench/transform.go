package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

func runTransform(ctx context.Context, t trial) ([]figure, error) {
	if err := t.contender.prepare(t.dir, "transform", ""); err != nil {
		return nil, err
	}
	f, err := warmed(t.count, func(count int) (figure, error) { return transformRate(ctx, t, count) })
	return []figure{f}, err
}

// transformRate times a whole process, start-up included, and checks its output afterwards.
func transformRate(ctx context.Context, t trial, count int) (figure, error) {
	output := filepath.Join(t.dir, "out.jsonl")
	if err := errors.Join(os.RemoveAll(output), writeOrders(filepath.Join(t.dir, "in.jsonl"), t.orders, count)); err != nil {
		return figure{}, err
	}
	took, err := timeTransform(ctx, t, output, largeOrders(count))
	capped := t.excused(err, errTimeLimit)
	if err != nil && !capped {
		return figure{}, err
	}
	return outputRate(t, count, took, capped, (&checker{orders: t.orders, enriched: true}).check)
}

// lineCheck gives the number of the order in a line that is right.
type lineCheck func(line []byte) (int, error)

// outputRate checks what a trial wrote, and rates it by the share of the orders that it got through.
func outputRate(t trial, count int, took time.Duration, capped bool, check lineCheck) (figure, error) {
	file, err := os.Open(filepath.Join(t.dir, "out.jsonl"))
	if capped && errors.Is(err, fs.ErrNotExist) {
		return rate(0, count, took), nil
	}
	if err != nil {
		return figure{}, err
	}
	defer file.Close()
	got, err := checkTransformed(file, check, count, capped)
	return rate(int(int64(count)*int64(got)/int64(largeOrders(count))), count, took), err
}

func timeTransform(ctx context.Context, t trial, output string, wantLines int) (time.Duration, error) {
	command, endsByItself := t.contender.transform()
	p, err := startProcess(ctx, t.dir, command)
	if err != nil {
		return 0, err
	}
	defer p.kill()
	if !endsByItself {
		written := lineCounter{path: output}
		err := p.await(ctx, t.limit, 10*time.Millisecond, func() (bool, error) {
			err := written.catchUp()
			return written.lines >= wantLines, err
		})
		return time.Since(p.started), err
	}
	return p.awaitEnd(t.limit)
}

// awaitEnd gives how long the process ran.
func (p *process) awaitEnd(limit time.Duration) (time.Duration, error) {
	select {
	case <-p.done:
		return p.ended.Sub(p.started), p.err
	case <-time.After(limit):
		return time.Since(p.started), errTimeLimit
	}
}

// writeOrders syncs the file, so that writing it back does not fall into the timed run.
func writeOrders(path string, o *orders, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	line := append(o.order(0), '\n')
	for n := range count {
		o.put(line[:o.length], n)
		_, _ = out.Write(line) // Flush reports the error
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

func largeOrders(count int) (large int) {
	for n := range count {
		if isLarge(n) {
			large++
		}
	}
	return large
}

// checkTransformed wants each large one of count orders enriched, once, and nothing else. It gives how many
// there are. Output that was cut off at the time limit may lack orders and end in a torn line.
func checkTransformed(output io.Reader, check lineCheck, count int, cutOff bool) (int, error) {
	seen := make([]bool, count)
	lines := bufio.NewReaderSize(output, maxBody)
	for got := 0; ; got++ {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) && (cutOff || len(line) == 0) {
			if want := largeOrders(count); got < want && !cutOff {
				return 0, fmt.Errorf("the output lacks %d of %d orders", want-got, want)
			}
			return got, nil
		}
		n := 0
		if err == nil {
			n, err = check(line)
		}
		switch {
		case err != nil:
			return 0, fmt.Errorf("output line %d: %w", got+1, err)
		case n >= count || !isLarge(n):
			return 0, fmt.Errorf("output line %d: order %d does not belong there", got+1, n)
		case seen[n]:
			return 0, fmt.Errorf("output line %d: order %d is there twice", got+1, n)
		}
		seen[n] = true
	}
}

// lineCounter follows a growing file, reading each byte once.
type lineCounter struct {
	path   string
	offset int64
	lines  int
}

func (c *lineCounter) catchUp() error {
	file, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = file.Seek(c.offset, io.SeekStart); err == nil {
		_, err = io.Copy(c, file)
	}
	return err
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.offset += int64(len(p))
	c.lines += bytes.Count(p, []byte("\n"))
	return len(p), nil
}
