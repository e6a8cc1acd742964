package webhook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"pinflow/flows"
	"pinflow/runtime/policy"
	"pinflow/runtime/registry"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

var reference = regexp.MustCompile(`^\s*\{\{\s*secrets\.(\w+)\s*\}\}\s*$`)

// referredTo gives the name of the secret that a whole text stands for, or nothing.
func referredTo(text string) string {
	if found := reference.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

func referTo(name string) string { return "{{ secrets." + name + " }}" }

// secretName is what a file calls a part of an endpoint, unless it has chosen a name itself.
func secretName(id, part string) string {
	name := strings.ToUpper(strings.ReplaceAll(id, "-", "_"))
	if digest := sha256.Sum256([]byte(id)); strings.Contains(id, "_") { // a_b is not a-b
		name += fmt.Sprintf("_%X", digest[:4])
	}
	return "ENDPOINT_" + name + "_" + part
}

// File gives an endpoint with references in place of its credentials, and the names of those secrets.
func (e *Endpoint) File() (file Request, secrets []string) {
	name := cmp.Or(e.private.SecretFrom, secretName(e.ID, "SECRET"))
	file, secrets = Request{Settings: e.Settings, Secret: referTo(name)}, []string{name}
	if _, credentials := values.MaskURL(e.private.URL); e.Locked() || credentials != nil || e.private.URLFrom != "" {
		name = cmp.Or(e.private.URLFrom, secretName(e.ID, "URL"))
		file.URL, secrets = referTo(name), append(secrets, name)
	}
	return file, secrets
}

// Renewed names what is new in an endpoint though its file does not show it.
func (e *Endpoint) Renewed(old *Endpoint) (fields []string) {
	if e.private.URL != old.private.URL {
		fields = append(fields, "url")
	}
	if old.Locked() != e.Locked() || !e.Locked() && e.private.Secrets[0].Text != old.private.Secrets[0].Text {
		fields = append(fields, "secret")
	}
	return fields
}

// ReadFile gives the changes that make an endpoint what a file says. Its error is a flows.Problems.
func (all *Endpoints) ReadFile(id string, text []byte) ([]store.Change, error) {
	given := struct {
		Request
		ID string `json:"id"`
	}{Request: Request{Settings: defaults()}}
	if err := policy.Decode(text, "", &given); err != nil {
		return nil, err
	}
	current, _ := all.Get(id)
	sources, problems := all.resolve(id, &given.Request, current.Value)
	if problems != nil {
		return nil, problems
	}
	hidden, problems := all.check(&given.Request, current.Value)
	if hidden.Secrets == nil && given.Secret == "" {
		problems = append(problems, flows.Problem{Field: "secret", Message: "is required for a new endpoint, as in " + referTo(secretName(id, "SECRET"))})
	}
	if problems = append(problems, registry.CheckID(id)...); problems != nil {
		return nil, problems
	}
	hidden.URLFrom, hidden.SecretFrom, hidden.Applied = sources.URLFrom, sources.SecretFrom, sources.Applied
	write := store.Change{Kind: Kind, ID: id, Value: all.encode(id, given.Settings, hidden)}
	if current.Value == nil {
		return []store.Change{write, healthDeletion(id)}, nil
	}
	if given.URL = current.Value.URL; reflect.DeepEqual(given.Settings, current.Value.Settings) && reflect.DeepEqual(hidden, current.Value.private) {
		return nil, nil
	}
	return []store.Change{write}, nil
}

// resolve puts values in place of a file's references, and says where they came from.
// A secret that the server lacks is no loss if it is the name of what the endpoint has already.
func (all *Endpoints) resolve(id string, given *Request, current *Endpoint) (sources private, problems flows.Problems) {
	var own Request
	if current != nil && !current.Locked() {
		own, _ = current.File()
		sources = current.private
	}
	look := func(field, name, ownText string) (value string, found bool) {
		value, objection := all.values.Named(name)
		if objection != "" && name != referredTo(ownText) {
			problems = append(problems, flows.Problem{Field: field, Message: objection})
		}
		return strings.TrimSpace(value), objection == ""
	}
	if name := referredTo(given.URL); name == "" {
		sources.URLFrom = ""
	} else if value, found := look("url", name, own.URL); found {
		given.URL, sources.URLFrom = value, name
	} else {
		given.URL = sources.URL
	}

	text := strings.TrimSpace(given.Secret)
	if name := referredTo(text); name != "" {
		text, _ = look("secret", name, own.Secret)
		if sources.SecretFrom = name; name == secretName(id, "SECRET") {
			sources.SecretFrom = ""
		}
	}
	if given.Secret = ""; text != "" && text != sources.Applied {
		given.Secret, sources.Applied = text, text
	}
	return sources, problems
}

// Release gives back the room that is kept for an endpoint's held events. It must come before the endpoint's Deletion is stored.
func (all *Endpoints) Release(ctx context.Context, id string) error {
	return all.commit(ctx, releaseHeld(id))
}

// Deletion gives the changes that delete an endpoint.
func Deletion(item Item) []store.Change {
	return []store.Change{{Kind: Kind, ID: item.ID, Expect: item.Version}, healthDeletion(item.ID)}
}

// Changed sets the deliveries of an endpoint going that was written or deleted in the store, once Reload has seen that.
func (all *Endpoints) Changed(ctx context.Context, id string) error {
	if !all.registry.Has(id) {
		return all.Deliveries.RunTrackNow(ctx, id)
	}
	all.Deliveries.Wake(id)
	return nil
}
