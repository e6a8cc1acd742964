package values

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pinflow/runtime/store"
)

const (
	secretKind store.Kind = "secret"
	// typedPrefix starts the name of each secret that was typed into a node.
	typedPrefix       = "typed_"
	environmentPrefix = "PINFLOW_SECRETS_"
	skipLocked        = "PINFLOW_SKIP_LOCKED_SECRETS"
)

// MaxSecretBytes bounds a secret that is set by name.
const MaxSecretBytes = 64 << 10

var secretName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// Binding is where a typed secret works. A secret that was set by name has none.
type Binding struct {
	Type string `json:"type"`
	// Destination is the scheme, host and port of each of the node's URLs, as written.
	Destination string `json:"destination"`
}

type secret struct {
	value   string
	binding Binding
	// locked says that the key does not open it.
	locked bool
}

func (s secret) typed() bool { return s.binding != Binding{} }

// SecretInfo is all that can be read of a stored secret.
type SecretInfo struct {
	Name    string
	Binding Binding
	Locked  bool
	Version store.Version
	Updated time.Time
}

func (v *Values) loadSecrets(ctx context.Context, mayLock bool) error {
	return v.secrets.reload(ctx, v.docs, secretKind, func(doc store.Document) (secret, error) {
		opened, err := v.sealer.open(doc.ID, doc.Value)
		if opened.locked = err != nil; opened.locked && !mayLock {
			return opened, fmt.Errorf("the secret key does not open the stored secret %s: put back the %s file or the PINFLOW_SECRET_KEY "+
				"that it was saved under; if that key is lost, start with %s=true and enter the secrets again", doc.ID, KeyFile, skipLocked)
		}
		return opened, nil
	})
}

// Secret gives a stored secret, or else the one from the environment.
func (v *Values) Secret(name string) (string, bool) {
	found, ok := v.secret(name)
	return found.value, ok
}

// Named gives a secret that was set by name, or says why there is none. One that was typed into a node works only there.
func (v *Values) Named(name string) (value, objected string) {
	found, ok := v.secret(name)
	if objected = objection(name, found, ok, setting{}, Binding{}); objected != "" {
		return "", objected
	}
	return found.value, ""
}

func (v *Values) secret(name string) (secret, bool) {
	if stored, ok := v.secrets.get(name); ok && !stored.locked {
		return stored, true
	}
	value, ok := v.lookupEnv(environmentPrefix + name)
	if !ok {
		value, ok = v.lookupEnv(environmentPrefix + strings.ToUpper(name))
	}
	return secret{value: value}, ok
}

// PutSecret stores a secret that any node that connects may use. Running flows see it at once.
func (v *Values) PutSecret(ctx context.Context, name, value string, expect store.Version) (store.Version, error) {
	if !secretName.MatchString(name) {
		return 0, &InvalidError{"name", "use up to 128 letters, digits and _, and no digit first"}
	}
	if value == "" || len(value) > MaxSecretBytes {
		return 0, &InvalidError{"value", fmt.Sprintf("must have 1 to %d bytes", MaxSecretBytes)}
	}
	v.secrets.writing.Lock()
	defer v.secrets.writing.Unlock()
	if old, _ := v.secrets.get(name); old.typed() && !old.locked {
		return 0, &InvalidError{"name", "this secret was typed into a node: type the new value there, and deploy"}
	}
	plain := secret{value: value}
	version, err := v.docs.Change(ctx, store.Change{Kind: secretKind, ID: name, Value: v.sealer.seal(name, plain), Expect: expect})
	if err == nil {
		v.secrets.items.Store(name, plain)
	}
	return version, err
}

// DeleteSecret removes a stored secret, whether or not a flow names it.
func (v *Values) DeleteSecret(ctx context.Context, name string, expect store.Version) error {
	return v.secrets.remove(ctx, v.docs, store.Change{Kind: secretKind, ID: name, Expect: expect})
}

// SecretInfo describes a stored secret.
func (v *Values) SecretInfo(ctx context.Context, name string) (SecretInfo, error) {
	doc, err := v.docs.Document(ctx, secretKind, name)
	if err != nil {
		return SecretInfo{}, fmt.Errorf("secret %q: %w", name, err)
	}
	return v.describe(doc), nil
}

// Secrets describes the stored secrets, by name.
func (v *Values) Secrets(ctx context.Context, paging store.Paging) (store.Page[SecretInfo], error) {
	docs, err := v.docs.Documents(ctx, secretKind, "", paging)
	page := store.Page[SecretInfo]{Total: docs.Total, Next: docs.Next}
	for _, doc := range docs.Items {
		page.Items = append(page.Items, v.describe(doc))
	}
	return page, err
}

func (v *Values) describe(doc store.Document) SecretInfo {
	cached, _ := v.secrets.get(doc.ID)
	return SecretInfo{Name: doc.ID, Binding: cached.binding, Locked: cached.locked, Version: doc.Version, Updated: doc.Updated}
}
