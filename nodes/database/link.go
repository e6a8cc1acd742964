package database

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/nodes/connection"
)

// Address is the setting that both nodes start with.
type Address struct {
	Connection expression.Text `required:"true" secret:"url" example:"postgres://user:password@db.example.com/shop" help:"The database: postgres://…, mysql://… (also for MariaDB), or sqlite:// and a path in the files folder."`
}

// Tuning are the settings that both nodes end with.
type Tuning struct {
	CaCertificate  string  `advanced:"true" help:"For a server whose certificate comes from a private authority: that authority's certificate, in PEM form."`
	TimeoutSeconds float64 `default:"30" min:"0.001" max:"86400" advanced:"true" help:"How long the database may take to answer."`
	breaker.Config
}

type problems []flows.Problem

func (p *problems) note(field string, err error) {
	if err != nil {
		*p = append(*p, flows.Problem{Field: field, Message: err.Error()})
	}
}

// checkLink gives the dialect, if it is known before the flow runs.
func (p *problems) checkLink(address Address, tuning Tuning) *dialect {
	sample, err := sampleTarget(address.Connection)
	p.note("Connection", err)
	_, err = connection.Authorities(tuning.CaCertificate)
	p.note("CaCertificate", err)
	return sample.dialect
}

// link is one node's way to its database.
type link struct {
	*breaker.Gate
	Address
	pools     *Pools
	authority string
	timeout   time.Duration
	// reads and creates say what the node may do to an SQLite file.
	reads, creates bool
}

func (p *Pools) link(address Address, tuning Tuning) *link {
	return &link{
		Gate: p.breakers.Gate(tuning.Config), Address: address, pools: p,
		authority: tuning.CaCertificate, timeout: time.Duration(tuning.TimeoutSeconds * float64(time.Second)),
	}
}

func (l *link) target(scope *expression.Scope) (target, error) {
	t, err := readTarget(l.Connection, l.authority, scope)
	return t, inField("Connection", err)
}

// inField names the field whose value is of no use. An expression's own failure names the expression.
func inField(field string, err error) error {
	if _, named := errors.AsType[*record.Error](err); err == nil || named {
		return err
	}
	return record.Failed(record.TypeExpression, "%s: %v", field, err)
}

// work uses a database. Calling alive starts the timeout anew.
type work func(ctx context.Context, db *sql.DB, alive func()) error

var errTimeout = errors.New("timeout")

func (l *link) call(ctx context.Context, repeat bool, t target, do work) error {
	return l.CallIn(ctx, repeat, t.String(), func() (breaker.Outcome, *record.Error) { return l.attempt(ctx, t, l.creates, do) })
}

func (l *link) attempt(ctx context.Context, t target, create bool, do work) (_ breaker.Outcome, failure *record.Error) {
	var err error
	if t.dialect == sqlite {
		t.readOnly = l.reads
		if t.path, err = l.pools.folder.Locate(t.database, create); err != nil {
			return breaker.Unknown, record.Failed(record.TypeIO, "%v", err)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(l.timeout, func() { cancel(errTimeout) })
	defer timer.Stop()
	db, err := l.pools.get(t, l)
	if err == nil {
		err = do(ctx, db, func() { timer.Reset(l.timeout) })
	}
	if own, isOwn := errors.AsType[*record.Error](err); err == nil || isOwn {
		return breaker.Answered, own
	}
	if errors.Is(context.Cause(ctx), errTimeout) {
		return breaker.Failed, record.Failed(record.TypeTimeout, "%s did not answer within %s", t, l.timeout)
	}
	if c := t.dialect.judge(err); c != nil {
		return c.failure()
	}
	failure = record.Failed(record.TypeSQL, "the call to %s failed: %s", t, strings.Join(strings.Fields(err.Error()), " "))
	if text := strings.ToLower(failure.Message); strings.Contains(text, "tls") {
		failure.Message += "; set CaCertificate for a private authority, or add ?sslmode=disable for a server with no encryption"
	}
	return breaker.Failed, failure
}

func (c *complaint) failure() (breaker.Outcome, *record.Error) {
	failure := record.Failed(record.TypeSQL, "%s: %s", c.Code, c.Message)
	body, _ := json.Marshal(c) // it is only text
	failure.Body = string(body)
	switch c.blame {
	case down:
		return breaker.Failed, failure
	case refused:
		failure.Kind, failure.Type = record.KindBadResult, record.TypeBadResult
	}
	return breaker.Answered, failure
}

// TestConnection signs in and asks for the version.
func (l *link) TestConnection(ctx context.Context, scope *expression.Scope) (string, error) {
	t, err := l.target(scope)
	if err != nil {
		return "", err
	}
	var version string
	_, failure := l.attempt(ctx, t, false, func(ctx context.Context, db *sql.DB, _ func()) error {
		return db.QueryRowContext(ctx, t.dialect.version).Scan(&version)
	})
	if failure != nil {
		return "", failure
	}
	name := t.dialect.name
	if strings.Contains(version, "MariaDB") {
		name = "MariaDB"
	}
	if end := strings.IndexAny(version, " -"); end > 0 {
		version = version[:end]
	}
	return fmt.Sprintf("Reached the database %s on %s %s.", t.database, name, version), nil
}

// Close closes the pools that no other node uses.
func (l *link) Close() (err error) {
	for _, db := range l.pools.leave(l) {
		err = errors.Join(err, db.Close())
	}
	return err
}
