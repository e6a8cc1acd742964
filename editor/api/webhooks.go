package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinflow/engine/expression"
	"pinflow/nodes/web"
	"pinflow/runtime/audit"
	"pinflow/runtime/store"
	"pinflow/runtime/webhook"
)

func (s *server) webhookRoutes() {
	route(s, operation("listWebhooks", "GET /api/webhooks", "List the webhook endpoints, by id"), s.listEndpoints)
	route(s, operation("getWebhook", "GET /api/webhooks/{id}", "Get an endpoint with its health"), s.getEndpoint)
	mayCreate(takes[EndpointRequest](s, route(s, operation("putWebhook", "PUT /api/webhooks/{id}", "Create or replace an endpoint"), s.putEndpoint)))
	route(s, operation("deleteWebhook", "DELETE /api/webhooks/{id}", "Delete an endpoint"), s.deleteEndpoint)
	route(s, operation("enableWebhook", "POST /api/webhooks/{id}/enable", "Re-enable an endpoint, and send what waits for it"), s.enableEndpoint)
	route(s, operation("rotateWebhookSecret", "POST /api/webhooks/{id}/rotate", "Give an endpoint a new secret; for 24 hours both sign"), s.rotateSecret)
	route(s, operation("testWebhook", "POST /api/webhooks/{id}/test", "Send an endpoint one test event"), s.testEndpoint)
	route(s, operation("listDeliveries", "GET /api/webhooks/{id}/deliveries", "List the last attempt of each delivery, newest first"), s.listDeliveries)
}

// EndpointRequest is an endpoint as it is written.
type EndpointRequest struct{ webhook.Request }

// Endpoint is an address that gets events.
type Endpoint struct {
	webhook.Status
	webhook.Settings
	Secret string `json:"secret,omitempty" doc:"Only in the answer of the call that made it."`
}

// EndpointPath names an endpoint.
type EndpointPath struct {
	ID string `path:"id"`
}

func (s *server) endpointOf(ctx context.Context, item webhook.Item, secret string) (*tagged[Endpoint], error) {
	statuses, err := s.Webhooks.Statuses(ctx, item)
	if err != nil {
		return nil, err
	}
	return &tagged[Endpoint]{ETag: etag(item.Version), Body: Endpoint{statuses[0], item.Value.Settings, secret}}, nil
}

func (s *server) listEndpoints(ctx context.Context, in *struct {
	Paging
	State string `query:"state" enum:"Active,Degraded"`
	Text  string `query:"q" maxLength:"1000" doc:"Looked for, in any letter case, in the id, the address and the event types."`
},
) (*answer[List[Endpoint]], error) {
	wanted := strings.ToLower(in.Text)
	items := slices.DeleteFunc(s.Webhooks.List(), func(item webhook.Item) bool {
		text := strings.Join(append([]string{item.ID, item.Value.URL}, item.Value.EventTypes...), "\n")
		return !strings.Contains(strings.ToLower(text), wanted) || in.State != "" && s.Webhooks.IsDegraded(item.ID) != (in.State == webhook.Degraded)
	})
	page := store.Page[Endpoint]{Total: int64(len(items))}
	if items = slices.DeleteFunc(items, func(item webhook.Item) bool { return item.ID <= in.Cursor }); len(items) > in.Limit {
		items, page.Next = items[:in.Limit], items[in.Limit-1].ID
	}
	statuses, err := s.Webhooks.Statuses(ctx, items...)
	for i, status := range statuses {
		page.Items = append(page.Items, Endpoint{Status: status, Settings: items[i].Value.Settings})
	}
	return listOf(page, same), err
}

func (s *server) getEndpoint(ctx context.Context, in *EndpointPath) (*tagged[Endpoint], error) {
	item, err := s.Webhooks.Get(in.ID)
	if err != nil {
		return nil, err
	}
	return s.endpointOf(ctx, item, "")
}

func (s *server) putEndpoint(ctx context.Context, in *struct {
	EndpointPath
	Creating
	RawBody []byte
},
) (*written[Endpoint], error) {
	current, missing := s.Webhooks.Get(in.ID)
	expect, err := in.expect(current.Version, missing)
	if err != nil {
		return nil, err
	}
	item, made, err := s.Webhooks.Save(ctx, in.ID, in.RawBody, expect)
	if err != nil {
		return nil, err
	}
	saved, err := s.endpointOf(ctx, item, made)
	if err != nil {
		return nil, err
	}
	return wrote(missing != nil, item.Version, saved.Body), nil
}

// EndpointChange is the parameters of an action on an endpoint.
type EndpointChange struct {
	EndpointPath
	Precondition
	Because
}

func (s *server) expectEndpoint(in EndpointChange) (store.Version, error) {
	current, err := s.Webhooks.Get(in.ID)
	if err != nil {
		return 0, err
	}
	return in.expect(current.Version, nil)
}

func (in EndpointChange) entry(action audit.Action) audit.Entry {
	return audit.Entry{Action: action, What: "the endpoint " + in.ID, Reason: in.Reason}
}

func (s *server) deleteEndpoint(ctx context.Context, in *struct {
	EndpointChange
	Waiting string `query:"waiting" enum:"deadLetter,purge" doc:"What becomes of the deliveries that wait. Without it, they refuse the call."`
},
) (*nothing, error) {
	expect, err := s.expectEndpoint(in.EndpointChange)
	if err != nil {
		return nil, err
	}
	entry := in.entry(audit.DeleteEndpoint)
	if entry.Count, err = s.Webhooks.Remove(ctx, in.ID, expect, store.Disposal(in.Waiting)); entry.Count > 0 {
		entry.What += ", with waiting=" + in.Waiting
	}
	if _, refused := errors.AsType[*store.RecordsWaitingError](err); refused {
		f := detailed(err)
		f.Detail = fmt.Sprintf("deliveries are waiting for the endpoint: %d; say what becomes of them with waiting=deadLetter or waiting=purge", f.Waiting[in.ID])
		return nil, f
	}
	return nil, s.audited(ctx, err, entry)
}

func (s *server) enableEndpoint(ctx context.Context, in *EndpointChange) (*tagged[Endpoint], error) {
	if _, err := s.expectEndpoint(*in); err != nil {
		return nil, err
	}
	if err := s.audited(ctx, s.Webhooks.Enable(ctx, in.ID), in.entry(audit.EnableEndpoint)); err != nil {
		return nil, err
	}
	return s.getEndpoint(ctx, &in.EndpointPath)
}

// Rotation may choose the new secret.
type Rotation struct {
	Secret string `json:"secret,omitempty" doc:"whsec_ and base64. One is made if it is left out."`
}

func (s *server) rotateSecret(ctx context.Context, in *struct {
	EndpointChange
	Body *Rotation
},
) (*tagged[Endpoint], error) {
	expect, err := s.expectEndpoint(in.EndpointChange)
	if err != nil {
		return nil, err
	}
	if in.Body == nil {
		in.Body = &Rotation{}
	}
	item, secret, err := s.Webhooks.Rotate(ctx, in.ID, in.Body.Secret, expect)
	if s.audited(ctx, err, in.entry(audit.RotateSecret)) != nil {
		return nil, err
	}
	return s.endpointOf(ctx, item, secret)
}

// EndpointTest is how an endpoint took a test event.
type EndpointTest struct {
	OK           bool   `json:"ok"`
	Status       int    `json:"status,omitempty" doc:"The status code, if it answered."`
	Error        string `json:"error,omitempty"`
	Milliseconds int64  `json:"milliseconds"`
}

func (s *server) testEndpoint(ctx context.Context, in *EndpointPath) (*answer[EndpointTest], error) {
	item, err := s.Webhooks.Get(in.ID)
	if err != nil {
		return nil, err
	}
	scope, began := expression.NewPool(s.Values).Get(), time.Now()
	defer scope.Release()
	status, failure := web.SendTest(ctx, item.Value, scope)
	return &answer[EndpointTest]{EndpointTest{failure == nil, status, errorText(failure), time.Since(began).Milliseconds()}}, nil
}

func (s *server) listDeliveries(ctx context.Context, in *struct {
	EndpointPath
	Paging
	Filtering
},
) (*answer[List[Exchange]], error) {
	if _, err := s.Webhooks.Get(in.ID); err != nil {
		return nil, err
	}
	in.Filter = append(in.Filter, "Endpoint:1:"+in.ID, "LatestOnly:1:true")
	return s.listExchanges(ctx, &searchInput{in.Paging, in.Filtering})
}
