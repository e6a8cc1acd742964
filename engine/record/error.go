package record

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Kind says who may take an error.
type Kind string

// The kinds of errors.
const (
	// KindError means that the work failed.
	KindError Kind = "Error"
	// KindBadResult means that the other side answered and refused.
	KindBadResult Kind = "BadResult"
	// KindUnrecoverable is taken by no Retry or Try catch.
	KindUnrecoverable Kind = "Unrecoverable"
)

// The error types that Pinflow raises itself.
const (
	TypeFlow          = "FlowException"
	TypeExpression    = "ExpressionException"
	TypeHTTPRequest   = "HttpRequestException"
	TypeSMTP          = "SmtpException"
	TypeSQL           = "SqlException"
	TypeTimeout       = "TimeoutException"
	TypeCircuitOpen   = "CircuitOpenException"
	TypeBadResult     = "BadResultException"
	TypeIO            = "IOException"
	TypeFormat        = "FormatException"
	TypeDeadLetter    = "DeadLetterException"
	TypeUnrecoverable = "UnRecoverableFlowException"
)

// Error is why a record failed. It is not changed once a node has returned it.
type Error struct {
	Kind    Kind
	Type    string
	Message string
	// Node raised the error; the engine fills it in.
	Node       string
	Status     int
	Body       string
	RetryAfter time.Duration
	// Outage says that the machine is at fault and the next record would fail alike. It is not stored.
	Outage bool
	// Receiving says that a receiver failed, which still has all that it did not pass on. It is not stored.
	Receiving bool
	// Reason says why a retry gave up.
	Reason string
	// Causes are the errors beneath this one, each as "{type}: {message}".
	Causes []string
}

// Failed makes an error of kind Error.
func Failed(errorType, format string, args ...any) *Error {
	return &Error{Kind: KindError, Type: errorType, Message: fmt.Sprintf(format, args...)}
}

// Unrecoverable makes the error for a limit that was passed, or a panic.
func Unrecoverable(format string, args ...any) *Error {
	return &Error{Kind: KindUnrecoverable, Type: TypeUnrecoverable, Message: fmt.Sprintf(format, args...)}
}

// AsError finds the Error in err, or wraps err as a FlowException.
func AsError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return &Error{Kind: KindError, Type: TypeFlow, Message: err.Error()}
}

// Error gives "{type}: {message}", with causes on further lines.
func (e *Error) Error() string {
	return strings.Join(append([]string{e.Type + ": " + e.Message}, e.Causes...), "\n")
}
