package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"time"

	"pinflow/test/servers"
)

const (
	scaleOrders = 5000
	slowTarget  = 50 * time.Millisecond
)

// startDatabase has the rig's Pinflow keep its data in a new PostgreSQL server.
func (r *rig) startDatabase() error {
	url, remove, err := servers.DurablePostgres()
	if err != nil {
		return fmt.Errorf("starting PostgreSQL: %w", err)
	}
	own := *r.contender.(*pinflow)
	own.env = append(slices.Clone(own.env), "PINFLOW_STORE="+url, "PINFLOW_SECRET_KEY="+base64.StdEncoding.EncodeToString(make([]byte, 32)))
	r.contender, r.closeDatabase = &own, remove
	return nil
}

// scaleOut rates one process and three on one database, each with 16 workers, when the target is what they wait for.
func (b *bench) scaleOut(ctx context.Context) error {
	const workload = "scale, " + smallLabel
	at := slices.IndexFunc(b.contenders, func(c contender) bool { return c.name() == postgresName })
	if at < 0 {
		fmt.Fprintln(b.log, "Skipping scale: only pinflow-postgres runs it")
		return nil
	}
	t := trial{contender: b.contenders[at], orders: newOrders(smallBytes), count: b.scaled(scaleOrders), limit: b.Limit}
	rates := map[int][]float64{}
	for _, processes := range interleave([]int{1, 3}, b.Rounds) {
		err := b.inFolder(t, func(t trial) error {
			f, err := rateOfSeveral(ctx, t, processes)
			if err == nil {
				f.measure, rates[processes] = fmt.Sprintf("%s, processes: %d", perSecond, processes), append(rates[processes], f.value)
				b.record(workload, postgresName, f)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	b.record(workload, postgresName, figure{measure: "% of one's rate that three reach", value: 100 * median(rates[3]) / median(rates[1])})
	return nil
}

// rateOfSeveral posts all orders to the first process, so that the others have only the database to get theirs from.
func rateOfSeveral(ctx context.Context, t trial, processes int) (figure, error) {
	first, err := startRig(ctx, t, "scale")
	if err != nil {
		return figure{}, err
	}
	defer first.close()
	first.sink.takes.Store(int64(slowTarget))
	for range processes - 1 {
		other := &rig{trial: first.trial, closeSink: func() {}}
		defer other.close()
		if other.dir, err = os.MkdirTemp(t.dir, "process-"); err == nil {
			err = other.contender.prepare(other.dir, "scale", first.sink.url)
		}
		if err == nil {
			_, err = other.start(ctx)
		}
		if err != nil {
			return figure{}, err
		}
	}
	return warmed(t.count, func(count int) (figure, error) { return relayRate(ctx, first, count) })
}
