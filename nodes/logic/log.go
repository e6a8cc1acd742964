package logic

import (
	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

// How many bytes a log line shows of a payload, and of a message that the designer wrote.
const (
	shownPayload = 1000
	shownMessage = 16 << 10
)

type logConfig struct {
	Level   string          `default:"info" choices:"debug,info,warn,error" help:"How much the line matters. The server can be set to hide the lower levels."`
	Message expression.Text `example:"Got order {{ payload.id }}" help:"What to write. Leave it out to write the start of the payload."`
}

// Log is the node type that writes a line to the server's log.
func Log() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "log", Title: "Log", Group: "Logic", Icon: "scroll-text",
		Summary: "Writes a line to the server's log.",
		Help: "Writes one line for each record, and passes the record on unchanged. The line names the flow, the node and the record.\n\n" +
			"Message can quote the record, as in `Got order {{ payload.id }}`. Behind Catch or MaxRetries, `{{ error.message }}` says what went wrong. " +
			"Without a Message, the line shows the start of the payload, and the error if there is one.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record, unchanged."}},
	}, func(cfg logConfig, setup *engine.Setup) (engine.Node, error) {
		level, err := zerolog.ParseLevel(cfg.Level)
		return &logger{log: setup.Log, level: level, message: cfg.Message, out: setup.Output(engine.OutputPin)}, err
	})
}

type logger struct {
	log     zerolog.Logger
	level   zerolog.Level
	message expression.Text
	out     *engine.Output
}

func (n *logger) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	// It is evaluated at every level, so that the log's settings never decide whether a record fails.
	message, err := n.message.Eval(scope)
	if err != nil {
		return err
	}
	if line := n.log.WithLevel(n.level); line.Enabled() {
		line.Stringer("record", r.ID)
		limit := shownMessage
		if n.message.IsZero() {
			message, limit = string(r.Payload), shownPayload
			if r.Error != nil {
				line.Str("error", record.Cut(scope.Redact(r.Error.Error()), limit))
			}
		}
		line.Msg(record.Cut(scope.Redact(message), limit))
	}
	return n.out.Send(h, r)
}
