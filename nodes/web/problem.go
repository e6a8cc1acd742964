package web

import (
	"encoding/json"
	"net/http"
)

// Header values that every answer shares. Nothing writes to these slices.
var (
	sandbox     = []string{"sandbox"}
	noSniff     = []string{"nosniff"}
	jsonValue   = []string{"application/json"}
	problemType = []string{"application/problem+json"}
)

// problem is an RFC 9457 answer.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// header, with value, goes along if it is set.
	header, value string
}

func refuse(status int, code, detail string) *problem {
	return &problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func notFound() *problem {
	return refuse(http.StatusNotFound, "NOT_FOUND", "No deployed flow listens at this path.")
}

func (p *problem) with(header, value string) *problem {
	p.header, p.value = header, value
	return p
}

func (p *problem) write(w http.ResponseWriter) {
	header := w.Header()
	header["Content-Type"], header["X-Content-Type-Options"] = problemType, noSniff
	if p.header != "" {
		header.Set(p.header, p.value)
	}
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the caller has hung up
}
