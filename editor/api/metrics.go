package api

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"pinflow/engine"
	"pinflow/runtime"
	"pinflow/runtime/store"
)

// metrics reads the flows' own counters at each scrape, so records pay nothing for it.
type metrics struct {
	runtime                               *runtime.Runtime
	perNode                               []nodeMetric
	state, deadLetters, storeBytes, leads *prometheus.Desc
}

type nodeMetric struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(engine.Counts) int64
}

func newMetrics(r *runtime.Runtime) *metrics {
	node := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc("pinflow_node_"+name, help, []string{"flow", "node"}, nil)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	return &metrics{
		runtime: r,
		perNode: []nodeMetric{
			{node("entered_total", "Records that came in."), counter, func(c engine.Counts) int64 { return c.Entered }},
			{node("succeeded_total", "Records done without error."), counter, func(c engine.Counts) int64 { return c.Succeeded }},
			{node("failed_total", "Calls or attempts that failed."), counter, func(c engine.Counts) int64 { return c.Failed }},
			{node("gave_up_total", "Entries that ended in failure."), counter, func(c engine.Counts) int64 { return c.GaveUp }},
			{node("purged_total", "Entries that a user removed."), counter, func(c engine.Counts) int64 { return c.Purged }},
			{node("waiting", "Stored entries."), gauge, func(c engine.Counts) int64 { return c.Waiting }},
		},
		state:       prometheus.NewDesc("pinflow_flow_state", "1 for the state that a deployed flow is in.", []string{"flow", "state"}, nil),
		deadLetters: prometheus.NewDesc("pinflow_dead_letters", "Dead letters of a deployed flow.", []string{"flow"}, nil),
		leads:       prometheus.NewDesc("pinflow_leads", "1 in the one process that leads. All that share a store report the same flows and counters.", nil, nil),
		storeBytes:  prometheus.NewDesc("pinflow_store_bytes", "Bytes of the store that hold data.", nil, nil),
	}
}

// Describe names the metrics.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range m.perNode {
		out <- metric.desc
	}
	out <- m.state
	out <- m.deadLetters
	out <- m.storeBytes
	out <- m.leads
}

// Collect reads them.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	ctx := context.Background()
	size, err := m.runtime.Store.BytesInUse(ctx)
	out <- gauge(m.storeBytes, size, err)
	out <- gauge(m.leads, map[bool]int64{true: 1}[m.runtime.Store.Leads()], nil)
	for _, flow := range m.runtime.Flows.Deployed() {
		dead, err := m.runtime.Store.Exchanges(ctx, store.Query{Flow: flow, DeadLetters: true}, store.Paging{Limit: 1})
		out <- gauge(m.deadLetters, dead.Total, err, flow)
		status, err := m.runtime.Flows.Status(ctx, flow)
		out <- gauge(m.state, 1, err, flow, string(status.State))
		for id, node := range status.Nodes {
			for _, metric := range m.perNode {
				out <- prometheus.MustNewConstMetric(metric.desc, metric.kind, float64(metric.value(node.Counts)), flow, id)
			}
		}
	}
}

// gauge fails the scrape if the value could not be read.
func gauge(desc *prometheus.Desc, value int64, err error, labels ...string) prometheus.Metric {
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}
