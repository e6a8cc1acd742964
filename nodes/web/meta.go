package web

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pinflow/engine/credential"
	"pinflow/engine/jsonedit"
)

// requestMeta builds a request's {"params", "query", "headers"}.
func requestMeta(r *http.Request, path pattern, parts []string) ([]byte, error) {
	var room [1024]byte
	meta := append(room[:0], `{"params":{`...)
	for i, s := range path {
		if s.parameter {
			meta = jsonedit.AppendString(appendKey(meta, s.text), parts[i])
		}
	}
	meta = append(meta, `},"query":{`...)
	if r.URL.RawQuery != "" {
		// ParseQuery refuses a semicolon, which is plain text to every caller.
		query, err := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "%3B"))
		if err != nil {
			return nil, err
		}
		meta = appendQuery(meta, query)
	}
	meta = appendHeaders(append(meta, `},"headers":{`...), r)
	return bytes.Clone(append(meta, "}}"...)), nil
}

func appendKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(jsonedit.AppendString(dst, key), ':')
}

// appendQuery makes a list of a name that is repeated.
func appendQuery(dst []byte, query url.Values) []byte {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		dst = appendKey(dst, name)
		values := query[name]
		if len(values) == 1 {
			dst = jsonedit.AppendString(dst, values[0])
			continue
		}
		separator := byte('[')
		for _, value := range values {
			dst, separator = jsonedit.AppendString(append(dst, separator), value), ','
		}
		dst = append(dst, ']')
	}
	return dst
}

func appendHeaders(dst []byte, r *http.Request) []byte {
	var room [24]string
	names := room[:0]
	for name := range r.Header {
		if !credential.Named(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	dst = jsonedit.AppendString(append(dst, `"host":`...), r.Host)
	for _, name := range names {
		start := len(dst)
		dst = appendKey(dst, name)
		for i, c := range dst[start:] {
			if 'A' <= c && c <= 'Z' {
				dst[start+i] = c - 'A' + 'a'
			}
		}
		dst = jsonedit.AppendString(dst, strings.Join(r.Header[name], ", "))
	}
	return dst
}
