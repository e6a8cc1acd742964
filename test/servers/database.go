package servers

import (
	"database/sql"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

// Database is an empty database for one test, with the test's own connection to it.
type Database struct {
	*sql.DB
	// URL holds the login.
	URL string
}

var (
	sharedPostgres = sync.OnceValues(func() (*Server, error) { return launch(postgres) })
	sharedMariaDB  = sync.OnceValues(func() (*Server, error) { return launch(mariaDB) })
	databases      atomic.Int64
)

// Postgres gives a new database on the PostgreSQL server that the binary's tests share.
func Postgres(t testing.TB) Database {
	t.Helper()
	s, err := sharedPostgres()
	must(t, err)
	return s.Database(t)
}

// MariaDB gives a new database on the MariaDB server that the binary's tests share.
func MariaDB(t testing.TB) Database {
	t.Helper()
	s, err := sharedMariaDB()
	must(t, err)
	return s.Database(t)
}

// OwnPostgres starts a PostgreSQL server that the test may stop.
func OwnPostgres(t testing.TB) *Server {
	t.Helper()
	s, err := launch(postgres)
	must(t, err)
	t.Cleanup(s.remove)
	return s
}

// DurablePostgres starts a PostgreSQL server with its default settings, which sync each commit, for a benchmark.
func DurablePostgres() (url string, remove func(), err error) {
	durable := *postgres
	durable.extra, durable.parent = nil, "/var/tmp" // unlike /tmp, it is on a disk
	s, err := launch(&durable)
	if err != nil {
		return "", nil, err
	}
	return s.url(durable.adminDatabase), s.remove, nil
}

// Database makes a new database, which goes with the server.
func (s *Server) Database(t testing.TB) Database {
	t.Helper()
	name := fmt.Sprintf("test%d", databases.Add(1))
	admin, err := s.open(s.product.adminDatabase)
	must(t, err)
	defer admin.Close()
	Database{DB: admin}.Run(t, "CREATE DATABASE "+name)
	db, err := s.open(name)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return Database{db, s.url(name)}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("%s://%s:%s@%s/%s%s", s.product.scheme, User, Password, s.address(), database, s.product.query)
}

func (s *Server) address() string { return "127.0.0.1:" + strconv.Itoa(s.port) }

func (s *Server) open(database string) (*sql.DB, error) {
	return sql.Open(s.product.driver, fmt.Sprintf(s.product.source, User, Password, s.address(), database))
}

// Run runs SQL that must succeed.
func (d Database) Run(t testing.TB, statements string, args ...any) {
	t.Helper()
	_, err := d.Exec(statements, args...)
	must(t, err)
}

// Column gives the one column of a query's rows as text, with NULL spelled out.
func (d Database) Column(t testing.TB, query string, args ...any) (values []string) {
	t.Helper()
	rows, err := d.Query(query, args...)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value sql.NullString
		must(t, rows.Scan(&value))
		if !value.Valid {
			value.String = "NULL"
		}
		values = append(values, value.String)
	}
	must(t, rows.Err())
	return values
}
