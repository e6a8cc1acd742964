package database

import (
	"database/sql/driver"
	"errors"
	"strconv"

	mysqldriver "github.com/go-sql-driver/mysql"
)

var mysql = &dialect{
	name: "MySQL", scheme: "mysql", port: "3306", connector: connectMySQL, judge: judgeMySQL, version: "SELECT VERSION()",
	quoteMark: "`", literal: literals(`'(?:[^'\\]|\\.)*'`, `"(?:[^"\\]|\\.)*"`, "`[^`]*`", `(?:#|--[ \t\r])[^\n]*`),
	placeholder: questionMark,
	number: func(digits string) any {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
			return n
		}
		return digits
	},
	kinds: map[string]kind{
		"DECIMAL": decimal, "UNSIGNED BIGINT": decimal, "JSON": document, "DATETIME": localTime, "TIMESTAMP": instant,
		"BINARY": binary, "VARBINARY": binary, "TINYBLOB": binary, "BLOB": binary, "MEDIUMBLOB": binary, "LONGBLOB": binary,
		"BIT": binary, "GEOMETRY": binary, "VECTOR": binary,
	},
}

func connectMySQL(t target) (_ driver.Connector, err error) {
	config := mysqldriver.NewConfig()
	config.Net, config.Addr, config.DBName, config.User, config.Passwd = "tcp", t.address(), t.database, t.user, t.password
	// A lax server would cut a value that does not fit, and say nothing.
	config.Params = map[string]string{"time_zone": "'+00:00'", "sql_mode": "CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')"}
	config.ClientFoundRows, config.Logger = true, &mysqldriver.NopLogger{}
	if config.TLS, err = t.tls(); err != nil {
		return nil, err
	}
	return mysqldriver.NewConnector(config)
}

func judgeMySQL(err error) *complaint {
	sent, ok := errors.AsType[*mysqldriver.MySQLError](err)
	if !ok {
		return nil
	}
	c := &complaint{Code: strconv.Itoa(int(sent.Number)), Message: sent.Message}
	switch sent.Number {
	case 1044, 1045, 1049, 1130, 1698, // the login or database
		1205, 1213, 1317, 1969, 3024, // a lock, a deadlock, a cancelled statement
		1290, 1792, 1836: // read-only for now
		c.blame = passing
	case 1021, 1030, 1037, 1040, 1041, 1047, 1053, 1114, 1129, 1203, 1226, 1927: // out of room or connections, or stopping
		c.blame = down
	}
	return c
}
