package chat

import (
	"cmp"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/nodes/web"
	"pinflow/runtime/notify"
)

// Teams is the channel type teams.
func Teams(outbound *web.Outbound) *engine.NodeType {
	return define(flows.NodeType{
		Name: "teams", Title: "Microsoft Teams", Icon: "users",
		Summary: "Posts a card to a Teams channel.",
		Help:    "In Teams, open the channel's Workflows, add the one that posts when a webhook request is received, and copy its address.",
	}, outbound, service{write: teamsMessage, perSecond: 4})
}

var toneColours = map[notify.Tone]string{notify.Bad: "attention", notify.Good: "good"}

func teamsMessage(m notify.Message) object {
	body := []object{richText(m.Title, object{"size": "medium", "weight": "bolder", "color": cmp.Or(toneColours[m.Tone], "default")})}
	if m.Text != "" {
		body = append(body, richText(m.Text, object{}))
	}
	// A FactSet would read its values as Markdown.
	for i, fact := range m.Facts {
		row := object{"type": "ColumnSet", "columns": []object{
			{"type": "Column", "width": "110px", "items": []object{richText(fact.Label, object{"isSubtle": true})}},
			{"type": "Column", "width": "stretch", "items": []object{richText(fact.Value, object{})}},
		}}
		if i > 0 {
			row["spacing"] = "none"
		}
		body = append(body, row)
	}
	if m.Error != "" {
		body = append(body, object{"type": "Container", "style": "emphasis", "items": []object{richText(m.Error, object{"fontType": "monospace"})}})
	}
	if held := m.HeldBack(); held != "" {
		body = append(body, richText(held, object{"isSubtle": true}))
	}
	card := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.4",
		"msteams": object{"width": "Full"}, "body": body,
	}
	if m.Link != "" {
		card["actions"] = []object{{"type": "Action.OpenUrl", "title": m.LinkText, "url": m.Link}}
	}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}}}
}

// richText is the one element in which Teams reads no Markdown.
func richText(text string, run object) object {
	run["type"], run["text"] = "TextRun", text
	return object{"type": "RichTextBlock", "inlines": []object{run}}
}
