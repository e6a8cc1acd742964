package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"pinflow/flows"
	"pinflow/runtime/registry"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

const (
	maxNameLength  = 200
	maxConfigBytes = 64 << 10
)

// Channel is where notifications go, with all that it takes to deliver them. This is also its stored form.
type Channel struct {
	Name    string          `json:"name"`
	Type    string          `json:"type" doc:"One of /api/notificationchanneltypes."`
	Config  json.RawMessage `json:"config,omitempty" doc:"Its keys are the fields of the type. A typed credential comes back as a reference to a secret."`
	Default bool            `json:"default,omitempty" doc:"Alerts that name no channel go here. Saving it takes the mark from any other."`
}

// Saved is a channel with its id.
type Saved = registry.Item[Channel]

// Channels are the channels of one store.
type Channels struct {
	*registry.Registry[Channel]
	*sender
	// saving keeps names unique, and the default one alone.
	saving sync.Mutex
}

func openChannels(ctx context.Context, o Options) (*Channels, error) {
	saved, err := registry.Open(ctx, o.Store, ChannelKind, func(stored []byte) (c Channel, err error) {
		err = json.Unmarshal(stored, &c)
		return c, err
	})
	return &Channels{Registry: saved, sender: newSender(o)}, err
}

// find gives the channel of an id or, for an empty one, the default channel.
func (c *Channels) find(id string) (Saved, bool) {
	if id != "" {
		saved, err := c.Get(id)
		return saved, err == nil
	}
	return c.Default()
}

// named gives a channel that a flow lists. If it is gone, the send fails and says so.
func (c *Channels) named(id string) Saved {
	saved, _ := c.Get(id)
	saved.ID = id
	return saved
}

// Default gives the channel that is marked so.
func (c *Channels) Default() (Saved, bool) {
	for _, saved := range c.List() {
		if saved.Value.Default {
			return saved, true
		}
	}
	return Saved{}, false
}

// Save checks and stores a channel, whose typed credentials become secrets. Its refusal is a flows.Problems.
func (c *Channels) Save(ctx context.Context, id string, channel Channel, expect store.Version) (Saved, error) {
	c.saving.Lock()
	defer c.saving.Unlock()
	channel.Name = strings.TrimSpace(channel.Name)
	cleaned, problems := c.clean(&channel)
	if problems = append(c.identityProblems(id, channel.Name), problems...); problems != nil {
		return Saved{}, problems
	}
	changes := []store.Change{change(id, channel, expect)}
	if before, found := c.Default(); found && channel.Default && before.ID != id {
		before.Value.Default = false
		changes = append(changes, change(before.ID, before.Value, before.Version))
	}
	ctx = context.WithoutCancel(ctx)
	if _, err := c.values.Keep(ctx, cleaned, changes...); err != nil {
		return Saved{}, err
	}
	if err := c.Reload(ctx); err != nil {
		return Saved{}, err
	}
	return c.Get(id)
}

func change(id string, channel Channel, expect store.Version) store.Change {
	encoded, _ := json.Marshal(channel) // its config has been read as JSON
	return store.Change{Kind: ChannelKind, ID: id, Value: encoded, Expect: expect}
}

func (c *Channels) identityProblems(id, name string) flows.Problems {
	problems := registry.CheckID(id)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		problems = append(problems, flows.Problem{Field: "name", Message: fmt.Sprintf("is required, and has at most %d characters", maxNameLength)})
	}
	for _, other := range c.List() {
		if other.ID != id && strings.EqualFold(other.Value.Name, name) {
			problems = append(problems, flows.Problem{Field: "name", Message: "the channel " + other.ID + " has this name already"})
		}
	}
	return problems
}

// clean makes a channel's type and config canonical, and takes its credentials out.
func (c *Channels) clean(channel *Channel) (cleaned values.Cleaned, problems flows.Problems) {
	types := c.Types()
	if !slices.ContainsFunc(types, func(t flows.NodeType) bool { return strings.EqualFold(t.Name, channel.Type) }) {
		var names []string
		for _, t := range types {
			names = append(names, t.Name)
		}
		return cleaned, flows.Problems{{Field: "type", Message: fmt.Sprintf("must be one of %s, not %.80q", strings.Join(names, ", "), channel.Type)}}
	}
	if len(channel.Config) > maxConfigBytes {
		return cleaned, flows.Problems{{Field: "config", Message: fmt.Sprintf("is larger than the limit of %d KiB", maxConfigBytes>>10)}}
	}
	// A type's rules can judge a credential only as it was typed.
	if _, problems = c.read(channel.file(), cleaned); problems != nil {
		return cleaned, problems
	}
	cleaned = c.values.Clean(channel.file(), types)
	flow, problems := c.read(cleaned.File, cleaned)
	if problems == nil {
		channel.Type, channel.Config = flow.Nodes[0].Type, flow.Nodes[0].Config
	}
	return cleaned, problems
}

// Reading gives the ids of the channels that name a secret.
func (c *Channels) Reading(secret string) (ids []string) {
	for _, saved := range c.List() {
		if values.Reads(saved.Value.file(), c.Types(), secret) {
			ids = append(ids, saved.ID)
		}
	}
	return ids
}

// SecretsRead names the secrets that a channel reads.
func (c *Channels) SecretsRead(channel Channel) []string {
	return values.SecretsIn(channel.file(), c.Types())
}
