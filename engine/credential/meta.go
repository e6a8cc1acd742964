package credential

import "pinflow/engine/jsonedit"

// HideInMeta gives a record's meta as it may be shown. A flow can read a token in the
// query of the request that it was called with, but people who look at the record cannot.
func HideInMeta(meta []byte) []byte {
	if len(meta) == 0 {
		return []byte("{}")
	}
	query := jsonedit.Get(meta, jsonedit.Path{jsonedit.Key("query")})
	if len(query) == 0 || query[0] != '{' {
		return meta
	}
	for key := range jsonedit.Members(query) {
		if name := string(key); Named(name) {
			// The path is there, so setting it cannot fail.
			meta, _ = jsonedit.Set(meta, jsonedit.Path{jsonedit.Key("query"), jsonedit.Key(name)}, []byte(`"***"`))
		}
	}
	return meta
}
