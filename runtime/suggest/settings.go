package suggest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"pinflow/flows"
	"pinflow/runtime/store"
)

const settingKind store.Kind = "setting"

const (
	settingID  = "ai"
	keyPurpose = "AI provider"
	chatPath   = "/chat/completions"

	usualTimeoutSeconds = 60
)

// AISettings name an OpenAI-compatible provider.
type AISettings struct {
	BaseURL        string `json:"baseUrl" maxLength:"2000" doc:"What comes before /chat/completions. Empty while no provider is set."`
	Model          string `json:"model" maxLength:"200"`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty" minimum:"1" maximum:"600" doc:"60 unless given."`
}

// Provider is the stored settings. It has no BaseURL while none are.
type Provider struct {
	AISettings
	Version store.Version
	key     string
}

// HasKey is all that can be read of the API key.
func (p Provider) HasKey() bool { return p.key != "" }

func (p Provider) label() string {
	address, _ := url.Parse(p.BaseURL) // it was checked
	return p.Model + " at " + address.Host
}

type storedProvider struct {
	AISettings
	SealedKey json.RawMessage `json:"sealedKey,omitempty"`
}

// Provider reads the settings.
func (s *Suggester) Provider(ctx context.Context) (Provider, error) {
	stored, version, err := s.stored(ctx)
	return Provider{stored.AISettings, version, s.Values.Unseal(keyPurpose, stored.BaseURL, stored.SealedKey)}, err
}

func (s *Suggester) stored(ctx context.Context) (stored storedProvider, _ store.Version, _ error) {
	document, err := s.Store.Document(ctx, settingKind, settingID)
	if errors.Is(err, store.ErrNotFound) {
		return stored, store.Absent, nil
	}
	if err == nil {
		err = json.Unmarshal(document.Value, &stored)
	}
	return stored, document.Version, err
}

// SetProvider stores the settings. A nil key keeps the stored one, unless the scheme, host or port has changed.
func (s *Suggester) SetProvider(ctx context.Context, settings AISettings, key *string, expect store.Version) (Provider, error) {
	p := Provider{AISettings: AISettings{
		BaseURL: strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(settings.BaseURL), "/"), chatPath),
		Model:   strings.TrimSpace(settings.Model), TimeoutSeconds: cmp.Or(settings.TimeoutSeconds, usualTimeoutSeconds),
	}}
	before, _, err := s.stored(ctx)
	if err != nil {
		return Provider{}, err
	}
	if p.key = s.Values.Unseal(keyPurpose, p.BaseURL, before.SealedKey); key != nil {
		p.key = strings.TrimSpace(*key)
	}
	if problems := p.check(); problems != nil {
		return Provider{}, problems
	}
	stored := storedProvider{AISettings: p.AISettings}
	if p.HasKey() {
		stored.SealedKey = s.Values.Seal(keyPurpose, p.BaseURL, p.key)
	}
	encoded, _ := json.Marshal(stored) // text, a number and JSON
	p.Version, err = s.Store.Change(ctx, store.Change{Kind: settingKind, ID: settingID, Value: encoded, Expect: expect})
	return p, err
}

func (p Provider) check() (problems flows.Problems) {
	fail := func(field, message string) {
		problems = append(problems, flows.Problem{Field: field, Message: message})
	}
	switch address, err := url.Parse(p.BaseURL); {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		fail("baseUrl", "needs an address that starts with https:// or http://")
	case address.User != nil || strings.ContainsAny(p.BaseURL, "?#"):
		fail("baseUrl", "may have no user, password or query, as it is stored unencrypted; give the key as the API key")
	}
	if p.Model == "" {
		fail("model", "is required")
	}
	if strings.ContainsFunc(p.key, func(c rune) bool { return c <= ' ' || c >= unicode.MaxASCII }) {
		fail("apiKey", "may hold only ASCII letters, digits and signs, and no spaces")
	}
	return problems
}

// RemoveProvider forgets the settings with the key, so that the built-in rules suggest again.
func (s *Suggester) RemoveProvider(ctx context.Context, expect store.Version) error {
	_, err := s.Store.Change(ctx, store.Change{Kind: settingKind, ID: settingID, Expect: expect})
	return err
}
