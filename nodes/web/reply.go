package web

import (
	"slices"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

// droppedFromReplies adds the headers by which a reply could act on the editor, whose origin it shares.
var droppedFromReplies = slices.Concat(framingHeaders, []string{
	"Set-Cookie", "Clear-Site-Data", "Content-Security-Policy", "X-Content-Type-Options", "Service-Worker-Allowed", "Alt-Svc",
})

type replyConfig struct {
	Status  expression.Int                  `default:"200" min:"200" max:"599" help:"The status code: 200 for done, 201 for created, 404 for not found, and so on."`
	Headers expression.Map[expression.Text] `help:"Headers to send with the answer, such as Content-Type or Location."`
	Body    expression.Value                `help:"What to answer. Leave it out to answer with the payload."`
}

func (c replyConfig) Check() []flows.Problem { return headerProblems(c.Headers, droppedFromReplies) }

// Reply is the node type http-reply.
func Reply() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "http-reply", Title: "HTTP reply", Group: "Destinations", Icon: "reply",
		Summary: "Answers the caller of an HTTP in node.",
		Help: "With no settings it answers 200 with the payload. The answer goes out once the rest of the record's way has succeeded, and if a record reaches several replies, the first one counts.\n\n" +
			"Put it before any Queue: behind one, the caller has had its answer already.\n\n" +
			"An answer cannot set cookies or run scripts in a browser.",
		Traits: flows.Traits{Replies: true},
	}, func(cfg replyConfig, _ *engine.Setup) (engine.Node, error) {
		return &httpReply{status: cfg.Status, headers: headerFields(cfg.Headers, droppedFromReplies), body: newBodyTemplate(cfg.Body)}, nil
	})
}

type httpReply struct {
	status  expression.Int
	headers []textField
	body    bodyTemplate
}

func (n *httpReply) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	status, err := n.status.Eval(scope)
	if err != nil {
		return err
	}
	if status < 200 || status > 599 {
		return record.Failed(record.TypeExpression, "Status must be from 200 to 599, and is %d", status)
	}
	reply := engine.Reply{Status: int(status)}
	for _, field := range n.headers {
		value, err := headerValue(field.text, scope)
		if err != nil {
			return err
		}
		if field.name == "Content-Type" {
			reply.ContentType = value
		} else {
			reply.Headers = append(reply.Headers, engine.Header{Name: field.name, Value: value})
		}
	}
	if reply.Body, reply.ContentType, err = n.body.render(scope, &r, reply.ContentType); err != nil {
		return err
	}
	h.Reply(reply)
	return nil
}
