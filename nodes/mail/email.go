package mail

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	gomail "github.com/wneessen/go-mail"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/runtime/brand"
	"pinflow/runtime/notify"
)

var (
	//go:embed email.html
	layoutSource string
	layout       = template.Must(template.New("email").Funcs(template.FuncMap{"lines": func(text string) []string { return strings.Split(text, "\n") }}).Parse(layoutSource))
	// Most mail programs show no SVG.
	//go:embed logo.png
	logo []byte
)

// Email is the channel type email.
func Email(breakers *breaker.Set) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "email", Title: "Email", Group: "Destinations", Icon: "mail",
		Summary: "Mails what happened, with a link to it.",
		Help:    "For other recipients, make another channel. To write to each partner's own contact, put `{{ partner.KEY }}` into `To`.",
		Traits:  flows.Traits{Delivers: true, Connects: true, ChannelOnly: true},
	}, func(route Route, setup *engine.Setup) (engine.Node, error) {
		s, err := newSender(route, breakers)
		return &emailNode{sender: s, setup: setup}, err
	})
}

type emailNode struct {
	*sender
	setup *engine.Setup

	mu      sync.Mutex
	refused []string
}

// Shortfall implements notify.Partial.
func (n *emailNode) Shortfall() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.refused, "; ")
}

func (n *emailNode) skip(refusal *record.Error) {
	n.setup.Log.Warn().Msg(refusal.Message)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refused = append(n.refused, refusal.Message)
}

func (n *emailNode) Handle(h *engine.Hop, r record.Record) error {
	whole, err := notify.MessageOf(r)
	if err != nil {
		return err
	}
	m, scope := whole.Brief(), h.Scope(r)
	via, err := n.connection(scope)
	if err != nil {
		return err
	}
	l, err := n.address(h, scope, via, m.Title)
	if err != nil {
		return err
	}
	if !m.Test {
		// One closed or full mailbox must not keep an alert from the others.
		l.skip = n.skip
	}
	colour := brand.DefaultColour
	if b, found := engine.Service[*brand.Brand](n.setup); found {
		colour, _ = b.Colour(h.Context())
	}
	l.SetBodyString(gomail.TypeTextPlain, plainText(&m))
	if err := l.AddAlternativeHTMLTemplate(layout, page{&m, colour, inkOn(colour)}); err != nil {
		return err
	}
	l.EmbedReadSeeker("logo.png", bytes.NewReader(logo))
	return n.send(h, l)
}

// page is what email.html is filled from.
type page struct {
	*notify.Message
	Colour, Ink string
}

// inkOn gives black or white, whichever reads better on a colour.
func inkOn(colour string) string {
	var red, green, blue float64
	for i, part := range []*float64{&red, &green, &blue} {
		level, _ := strconv.ParseUint(colour[1+2*i:3+2*i], 16, 8)
		*part = math.Pow(float64(level)/255, 2.2)
	}
	// At this luminance, both have the same contrast.
	if 0.2126*red+0.7152*green+0.0722*blue > 0.179 {
		return "#000000"
	}
	return "#ffffff"
}

func plainText(m *notify.Message) string {
	var facts []string
	for _, fact := range m.Facts {
		facts = append(facts, fact.Label+": "+fact.Value)
	}
	paragraphs := []string{m.Title, m.Text, strings.Join(facts, "\n"), m.Error, m.HeldBack()}
	if m.Link != "" {
		paragraphs = append(paragraphs, m.LinkText+": "+m.Link)
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n") + "\n"
}
