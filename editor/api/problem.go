package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

const problemType = "application/problem+json"

// Failure is an error answer, after RFC 9457.
type Failure struct {
	Type    string           `json:"type"`
	Title   string           `json:"title"`
	Status  int              `json:"status"`
	Code    string           `json:"code" doc:"What a program tells errors apart by." example:"RECORDS_WAITING"`
	Detail  string           `json:"detail"`
	Errors  []flows.Problem  `json:"errors,omitempty" doc:"INVALID: all that is wrong."`
	Waiting map[string]int64 `json:"waiting,omitempty" doc:"RECORDS_WAITING: the number of records in each node that would go."`
	Flows   []string         `json:"flows,omitempty" doc:"IN_USE and PATH_TAKEN: the flows that stand in the way."`
}

func (f *Failure) Error() string { return f.Detail }

// GetStatus gives huma the status.
func (f *Failure) GetStatus() int { return f.Status }

// ContentType gives huma the content type.
func (f *Failure) ContentType(string) string { return problemType }

// failure makes an error whose code follows from its status.
func failure(status int, detail string) *Failure {
	code := strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_"))
	switch status {
	case http.StatusUnprocessableEntity:
		code = "INVALID"
	case http.StatusRequestEntityTooLarge:
		code = "TOO_LARGE"
	}
	return coded(status, code, detail)
}

func coded(status int, code, detail string) *Failure {
	return &Failure{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func invalid(problems ...flows.Problem) *Failure {
	errs, _ := splitWarnings(problems)
	f := failure(http.StatusUnprocessableEntity, flows.Problems(errs).Error())
	f.Errors = errs
	return f
}

func splitWarnings(problems flows.Problems) (errs, warnings []flows.Problem) {
	errs, warnings = []flows.Problem{}, []flows.Problem{}
	for _, p := range problems {
		if p.Warning {
			warnings = append(warnings, p)
		} else {
			errs = append(errs, p)
		}
	}
	return errs, warnings
}

// Refuse answers with an error outside an operation.
func Refuse(w http.ResponseWriter, status int, detail string) { failure(status, detail).write(w) }

func (f *Failure) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(f.Status)
	_ = json.NewEncoder(w).Encode(f) // the caller has gone
}

// problemOf says what an error of the runtime means to the caller.
func (s *server) problemOf(err error) *Failure {
	if f := cmp.Or(detailed(err), retryRefusal(err), accessRefusal(err)); f != nil {
		return f
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return failure(http.StatusNotFound, err.Error())
	case errors.Is(err, store.ErrConflict):
		return failure(http.StatusPreconditionFailed, err.Error())
	case errors.Is(err, store.ErrPayloadGone):
		return coded(http.StatusGone, "PAYLOAD_GONE", err.Error())
	case errors.Is(err, store.ErrUsePgDump):
		return coded(http.StatusConflict, "USE_PG_DUMP", err.Error())
	case errors.Is(err, store.ErrBadCursor):
		return invalid(flows.Problem{Field: "cursor", Message: err.Error()})
	case errors.Is(err, deploy.ErrNotDeployed), errors.Is(err, engine.ErrGone):
		return coded(http.StatusConflict, "NOT_DEPLOYED", err.Error())
	case errors.Is(err, deploy.ErrWrongNode):
		return invalid(flows.Problem{Field: "node", Message: err.Error()})
	case errors.Is(err, context.Canceled):
		return failure(http.StatusServiceUnavailable, "the request was cancelled")
	case errors.Is(err, store.ErrAway):
		return failure(http.StatusServiceUnavailable, store.ErrAway.Error())
	}
	s.log.Error().Err(err).Msg("an API call failed")
	return failure(http.StatusInternalServerError, "the call failed; the server's log says why")
}

// detailed knows the errors that carry more than a text.
func detailed(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if problems, ok := errors.AsType[flows.Problems](err); ok {
		return invalid(problems...)
	}
	if e, ok := errors.AsType[*values.InvalidError](err); ok {
		return invalid(flows.Problem{Field: e.Field, Message: e.Message})
	}
	if e, ok := errors.AsType[*record.Error](err); ok {
		return invalid(flows.Problem{Node: e.Node, Message: e.Error()})
	}
	if e, ok := errors.AsType[*engine.Refusal](err); ok {
		return failure(http.StatusServiceUnavailable, e.Reason)
	}
	if e, ok := errors.AsType[*store.RecordsWaitingError](err); ok {
		f := coded(http.StatusConflict, "RECORDS_WAITING", e.Error()+"; say what becomes of them with waiting=deadLetter or waiting=purge")
		f.Waiting = e.Counts
		return f
	}
	if e, ok := errors.AsType[*deploy.PathTakenError](err); ok {
		f := coded(http.StatusConflict, "PATH_TAKEN", e.Error())
		f.Flows = []string{e.Flow}
		return f
	}
	if e, ok := errors.AsType[*runtime.InUseError](err); ok {
		f := coded(http.StatusConflict, "IN_USE", e.Error())
		f.Flows = e.Flows
		return f
	}
	return nil
}

// ownProblem gives huma's errors the shape of all others. It leaves out the values that they quote, which may be secrets.
func ownProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	f := failure(model.Status, model.Detail)
	for _, detail := range model.Errors {
		_, field, _ := strings.Cut(detail.Location, ".")
		f.Errors = append(f.Errors, flows.Problem{Field: field, Message: detail.Message})
	}
	if f.Errors != nil {
		f.Detail = flows.Problems(f.Errors).Error()
	}
	return f, nil
}
