package api

import (
	"context"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/audit"
	"pinflow/runtime/deploy"
)

func (s *server) scheduledRoutes() {
	route(s, operation("listDelayedRetries", "GET /api/delayedretries", "List the automatic retries that wait, soonest first"), s.listScheduled)
	route(s, operation("runRetryNow", "POST /api/delayedretries/{id}/runnow", "Make the retry of an exchange due at once"), s.runRetryNow)
	route(s, operation("runNodeNow", "POST /api/flows/{id}/nodes/{node}/runnow", "Make all that waits in a holder due at once"), s.runNodeNow)
}

// ScheduledRetry is an automatic retry that waits.
type ScheduledRetry struct {
	ExchangeID record.ID `json:"exchangeId" doc:"The failed exchange that it retries."`
	DueAt      time.Time `json:"dueAt"`
	Flow       string    `json:"flow"`
	Node       string    `json:"node"`
	RecordID   record.ID `json:"recordId"`
	Attempts   int       `json:"attempts" doc:"The failed attempts so far."`
	LastError  string    `json:"lastError"`
	Paused     bool      `json:"paused" doc:"It will not run until its node does."`

	Properties map[string]string `json:"properties"`
}

func (s *server) listScheduled(ctx context.Context, in *struct {
	Paging
	Flow string `query:"flow"`
	Node string `query:"node"`
},
) (*answer[List[ScheduledRetry]], error) {
	page, err := s.Flows.ScheduledRetries(ctx, in.Flow, in.Node, in.paging())
	return listOf(page, func(r deploy.Scheduled) ScheduledRetry {
		failed, _ := s.Store.Exchange(ctx, r.Last) // a row is still of use without its properties
		return ScheduledRetry{
			ExchangeID: r.Last, DueAt: r.Due.UTC(), Flow: r.Flow, Node: r.Node, RecordID: r.Record.ID,
			Attempts: r.Attempts, LastError: errorText(r.LastError), Paused: r.Paused, Properties: propertiesOf(failed),
		}
	}), err
}

func (s *server) runRetryNow(ctx context.Context, in *struct {
	ExchangePath
	Because
},
) (*answer[deploy.Hastened], error) {
	x, err := s.findExchange(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	done, err := s.Exchanges.RunNow(ctx, x)
	entry := audit.Entry{Action: audit.RunNow, Flow: x.Flow, Node: x.Node, Exchange: x.ID, Count: done.Retries, Reason: in.Reason}
	return &answer[deploy.Hastened]{done}, s.audited(ctx, err, entry)
}

func (s *server) runNodeNow(ctx context.Context, in *nodeAction) (*answer[deploy.Hastened], error) {
	done, err := s.Flows.RunNow(ctx, in.ID, in.Node, record.ID{})
	return &answer[deploy.Hastened]{done}, s.actedOn(ctx, in, audit.RunNow, done.Retries, err)
}
