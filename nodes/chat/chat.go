// Package chat owns the channel types that post to a chat's webhook: slack and teams.
package chat

import (
	"bytes"
	"encoding/json"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/nodes/web"
	"pinflow/runtime/notify"
)

type config struct {
	WebhookURL expression.Text `name:"WebhookUrl" required:"true" secret:"value" help:"The https address that the chat gave you. Whoever has it can post, so it is kept as a secret."`
	breaker.Config
}

func (c config) Check() []flows.Problem {
	if err := web.CheckHook(c.WebhookURL); err != nil {
		return []flows.Problem{{Field: "WebhookUrl", Message: err.Error()}}
	}
	return nil
}

type object = map[string]any

// service is what sets one chat apart.
type service struct {
	write     func(m notify.Message) object
	perSecond float64
}

func define(about flows.NodeType, outbound *web.Outbound, s service) *engine.NodeType {
	about.Group, about.Traits = "Destinations", flows.Traits{Delivers: true, Connects: true, ChannelOnly: true}
	return engine.Define(about, func(cfg config, setup *engine.Setup) (engine.Node, error) {
		hook, err := web.NewHook(outbound, setup, cfg.WebhookURL, cfg.Config)
		return &poster{hook, s}, err
	})
}

type poster struct {
	*web.Hook
	service
}

func (p *poster) Handle(h *engine.Hop, r record.Record) error {
	m, err := notify.MessageOf(r)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	// Escaped, a text full of markup would be six times its size.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(p.write(m.Brief())); err != nil {
		return err
	}
	return p.Post(h, r, body.Bytes())
}

func (p *poster) MessagesPerSecond() float64 { return p.perSecond }
