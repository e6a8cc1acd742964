// Package e2e tests the built pinflow binary from outside, as its users meet it:
// over HTTP on loopback, through files, and with real signals.
//
// The harness_*_test.go files hold what the tests share: a process, a server,
// a target for deliveries, a load of clients, and a way to write flows.
//
// With E2E_STORE=postgres, each server keeps its data in a PostgreSQL database.
package e2e
