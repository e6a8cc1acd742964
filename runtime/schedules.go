package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/deploy"
	"pinflow/runtime/schedule"
	"pinflow/runtime/store"
)

// SchedulesOf gives a deployed flow's schedules, in the order of its file.
func (r *Runtime) SchedulesOf(flow string) (runners []*schedule.Runner) {
	for _, node := range r.Flows.Built(flow) {
		if runner, ok := node.(*schedule.Runner); ok {
			runners = append(runners, runner)
		}
	}
	return runners
}

// Schedule finds a deployed schedule.
func (r *Runtime) Schedule(flow, node string) (*schedule.Runner, error) {
	built, err := r.Flows.BuiltNode(flow, node)
	runner, ok := built.(*schedule.Runner)
	if err == nil && !ok {
		err = fmt.Errorf("%w: only a schedule has runs", deploy.ErrWrongNode)
	}
	return runner, err
}

// RunSchedule asks for a run now. A paused schedule makes it too, but not one in a paused or stopped flow.
func (r *Runtime) RunSchedule(ctx context.Context, flow, node string) (run record.ID, follows bool, err error) {
	runner, err := r.Schedule(flow, node)
	if err != nil {
		return run, false, err
	}
	status, err := r.Flows.Status(ctx, flow)
	switch {
	case err != nil:
		return run, false, err
	case status.State == deploy.Stopped:
		return run, false, &engine.Refusal{Reason: "the flow is stopped"}
	case status.State == deploy.Paused && status.Nodes[node].Paused:
		return run, false, &engine.Refusal{Reason: "the flow is paused"}
	case status.State == deploy.Failed:
		return run, false, &engine.Refusal{Reason: "the flow has failed: " + status.Error}
	}
	return runner.Ask()
}

// ScheduleOverviews lists the schedules of one deployed flow, or of all.
func (r *Runtime) ScheduleOverviews(ctx context.Context, only string) (all []schedule.Overview, err error) {
	for _, flow := range r.Flows.Deployed() {
		runners := r.SchedulesOf(flow)
		if runners == nil || only != "" && flow != only {
			continue
		}
		status, err := r.Flows.Status(ctx, flow)
		for i := 0; i < len(runners) && err == nil; i++ {
			var overview schedule.Overview
			overview, err = runners[i].Overview(ctx, status.State == deploy.Stopped, status.Error)
			all = append(all, overview)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r *Runtime) followSchedules(ctx context.Context, news store.News) (err error) {
	if !slices.Contains(news.Kinds, schedule.Kind) {
		return nil
	}
	for _, flow := range r.Flows.Deployed() {
		for _, runner := range r.SchedulesOf(flow) {
			err = errors.Join(err, runner.Follow(ctx))
		}
	}
	return err
}

// RunToEnd waits for a flow's sources, and then runs each of its schedules once, one after the other.
// It needs Options.Schedules.Once.
func (r *Runtime) RunToEnd(ctx context.Context, flow string) error {
	err := r.Flows.Finish(ctx)
	for _, runner := range r.SchedulesOf(flow) {
		if err == nil {
			err = runner.RunOnce(ctx, r.Flows.Finish)
		}
	}
	return err
}
