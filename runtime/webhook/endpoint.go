package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"hash/fnv"
	"net/url"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/values"
)

const (
	secretPrefix   = "whsec_"
	secretBytes    = 32
	maxSecretBytes = 256
	// overlap is how long a secret goes on signing once it has been rotated out.
	overlap = 24 * time.Hour
	// maxSecrets bounds the signature header after many rotations in a day.
	maxSecrets = 5
	// hiddenPath stands for all but the origin in the address that is stored unencrypted.
	hiddenPath = "/" + values.Mask
)

// Endpoint is an address that gets events. It is never changed; saving makes a new one.
type Endpoint struct {
	ID string
	// Settings has the URL with its credentials masked.
	Settings
	// Address is the whole URL. It is nil while the endpoint is Locked.
	Address *url.URL

	origin  string
	private private
	signers []*standardwebhooks.Webhook
	// step sets the ids of its deliveries apart from other endpoints'.
	step uint64
	// succeeded is made once, since every delivery stages it.
	succeeded engine.Condition
}

// document is an endpoint at rest.
type document struct {
	ID string `json:"id"`
	Settings
	Sealed []byte `json:"sealed"`
}

// private is what a document keeps encrypted.
type private struct {
	URL string `json:"url"`
	// Secrets has the current one first.
	Secrets []secret `json:"secrets"`
	// URLFrom and SecretFrom name the secrets that a file has taken them from.
	URLFrom    string `json:"urlFrom,omitempty"`
	SecretFrom string `json:"secretFrom,omitempty"`
	// Applied is the secret that a file last gave, so that giving it again undoes no rotation.
	Applied string `json:"applied,omitempty"`
}

type secret struct {
	Text string `json:"text"`
	// Until is zero for the current secret.
	Until time.Time `json:"until,omitzero"`
}

func (s secret) expired(now time.Time) bool { return !s.Until.IsZero() && !now.Before(s.Until) }

func newSecret() string {
	key := make([]byte, secretBytes)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

func validSecret(text string) bool {
	_, err := standardwebhooks.NewWebhook(text)
	return err == nil && strings.HasPrefix(text, secretPrefix) && len(text) <= maxSecretBytes
}

// rotated gives the secrets with a new current one.
func rotated(secrets []secret, text string, now time.Time) []secret {
	next := []secret{{Text: text}}
	for _, old := range secrets {
		if old.Until.IsZero() {
			old.Until = now.Add(overlap)
		}
		if !old.expired(now) && old.Text != text && len(next) < maxSecrets {
			next = append(next, old)
		}
	}
	return next
}

func (all *Endpoints) encode(id string, settings Settings, hidden private) []byte {
	plain, _ := json.Marshal(hidden) // all of it has been checked
	address, _ := url.Parse(hidden.URL)
	settings.URL = originOf(address) + hiddenPath
	encoded, _ := json.Marshal(document{id, settings, all.values.Seal(Kind, settings.URL, string(plain))})
	return encoded
}

func (all *Endpoints) decode(data []byte) (_ *Endpoint, err error) {
	var stored document
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	hash := fnv.New64a()
	hash.Write([]byte(stored.ID))
	e := &Endpoint{ID: stored.ID, Settings: stored.Settings, step: hash.Sum64(), succeeded: resetFailures(stored.ID)}
	e.origin = strings.TrimSuffix(e.URL, hiddenPath)
	plain := all.values.Unseal(Kind, e.URL, stored.Sealed)
	if plain == "" {
		return e, nil
	}
	if err := json.Unmarshal([]byte(plain), &e.private); err != nil {
		return nil, err
	}
	for _, s := range e.private.Secrets {
		signer, err := standardwebhooks.NewWebhook(s.Text)
		if err != nil {
			return nil, err
		}
		e.signers = append(e.signers, signer)
	}
	if e.private.URLFrom == "" { // no secret can be read back
		e.URL, _ = values.MaskURL(e.private.URL)
	}
	e.Address, err = url.Parse(e.private.URL)
	return e, err
}

// Locked says that the endpoint was saved under another secret key. Its deliveries wait until it is saved again.
func (e *Endpoint) Locked() bool { return e.Address == nil }

// originOf leaves out the path, which can be a credential that no name marks.
func originOf(address *url.URL) string { return address.Scheme + "://" + address.Host }

// Timeout is how long an attempt waits for its answer.
func (e *Endpoint) Timeout() time.Duration { return seconds(e.TimeoutSeconds) }

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

// Sign gives the value of webhook-signature: a signature for each secret that is in force.
func (e *Endpoint) Sign(id string, now time.Time, body []byte) (signatures string) {
	for i, signer := range e.signers {
		if e.private.Secrets[i].expired(now) {
			continue
		}
		signature, _ := signer.Sign(id, now, body) // it cannot fail
		if i > 0 {
			signatures += " "
		}
		signatures += signature
	}
	return signatures
}

// OldSecretUntil says when the last secret that was rotated out stops signing, or is zero if none still does.
func (e *Endpoint) OldSecretUntil() time.Time {
	if secrets := e.private.Secrets; len(secrets) > 1 && !secrets[1].expired(time.Now()) {
		return secrets[1].Until.UTC()
	}
	return time.Time{}
}

// Credentials are the texts that no error may show.
func (e *Endpoint) Credentials() []string {
	_, found := values.MaskURL(e.private.URL)
	for _, s := range e.private.Secrets {
		found = append(found, strings.TrimPrefix(s.Text, secretPrefix))
	}
	return found
}

// wholeURL gives the address that someone means, who may have sent back what they read.
func (e *Endpoint) wholeURL(given string) (string, bool) {
	if e != nil && !e.Locked() && given == e.URL {
		return e.private.URL, true
	}
	_, credentials := values.MaskURL(given)
	return given, !slices.Contains(credentials, values.Mask) && !strings.HasSuffix(given, hiddenPath)
}

// delivery gives the entry that delivers an event to the endpoint.
func (e *Endpoint) delivery(event record.Record, way record.ID, now time.Time) engine.Entry {
	// Neither a run nor an ordered key waits for an endpoint.
	event.Trace = record.Trace{Source: event.Trace.Source, Correlation: event.Trace.Correlation}
	return engine.Entry{Track: e.ID, Record: event, Since: now, Delivery: way.Derive(e.step)}
}
