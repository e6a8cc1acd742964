// Package web owns the nodes that speak HTTP: HTTP in with the router that
// finds it, HTTP reply, and HTTP client with the connections that its nodes share.
package web
