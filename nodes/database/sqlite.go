package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/url"
	"strconv"
	"strings"

	sqlitedriver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var sqlite = &dialect{
	name: "SQLite", scheme: "sqlite", connector: connectSQLite, judge: judgeSQLite, version: "SELECT sqlite_version() FROM (SELECT count(*) FROM sqlite_schema)",
	quoteMark: `"`, literal: literals("`[^`]*`", `\[[^\]]*\]`, `--[^\n]*`),
	placeholder: questionMark,
	number: func(digits string) any {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
		if n, err := strconv.ParseFloat(digits, 64); err == nil && significant(strconv.FormatFloat(n, 'e', -1, 64)) == significant(digits) {
			return n
		}
		return digits
	},
	kinds: map[string]kind{"JSON": document, "DATE": date},
}

func significant(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

func connectSQLite(t target) (driver.Connector, error) {
	mode := "rw"
	if t.readOnly {
		mode = "ro"
	}
	// The wait for a lock ends with the call's own timeout.
	file := url.URL{Scheme: "file", Path: t.path, RawQuery: "_busy_timeout=86400000&_foreign_keys=1&_defensive=1&_dqs=0&mode=" + mode}
	connector, err := sqlitedriver.NewConnector(file.String())
	return confined{connector}, err
}

// confined makes connections that reach no file but their own.
type confined struct{ driver.Connector }

func (c confined) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := conn.(sqlitedriver.AuthorizerRegisterer).RegisterAuthorizer(authorize); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// authorize refuses ATTACH, on which VACUUM INTO is built too, and the pragmas that set something, such as a folder.
func authorize(action sqlitedriver.AuthorizerActionCode, name, value, _, _ string) sqlitedriver.AuthorizerReturnCode {
	describes := strings.HasSuffix(name, "info") || strings.HasSuffix(name, "_list")
	if action == sqlitedriver.AuthAttach || action == sqlitedriver.AuthPragma && value != "" && !describes {
		return sqlitedriver.AuthorizerDeny
	}
	return sqlitedriver.AuthorizerOK
}

func judgeSQLite(err error) *complaint {
	sent, ok := errors.AsType[*sqlitedriver.Error](err)
	if !ok {
		return nil
	}
	c := &complaint{Code: strconv.Itoa(sent.Code()), Message: sent.Error()}
	c.Message = strings.TrimSuffix(c.Message, " ("+c.Code+")")
	switch sent.Code() & 0xff {
	case codes.SQLITE_AUTH:
		c.Message += "; a query may reach no other file and change no setting"
	case codes.SQLITE_ERROR, codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG, codes.SQLITE_RANGE:
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_READONLY:
		c.blame = passing
	default:
		c.blame = down
	}
	return c
}
