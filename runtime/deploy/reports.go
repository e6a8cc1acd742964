package deploy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// reportKind has one document, in which the leader tells the other processes how the sources that only it runs are doing.
const reportKind store.Kind = "source-reports"

const reportID = "leader"

// report is what a node says of itself.
type report struct {
	Message string          `json:"message,omitempty"`
	Details []engine.Detail `json:"details,omitempty"`
	Failed  bool            `json:"failed,omitempty"`
}

type reports struct {
	told atomic.Pointer[map[string]report]
	// written is what this process has stored in its current term.
	written []byte
}

// reportName changes when the flow is built anew, which ends a source's failure.
func (n *node) reportName() string {
	saved := n.flow.settings()
	return fmt.Sprintf("%d/%d/%d", n.state.Key, saved.Revision, saved.Starts)
}

func (n *node) leadersReport() (told report, found bool) {
	if all := n.flow.reports.told.Load(); all != nil && !n.flow.store.Leads() {
		told, found = (*all)[n.reportName()]
	}
	return told, found
}

func (n *node) report(p *plan, counts engine.Counts) report {
	r, found := n.leadersReport()
	if found {
		return r
	}
	if detailer, ok := p.built.(engine.Detailer); ok {
		r.Details = detailer.Details()
	}
	if failure := p.failure.Load(); failure != nil {
		r.Message, r.Failed = (*failure).Error(), true
	} else if reporter, ok := p.built.(engine.Reporter); ok {
		r.Message = reporter.Status(counts)
	}
	return r
}

// shareReports has the leader store its reports if they have changed. Any other process reads them the first time.
func (d *Deployer) shareReports(ctx context.Context) error {
	if !d.store.Leads() {
		if d.reports.written = nil; d.reports.told.Load() == nil {
			return d.readReports(ctx)
		}
		return nil
	}
	own := map[string]report{}
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			rev.addReports(own)
		}
	}
	value, _ := json.Marshal(own) // plain values cannot fail
	if bytes.Equal(value, d.reports.written) {
		return nil
	}
	_, err := d.store.Change(ctx, store.Change{Kind: reportKind, ID: reportID, Value: value})
	if err == nil {
		d.reports.written = value
	}
	return err
}

func (r *revision) addReports(to map[string]report) {
	for n, p := range r.plans() {
		if p == nil {
			continue
		}
		if _, produces := p.built.(engine.Producer); produces {
			to[n.reportName()] = n.report(p, n.state.Counts())
		}
	}
}

func (d *Deployer) readReports(ctx context.Context) error {
	var told map[string]report
	document, err := d.store.Document(ctx, reportKind, reportID)
	if err == nil {
		err = json.Unmarshal(document.Value, &told)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	d.reports.told.Store(&told)
	return nil
}
