package database

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"pinflow/engine/expression"
)

var (
	word        = regexp.MustCompile(`^[\pL_][\pL\pN_$]*`)
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
	numbered    = regexp.MustCompile(`^\$\d`)
	// sessionWords start statements whose effect would stay with a connection that other records use next.
	sessionWords = []string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "SET", "USE", "LOCK", "PRAGMA"}
)

// statement is a Query with the dialect's own placeholders.
type statement struct {
	dialect *dialect
	// source is the Query that it was made of.
	source, sql string
	// names has the parameter for each placeholder.
	names []string
	// words are all tokens but space and comments, and outer the place of each word's first use outside parentheses.
	words []string
	outer map[string]int
}

// token measures the start of some SQL, and reports whether that is space or a comment.
func (d *dialect) token(sql string) (length int, blank bool) {
	if tag := dollarQuote.FindString(sql); d == postgres && tag != "" {
		if end := strings.Index(sql[len(tag):], tag); end >= 0 {
			return end + 2*len(tag), false
		}
	}
	if literal := d.literal.FindString(sql); literal != "" {
		return len(literal), strings.ContainsAny(sql[:1], "-/#")
	}
	if strings.HasPrefix(sql, "::") {
		return 2, false
	}
	return max(1, len(word.FindString(sql))), sql[0] <= ' '
}

func (d *dialect) parse(source string) (*statement, error) {
	s := &statement{dialect: d, source: source, outer: map[string]int{}}
	var sql strings.Builder
	depth, ended := 0, false
	for rest := source; rest != ""; {
		length, blank := d.token(rest)
		token, name := rest[:length], word.FindString(rest[1:])
		switch {
		case blank:
		case token == ";":
			token, ended = "", true
		case ended:
			return nil, errors.New("has more than one statement; give each a node of its own")
		case token == ":" && name != "":
			s.names, length = append(s.names, name), 1+len(name)
			token = d.placeholder(len(s.names))
		case token == "?" && d != postgres, numbered.MatchString(rest):
			return nil, errors.New("has a ? or $1; write :name for each value, and set it under Parameters")
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
		if !blank && token != "" {
			if _, met := s.outer[strings.ToUpper(token)]; depth == 0 && !met {
				s.outer[strings.ToUpper(token)] = len(s.words)
			}
			s.words = append(s.words, token)
		}
		sql.WriteString(token)
		rest = rest[length:]
	}
	s.sql = sql.String()
	if s.words == nil {
		return nil, errors.New("has no statement")
	}
	if first := strings.ToUpper(s.words[0]); slices.Contains(sessionWords, first) {
		return nil, fmt.Errorf("may not start with %s: each call is one transaction, on a connection that other records share", first)
	}
	return s, nil
}

type parameters = expression.Map[expression.Value]

// query is a node's Query with its Parameters.
type query struct {
	text       expression.Text
	parameters parameters
	// last saves parsing the same text for each record.
	last atomic.Pointer[statement]
}

// check finds what is wrong before the flow runs. It gives the statement, if that is known by then.
func (q *query) check(d *dialect) (*statement, error) {
	if slices.ContainsFunc(q.text.Parts(), expression.Part.FromRecord) {
		return nil, errors.New("record data cannot become SQL; write :name here, and under Parameters set name to the {{ expression }}")
	}
	if source, fixed := q.text.Literal(); fixed && d != nil && source != "" {
		return q.parse(d, source)
	}
	return nil, nil
}

func (q *query) parse(d *dialect, source string) (*statement, error) {
	s, err := d.parse(source)
	if err != nil {
		return nil, err
	}
	for _, name := range s.names {
		if !slices.ContainsFunc(q.parameters, func(p expression.Pair[expression.Value]) bool { return p.Key == name }) {
			return nil, fmt.Errorf("has :%s, which is not among Parameters", name)
		}
	}
	for _, p := range q.parameters {
		if !slices.Contains(s.names, p.Key) {
			return nil, fmt.Errorf("does not use the parameter %s; write :%[1]s, with no quotes around it", p.Key)
		}
	}
	return s, nil
}

// bind gives the statement, and a value for each of its placeholders.
func (q *query) bind(d *dialect, scope *expression.Scope) (*statement, []any, error) {
	source, err := q.text.Eval(scope)
	if err != nil {
		return nil, nil, err
	}
	s := q.last.Load()
	if s == nil || s.dialect != d || s.source != source {
		if s, err = q.parse(d, source); err != nil {
			return nil, nil, inField("Query", err)
		}
		q.last.Store(s)
	}
	args := make([]any, len(s.names))
	for _, p := range q.parameters {
		value, err := p.Value.AppendJSON(nil, scope)
		if err != nil {
			return nil, nil, err
		}
		arg, err := d.argument(value)
		if err != nil {
			return nil, nil, err
		}
		for i, name := range s.names {
			if name == p.Key {
				args[i] = arg
			}
		}
	}
	return s, args, nil
}
