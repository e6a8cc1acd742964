package database

import (
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var postgres = &dialect{
	name: "PostgreSQL", scheme: "postgres", port: "5432", connector: connectPostgres, judge: judgePostgres, version: "SHOW server_version",
	quoteMark: `"`, literal: literals(`[eE]'(?:[^'\\]|\\.|'')*'`, `--[^\n]*`),
	placeholder: func(position int) string { return "$" + strconv.Itoa(position) },
	// The server reads text as the type that the statement needs there.
	number: func(digits string) any { return digits },
	kinds: map[string]kind{
		"NUMERIC": decimal, "FLOAT4": single, "JSON": document, "JSONB": document, "BYTEA": binary, "DATE": date, "TIMESTAMP": localTime,
	},
}

func connectPostgres(t target) (driver.Connector, error) {
	config, err := pgx.ParseConfig("host=localhost sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	// Nothing is left to the PG… variables or ~/.pgpass, whose password would go to whatever host a flow names.
	config.Host, config.Port, config.Database, config.User, config.Password = t.host, t.port, t.database, t.user, t.password
	config.RuntimeParams = map[string]string{"application_name": "pinflow", "timezone": "UTC", "datestyle": "ISO", "client_encoding": "UTF8"}
	// One round trip, and no prepared statement for a pooler to lose or an ALTER TABLE to outdate.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.TLSConfig, err = t.tls()
	return stdlib.GetConnector(*config), err
}

func judgePostgres(err error) *complaint {
	sent, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	c := &complaint{Code: sent.Code, Message: strings.TrimSuffix(sent.Message+": "+sent.Detail, ": "), Constraint: sent.ConstraintName}
	switch class := sent.Code[:min(2, len(sent.Code))]; {
	case class == "28", class == "3D", class == "40", class == "55", sent.Code == "25006", sent.Code == "57014":
		c.blame = passing
	case class == "08", class == "53", class == "57", class == "58", class == "XX":
		c.blame = down
	}
	return c
}
