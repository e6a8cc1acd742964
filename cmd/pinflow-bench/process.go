package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	logName    = "output.log"
	stopGrace  = 10 * time.Second
	memoryTick = 50 * time.Millisecond
)

var errTimeLimit = errors.New("the time limit passed")

// command is a program with its arguments, and what it adds to the environment.
type command struct{ args, env []string }

func (c command) in(ctx context.Context, dir string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), c.env...)
	return cmd
}

// process is a running contender. What it prints goes to a file, which costs it least.
type process struct {
	cmd     *exec.Cmd
	started time.Time
	done    chan struct{}
	ended   time.Time // set, like err, before done closes
	err     error
	peak    atomic.Int64
}

func startProcess(ctx context.Context, dir string, c command) (*process, error) {
	log, err := os.Create(filepath.Join(dir, logName))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{cmd: c.in(ctx, dir), started: time.Now(), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		p.ended = time.Now()
		close(p.done)
	}()
	return p, nil
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// kill is kill -9. It fails only on a process that has already ended.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// stop lets the process close its store and write any profile first.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.kill()
	}
}

// await polls a condition that needs the process alive.
func (p *process) await(ctx context.Context, limit, every time.Duration, met func() (bool, error)) error {
	return poll(ctx, limit, every, func() (bool, error) {
		if p.exited() {
			return false, fmt.Errorf("the process ended: %v", p.cmd.ProcessState)
		}
		return met()
	})
}

// watchMemory samples anonymous resident memory, which leaves out a mapped data file, until the process ends.
func (p *process) watchMemory() error {
	sample := func() error {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
		if err != nil {
			return err
		}
		size, err := kilobytes(procField(string(status), "RssAnon"))
		p.peak.Store(max(p.peak.Load(), size))
		return err
	}
	if err := sample(); err != nil {
		return fmt.Errorf("reading RssAnon, which needs Linux: %w", err)
	}
	go func() {
		for !p.exited() && sample() == nil {
			time.Sleep(memoryTick)
		}
	}()
	return nil
}

func (p *process) peakMegabytes() float64 { return float64(p.peak.Load()) / 1e6 }

// procField gives the value of the first "name: value" line in a file from /proc.
func procField(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// kilobytes turns a field such as "12 kB" into bytes.
func kilobytes(field string) (int64, error) {
	var size int64
	_, err := fmt.Sscanf(field, "%d kB", &size)
	return size * 1024, err
}

func poll(ctx context.Context, limit, every time.Duration, met func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeLimit)
	defer cancel()
	for {
		if ok, err := met(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(every):
		}
	}
}
