package logic

import (
	"cmp"
	"errors"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/notify"
)

// serversQuiet is the QuietMinutes that leaves the window's length to the server.
const serversQuiet = -1

type notifierConfig struct {
	Channel      string          `refers:"channel" help:"Where the message goes. Leave it out for the default channel."`
	Title        expression.Text `example:"Order {{ payload.id }} was not delivered" help:"The headline. Leave it out for one that says what happened."`
	Text         expression.Text `help:"What else to say. An error is added by itself."`
	QuietMinutes float64         `default:"-1" min:"-1" max:"527040" advanced:"true" help:"After a message, further ones are only counted for this long. 0 sends every one, and -1 takes the server's setting."`
}

// Notifier is the node type that tells people through a channel.
func Notifier() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "notifier", Title: "Notifier", Group: "Reliability", Icon: "bell",
		Summary: "Tells people by Slack, Teams or email, without flooding them.",
		Help: "Sends a message through a notification channel, and passes the record on unchanged. The record does not wait for the message.\n\n" +
			"Behind `MaxRetries`, `GaveUp` or `Catch`, the message reports the error with no further settings.\n\n" +
			"After a message, further ones are held back for a few minutes. The next message says how many there were.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record, unchanged."}},
		Traits:  flows.Traits{Mockable: true},
	}, func(cfg notifierConfig, setup *engine.Setup) (engine.Node, error) {
		n := &notifier{notifierConfig: cfg, node: setup.Node, mock: setup.Mock, out: setup.Output(engine.OutputPin)}
		if cfg.QuietMinutes >= 0 {
			n.quiet = new(time.Duration(cfg.QuietMinutes * float64(time.Minute)))
		} else if cfg.QuietMinutes != serversQuiet {
			return nil, flows.Problem{Field: "QuietMinutes", Message: "must be 0 or more, or -1 for the server's setting"}
		}
		n.notifications, _ = engine.Service[*notify.Notifications](setup)
		if n.notifications == nil && n.mock == nil {
			return nil, errors.New("there are no notifications here")
		}
		return n, nil
	})
}

type notifier struct {
	notifierConfig
	node          string
	quiet         *time.Duration
	notifications *notify.Notifications
	mock          engine.Mock
	out           *engine.Output
}

func (n *notifier) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	title, err := n.Title.Eval(scope)
	if err != nil {
		return err
	}
	text, err := n.Text.Eval(scope)
	if err != nil {
		return err
	}
	shown := func(written string) string { return record.Cut(scope.Redact(written), shownMessage) }
	note := notify.Note{Node: n.node, Channel: n.Channel, Title: shown(title), Text: shown(text), Quiet: n.quiet}
	if n.mock != nil {
		n.mock(engine.MockCall{Summary: cmp.Or(note.Title, "A notification"), Body: []byte(note.Text)})
	} else if !n.notifications.Tell(h, h.Passing(n.out, r), note) {
		return record.Failed(record.TypeFlow, "%s", flows.Reference{Kind: flows.ChannelKind, ID: n.Channel}.Missing())
	}
	return n.out.Send(h, r)
}
