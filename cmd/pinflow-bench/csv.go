package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var csvColumns = []string{"id", "time", "customer", "email", "country", "street", "zip", "total", "status", "note"}

// csvOrder gives the cells of order n. One of them needs quotes.
func csvOrder(n int) []string {
	v := n % variants
	return []string{
		fmt.Sprintf("ord-%0*d", idDigits, n), fmt.Sprintf("2026-03-14T09:26:%02dZ", v), fmt.Sprintf("Customer %02d", v),
		fmt.Sprintf("customer%02d@example.com", v), []string{"de", "fr", "nl", "se", "us"}[v%5],
		fmt.Sprintf("%d Harbour Road, Port Town", 10+v), fmt.Sprintf("%05d", v*7), fmt.Sprint(total(n)), "new", "Leave it at the door",
	}
}

// csv puts one file through each contender that streams it, which Node-RED's CSV node does not.
func (b *bench) csv(ctx context.Context) error {
	contenders := slices.DeleteFunc(slices.Clone(b.contenders), func(c contender) bool { return c.name() != pinflowName && c.name() != benthosName })
	if len(contenders) == 0 {
		return nil
	}
	shared, err := os.MkdirTemp(b.Dir, "csv-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(shared)
	input, err := filepath.Abs(filepath.Join(shared, "in.csv"))
	if err != nil {
		return err
	}
	size := float64(b.CSVSize) * b.Scale
	t := trial{limit: b.BacklogLimit}
	if t.count, err = writeCSV(input, int64(size*1e6)); err != nil {
		return err
	}
	for _, t.contender = range interleave(contenders, b.Rounds) {
		err := b.inFolder(t, func(t trial) error {
			figures, err := runCSV(ctx, t, input)
			if err == nil {
				b.record(fmt.Sprintf("csv, %.4g MB", size), t.contender.name(), figures...)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeCSV fills a file to at least size bytes, and gives its number of rows.
func writeCSV(path string, size int64) (count int, err error) {
	var rows [variants][]byte
	for v := range rows {
		var row bytes.Buffer
		if err := csv.NewWriter(&row).WriteAll([][]string{csvOrder(v)}); err != nil {
			return 0, err
		}
		rows[v] = row.Bytes()
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintln(out, strings.Join(csvColumns, ","))
	for ; size > 0 || count < variants; count++ {
		row := rows[count%variants]
		copy(row, fmt.Sprintf("ord-%0*d", idDigits, count))
		_, _ = out.Write(row) // Flush reports the error
		size -= int64(len(row))
	}
	return count, errors.Join(out.Flush(), file.Sync(), file.Close())
}

// runCSV times a whole process, and checks its output afterwards.
func runCSV(ctx context.Context, t trial, input string) ([]figure, error) {
	if err := errors.Join(t.contender.prepare(t.dir, "csv", ""), os.Link(input, filepath.Join(t.dir, "in.csv"))); err != nil {
		return nil, err
	}
	command, _ := t.contender.transform()
	p, err := startProcess(ctx, t.dir, command)
	if err != nil {
		return nil, err
	}
	defer p.kill()
	if err := p.watchMemory(); err != nil {
		return nil, err
	}
	took, err := p.awaitEnd(t.limit)
	capped := t.excused(err, errTimeLimit)
	if err != nil && !capped {
		return nil, err
	}
	p.kill()
	speed, err := outputRate(t, t.count, took, capped, new(csvChecker).check)
	return []figure{speed, {measure: "peak RssAnon, MB", value: p.peakMegabytes(), capped: capped}}, err
}

// csvChecker parses one line of each variant, and compares the rest with it.
type csvChecker struct{ right [variants][]byte }

func (c *csvChecker) check(line []byte) (int, error) {
	n, at, err := findID(line)
	if err != nil {
		return 0, err
	}
	if right := c.right[n%variants]; len(right) == len(line) && bytes.Equal(right[:at], line[:at]) && bytes.Equal(right[at+idDigits:], line[at+idDigits:]) {
		return n, nil
	}
	got, want := map[string]any{}, map[string]any{}
	for i, cell := range csvOrder(n) {
		want[csvColumns[i]] = cell
	}
	want["total"], want["status"], want["region"] = total(n), "accepted", strings.ToUpper(fmt.Sprint(want["country"]))
	if err := json.Unmarshal(line, &got); err != nil || !maps.Equal(want, got) {
		return 0, fmt.Errorf("got %s, want %v", line, want)
	}
	c.right[n%variants] = bytes.Clone(line)
	return n, nil
}
