// Package activity owns what each flow did in the last quarter of an hour, and
// the health that follows from it. It only reads counters, so records pay nothing.
package activity

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

// Flows is what a sampler needs of the deployer.
type Flows interface {
	Deployed() []string
	Status(ctx context.Context, flow string) (deploy.Status, error)
	Traits(flow, node string) flows.Traits
	Waiting(ctx context.Context, flow, node string, paging store.Paging) (store.Page[store.WaitingEntry], error)
}

// Sampler keeps a history of fixed size for each deployed flow.
type Sampler struct {
	flows   Flows
	started time.Time
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu is held while counters are read, so that no older reading follows a newer one.
	mu        sync.Mutex
	histories map[string]*history
	// restored are the flows whose counters are older than this process, until they have been read.
	restored map[string]bool
}

// Start samples until Close.
func Start(deployed Flows, log zerolog.Logger) *Sampler {
	ctx, stop := context.WithCancel(context.Background())
	s := &Sampler{flows: deployed, started: time.Now(), stop: stop, histories: map[string]*history{}, restored: map[string]bool{}}
	for _, flow := range deployed.Deployed() {
		s.restored[flow] = true
	}
	s.running.Go(func() {
		for ticks := time.Tick(slotLength); ; {
			if err := s.sampleAll(ctx); err != nil && ctx.Err() == nil {
				log.Error().Err(err).Msg("cannot sample the flows' activity")
			}
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
		}
	})
	return s
}

// Close ends the sampling and waits for that.
func (s *Sampler) Close() {
	s.stop()
	s.running.Wait()
}

func (s *Sampler) sampleAll(ctx context.Context) (err error) {
	s.mu.Lock()
	deployed := s.flows.Deployed()
	maps.DeleteFunc(s.histories, func(flow string, _ *history) bool {
		_, found := slices.BinarySearch(deployed, flow)
		return !found
	})
	s.mu.Unlock()
	for _, flow := range deployed {
		if _, _, failure := s.sample(ctx, flow); failure != nil {
			err = failure
		}
	}
	return err
}

// sample brings a flow's history up to date, and gives a copy of it.
func (s *Sampler) sample(ctx context.Context, flow string) (deploy.Status, timeline, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status, err := s.flows.Status(ctx, flow)
	if err != nil {
		return status, timeline{}, err
	}
	if status.State == deploy.Draft {
		delete(s.histories, flow)
		return status, timeline{}, nil
	}
	h, now := s.histories[flow], time.Since(s.started)
	if h == nil {
		h = &history{timeline: timeline{since: now, now: now}}
		s.histories[flow] = h
	}
	change := h.changeTo(status, func(node string) flows.Traits { return s.flows.Traits(flow, node) })
	if s.restored[flow] {
		delete(s.restored, flow)
		change = slot{waiting: change.waiting}
	}
	h.add(now, change)
	return status, h.timeline, nil
}

// Report is a flow's status with what it did lately.
type Report struct {
	deploy.Status
	Activity
}

// Activity is what a flow did lately.
type Activity struct {
	Health   Health  `json:"health" enum:"Off,Idle,Healthy,Backlog,Retrying,Failing,Failed"`
	Reason   string  `json:"reason" doc:"Why it has that health, in words."`
	Waiting  int64   `json:"waiting" doc:"The records in all its holders."`
	Rate     float64 `json:"rate" doc:"Records that came in a second, over the last minute."`
	Received []int64 `json:"received" doc:"Records that came in each half minute of the last 15, oldest first."`
	Failures []int64 `json:"failures" doc:"Attempts that failed, for the same times."`
}

// Report is current, and takes a time that does not depend on the flow's backlog.
func (s *Sampler) Report(ctx context.Context, flow string) (Report, error) {
	status, past, err := s.sample(ctx, flow)
	if err != nil {
		return Report{}, err
	}
	report := Report{Status: status, Activity: Activity{Waiting: past.ago(0).waiting, Rate: past.rate()}}
	report.Received, report.Failures = past.points()
	report.Health, report.Reason = judge(status, &past, s.retrying(ctx, flow, status))
	return report, nil
}

// retrying finds the fullest holder whose next record has failed before. That holds through hours between attempts, and a restart.
func (s *Sampler) retrying(ctx context.Context, flow string, status deploy.Status) (found retries) {
	for _, id := range slices.Sorted(maps.Keys(status.Nodes)) {
		node := status.Nodes[id]
		if node.Waiting <= found.waiting || node.Failed == 0 {
			continue
		}
		// An error means that a deploy has just removed the node.
		next, err := s.flows.Waiting(ctx, flow, id, store.Paging{Limit: 1})
		if err == nil && len(next.Items) > 0 && next.Items[0].LastError != nil {
			found = retries{node: id, waiting: node.Waiting, cause: next.Items[0].LastError}
		}
	}
	return found
}
