package remote

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

const maxFailureText = 2000

// refusal is a server's no. The session goes on.
type refusal struct {
	text string
	code int
	// missing says that the file or folder is not there, and passing that the server asks to try later.
	missing, passing bool
}

func (r *refusal) Error() string        { return r.text }
func (r *refusal) Is(target error) bool { return r.missing && target == fs.ErrNotExist }

// connectError is a failure before there was a session.
type connectError struct{ error }

func (e *connectError) Unwrap() error { return e.error }

// Refused reports whether a session's server answered, and said no to one request.
func Refused(err error) bool {
	_, early := errors.AsType[*connectError](err)
	_, refused := errors.AsType[*refusal](err)
	return refused && !early
}

// Failure says what an error means for a record. doing is what was tried, such as "write out/a.csv".
func (s Server) Failure(scope *expression.Scope, doing string, err error) *record.Error {
	failure := record.Failed(record.TypeIO, "cannot %s on %s: ", doing, s)
	if _, early := errors.AsType[*connectError](err); early {
		failure.Message = fmt.Sprintf("cannot connect to %s: ", s)
	}
	cause := err.Error()
	if no, ok := errors.AsType[*refusal](err); ok {
		if failure.Status = no.code; !no.passing {
			failure.Kind, failure.Type = record.KindBadResult, record.TypeBadResult
		}
	} else if errors.Is(err, errSilent) {
		failure.Type, cause = record.TypeTimeout, fmt.Sprintf("the server was silent for %s", s.timeout)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) {
		cause = "the server closed the connection"
	}
	failure.Message = record.Cut(scope.Redact(failure.Message+cause), maxFailureText)
	return failure
}
