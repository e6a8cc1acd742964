package logic

import (
	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/schedule"
)

// Schedule is the node type that starts a run at set times.
func Schedule() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "schedule", Title: "Schedule", Group: "Sources", Icon: "calendar-clock",
		Summary: "Starts a run at set times.",
		Help: "At each due time it sends one record, `{runId, startedAt, dueAt, manual}`. Wire it to a node that receives files or rows, " +
			"to an Aggregate's Flush, or to anything else.\n\n" +
			"Runs never overlap. A time that passes while a run is going, or while the flow is paused or stopped, is shown as missed and not made up for.\n\n" +
			"Done is called once for each run, when all its records have succeeded or given up, " +
			"with `{runId, startedAt, files, records, succeeded, gaveUp, error}`. The next run does not wait for that.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "One record for each run."},
			{Name: schedule.DonePin, Help: "The run's summary, once all its records have settled.", OwnHop: true},
		},
		Traits: flows.Traits{Source: true, Scheduled: true},
	}, schedule.Build)
}
