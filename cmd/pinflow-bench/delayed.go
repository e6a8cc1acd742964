package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	idleTime = 10 * time.Second
	// clockTick is the unit of the times in /proc.
	clockTick = 10 * time.Millisecond
)

// delayed is backlog with a Delay in the Retry's place. Nothing comes due, so it shows what waiting alone costs.
func (b *bench) delayed(ctx context.Context) error {
	t := trial{contender: b.pinflow, orders: newOrders(smallBytes), count: b.scaled(backlogCount), limit: b.BacklogLimit}
	return b.inFolder(t, func(t trial) error {
		r, err := startRig(ctx, t, "delayed")
		if err != nil {
			return err
		}
		defer r.close()
		load, _ := r.batch(r.count)
		_, figures, err := b.fillAndCrash(ctx, r, load, "delayed records")
		var idle []figure
		if err == nil {
			idle, err = r.idle(ctx)
		}
		b.record("delayed, "+smallLabel, pinflowName, append(figures, idle...)...)
		return err
	})
}

func (p *process) idle(ctx context.Context) ([]figure, error) {
	before, err := p.processorTime()
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(idleTime):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	after, err := p.processorTime()
	return []figure{
		{measure: "CPU while idle, ms a minute", value: float64((after - before).Milliseconds()) / idleTime.Minutes()},
		{measure: "peak RssAnon while idle, MB", value: p.peakMegabytes()},
	}, err
}

func (p *process) processorTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	// The program's name ends at the last bracket, and the user and system times are the 12th and 13th fields after it.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return (user + system) * clockTick, err
}
