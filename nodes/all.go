// Package nodes lists the node types that Pinflow comes with.
package nodes

import (
	"cmp"

	"pinflow/engine"
	"pinflow/nodes/breaker"
	"pinflow/nodes/chat"
	"pinflow/nodes/database"
	"pinflow/nodes/files"
	"pinflow/nodes/formats"
	"pinflow/nodes/hold"
	"pinflow/nodes/logic"
	"pinflow/nodes/mail"
	"pinflow/nodes/web"
)

// Options are what the node types share.
type Options struct {
	Files files.Options
	// Breakers guard every destination, whatever its protocol; nil gives a new set.
	Breakers *breaker.Set
	// Outbound makes the HTTP calls; nil gives one with default settings.
	Outbound  *web.Outbound
	PublicURL string
}

// All gives every node type, in the palette's order.
func All(options Options) []*engine.NodeType {
	folder, outbound := files.NewFolder(options.Files), options.Outbound
	breakers := cmp.Or(options.Breakers, &breaker.Set{})
	if outbound == nil {
		outbound = web.NewOutbound(web.OutboundOptions{Breakers: breakers})
	}
	pools := database.NewPools(folder, breakers)
	return []*engine.NodeType{
		web.In(web.InOptions{PublicURL: options.PublicURL}),
		logic.Schedule(),
		files.In(folder),
		files.SFTPIn(folder),
		files.FTPIn(folder),
		database.In(pools),
		logic.Inject(),
		hold.OnDeadLetter(),

		logic.Filter(),
		logic.Switch(),
		logic.Set(),
		logic.SetState(),
		logic.Split(),
		logic.Return(),
		hold.Aggregate(),
		formats.Convert(),
		hold.Delay(),
		logic.Log(),

		hold.Queue(),
		hold.Retry(),
		hold.Policy(),
		logic.TryCatch(),
		logic.Throw(),
		logic.DeadLetter(),
		logic.Notifier(),

		web.Client(outbound),
		web.Webhook(outbound),
		web.Reply(),
		files.Out(folder),
		files.SFTPOut(breakers),
		files.FTPOut(breakers),
		database.Out(pools),
		mail.SMTP(breakers),

		mail.Email(breakers),
		chat.Teams(outbound),
		chat.Slack(outbound),
	}
}
