// Package database owns the nodes sql-in and sql-out, and how they reach PostgreSQL, MySQL, MariaDB and SQLite.
package database

import (
	"database/sql/driver"
	"regexp"
	"strings"
)

// dialect is all in which one kind of database differs from the others.
type dialect struct {
	name, scheme, port string
	connector          func(target) (driver.Connector, error)
	// judge gives nil for an error that did not come from the database.
	judge   func(error) *complaint
	version string

	quoteMark string
	// literal matches a quoted text or name, or a comment, at the start of some SQL.
	literal     *regexp.Regexp
	placeholder func(position int) string
	// number gives what a JSON number is bound as.
	number func(digits string) any
	// kinds has the types of columns whose values do not tell their own form.
	kinds map[string]kind
}

// complaint is an error that a database sent.
type complaint struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	Constraint string `json:"constraint,omitempty"`
	blame      blame
}

type blame uint8

const (
	// refused would be refused again: a constraint, a bad value, wrong SQL.
	refused blame = iota
	// passing may work later, and says nothing of the server's health: a deadlock, a wrong login.
	passing
	// down counts for the breaker.
	down
)

func (d *dialect) quote(name string) string {
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

// literals joins patterns with those that every dialect has. A doubled quote mark reads as two literals in a row.
func literals(own ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?s:` + strings.Join(append(own, `'[^']*'`, `"[^"]*"`, `/\*.*?\*/`), "|") + `)`)
}

func questionMark(int) string { return "?" }
