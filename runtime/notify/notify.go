package notify

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Settings are the server's.
type Settings struct {
	// PublicURL is what links start with. Without it, messages have none.
	PublicURL string
	// Quiet is the length of a quiet window; zero holds nothing back.
	Quiet time.Duration
}

// Options are what notifications work with.
type Options struct {
	Settings
	Store store.Store
	// Types are all node types. Those that deliver or write messages are the types of channels.
	Types []*engine.NodeType
	// Services are what those can ask for.
	Services []any
	Values   *values.Values
	Limits   engine.Limits
	Log      zerolog.Logger
}

// Notifications is the deployer's Watcher, and the service by which nodes and conditions tell people.
type Notifications struct {
	Channels *Channels

	options Options
	flows   *deploy.Deployer
	outbox  *deploy.Outbox
	// watching starts the search for quiet flows, once one asks for it.
	watching sync.Once
	// rates maps the ids of channels to what their Paced nodes last said.
	rates sync.Map
}

// Open loads the channels. Nothing can be sent until a deployer has called Attach.
func Open(ctx context.Context, o Options) (*Notifications, error) {
	o.PublicURL = strings.TrimRight(o.PublicURL, "/")
	channels, err := openChannels(ctx, o)
	return &Notifications{Channels: channels, options: o}, err
}

// Attach implements deploy.Watcher.
func (n *Notifications) Attach(ctx context.Context, d *deploy.Deployer) (err error) {
	n.flows = d
	n.outbox, err = d.OpenOutbox(ctx, courier{n})
	return err
}

// Has implements Alerts.
func (n *Notifications) Has(channel string) bool {
	_, found := n.Channels.find(channel)
	return found
}

// Stage implements Alerts.
func (n *Notifications) Stage(then *engine.Unit, channel string, alert Alert) bool {
	to, found := n.Channels.find(channel)
	if found {
		n.post(then, pack(to, alert))
	}
	return found
}

// Settle reports at once what is held back, and returns when every send has gone or failed. It is for a process that ends.
func (n *Notifications) Settle(ctx context.Context) error {
	open, err := n.options.Store.Documents(ctx, windowKind, "", store.Paging{})
	if err != nil {
		return err
	}
	err = n.outbox.Commit(func(cells *engine.Cells, then *engine.Unit) {
		for _, document := range open.Items {
			n.closeWindow(cells, then, document.ID)
		}
	})
	if err != nil {
		return err
	}
	return n.outbox.Drain(ctx)
}
