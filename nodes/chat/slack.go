package chat

import (
	"regexp"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/web"
	"pinflow/runtime/notify"
)

// Block Kit's limits, in characters.
const (
	slackHeader  = 150
	slackSection = 3000
	slackField   = 2000
)

// Slack is the channel type slack.
func Slack(outbound *web.Outbound) *engine.NodeType {
	return define(flows.NodeType{
		Name: "slack", Title: "Slack", Icon: "hash",
		Summary: "Posts to a Slack channel.",
		Help:    "In Slack, make an app, switch on its Incoming Webhooks, add one for the channel and copy its address.",
	}, outbound, service{write: slackMessage, perSecond: 1})
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	cutEscape    = regexp.MustCompile(`&[a-z]*…$`)
	toneSigns    = map[notify.Tone]string{notify.Bad: "🔴 ", notify.Good: "🟢 "}
)

func slackMessage(m notify.Message) object {
	blocks := []object{{"type": "header", "text": plainText(toneSigns[m.Tone]+m.Title, slackHeader)}}
	if m.Text != "" {
		blocks = append(blocks, object{"type": "section", "text": plainText(m.Text, slackSection)})
	}
	var fields []object
	for _, fact := range m.Facts {
		fields = append(fields, plainText(fact.Label+": "+fact.Value, slackField))
	}
	if fields != nil {
		blocks = append(blocks, object{"type": "section", "fields": fields})
	}
	if m.Error != "" {
		blocks = append(blocks, object{"type": "divider"}, object{"type": "section", "text": plainText(m.Error, slackSection)})
	}
	if held := m.HeldBack(); held != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{plainText(held, slackField)}})
	}
	if m.Link != "" {
		// A button would make Slack call the app back, and warn when nothing answers.
		link := "<" + slackEscapes.Replace(m.Link) + "|" + slackEscapes.Replace(m.LinkText) + ">"
		blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "text": link, "verbatim": true}})
	}
	// The text is what a phone shows.
	return object{"text": slackEscapes.Replace(m.Title), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks}
}

// plainText can hold neither a mention nor formatting.
func plainText(text string, limit int) object {
	text = record.Cut(slackEscapes.Replace(text), limit-1)
	return object{"type": "plain_text", "text": cutEscape.ReplaceAllString(text, "…"), "emoji": false}
}
