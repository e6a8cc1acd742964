package api

import (
	"cmp"
	"context"
	"time"

	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
)

func (s *server) channelRoutes() {
	const one = " /api/notificationchannels/{id}"
	route(s, operation("listChannelTypes", "GET /api/notificationchanneltypes", "List what a channel can be, with each type's fields"), s.listChannelTypes)
	route(s, operation("listChannels", "GET /api/notificationchannels", "List the notification channels"), s.listChannels)
	route(s, operation("getChannel", "GET"+one, "Get a channel"), s.getChannel)
	mayCreate(takes[notify.Channel](s, route(s, operation("putChannel", "PUT"+one, "Create or replace a channel"), s.putChannel)))
	route(s, operation("deleteChannel", "DELETE"+one, "Delete a channel that nothing uses"), s.deleteChannel)
	route(s, operation("listChannelUses", "GET"+one+"/uses", "List what sends through a channel"), s.listChannelUses)
	route(s, operation("testChannel", "POST"+one+"/test", "Send a made-up message through a channel as it is saved"), s.testChannel)
	route(s, operation("listNotifications", "GET /api/notifications", "List what was sent, failed or held back, newest first"), s.listNotifications)
}

// SavedChannel is a channel with its id.
type SavedChannel struct {
	ID string `json:"id"`
	notify.Channel
}

func savedChannel(item notify.Saved) SavedChannel {
	if item.Value.Config == nil {
		item.Value.Config = []byte("{}")
	}
	return SavedChannel{item.ID, item.Value}
}

// ChannelSummary is a channel in the list.
type ChannelSummary struct {
	SavedChannel
	UpdatedAt time.Time            `json:"updatedAt"`
	UsedBy    []runtime.ChannelUse `json:"usedBy"`
}

// ChannelPath names a channel.
type ChannelPath struct {
	ID string `path:"id"`
}

func (s *server) listChannelTypes(context.Context, *nothing) (*answer[List[flows.NodeType]], error) {
	return typeList(s.Notify.Channels.Types()), nil
}

func (s *server) listChannels(ctx context.Context, _ *nothing) (*answer[List[ChannelSummary]], error) {
	uses, err := s.ChannelUses(ctx)
	return wholeList(s.Notify.Channels.List(), func(item notify.Saved) ChannelSummary {
		return ChannelSummary{savedChannel(item), item.Updated.UTC(), append([]runtime.ChannelUse{}, uses[item.ID]...)}
	}), err
}

func (s *server) getChannel(_ context.Context, in *ChannelPath) (*tagged[SavedChannel], error) {
	item, err := s.Notify.Channels.Get(in.ID)
	return &tagged[SavedChannel]{ETag: etag(item.Version), Body: savedChannel(item)}, err
}

func (s *server) putChannel(ctx context.Context, in *struct {
	ChannelPath
	Creating
	RawBody []byte
},
) (*written[SavedChannel], error) {
	var given SavedChannel
	if err := policy.Decode(in.RawBody, "", &given); err != nil {
		return nil, err
	}
	current, missing := s.Notify.Channels.Get(in.ID)
	expect, err := in.expect(current.Version, missing)
	if err == nil {
		current, err = s.Notify.Channels.Save(ctx, in.ID, given.Channel, expect)
	}
	return wrote(missing != nil, current.Version, savedChannel(current)), err
}

func (s *server) deleteChannel(ctx context.Context, in *struct {
	ChannelPath
	Precondition
},
) (*nothing, error) {
	current, err := s.Notify.Channels.Get(in.ID)
	if err == nil {
		current.Version, err = in.expect(current.Version, nil)
	}
	if err != nil {
		return nil, err
	}
	return nil, s.DeleteChannel(ctx, in.ID, current.Version)
}

func (s *server) listChannelUses(ctx context.Context, in *ChannelPath) (*answer[List[runtime.ChannelUse]], error) {
	if _, err := s.Notify.Channels.Get(in.ID); err != nil {
		return nil, err
	}
	uses, err := s.ChannelUses(ctx)
	return wholeList(uses[in.ID], same), err
}

// ChannelTest says how a test message went.
type ChannelTest struct {
	Sent  bool   `json:"sent"`
	Error string `json:"error,omitempty"`
}

func (s *server) testChannel(ctx context.Context, in *struct {
	ChannelPath
	Origin string `header:"Origin" hidden:"true"`
},
) (*answer[ChannelTest], error) {
	channel, err := s.Notify.Channels.Get(in.ID)
	if err != nil {
		return nil, err
	}
	failed := s.Notify.Test(ctx, channel, in.Origin)
	return &answer[ChannelTest]{ChannelTest{Sent: failed == nil, Error: notify.ErrorText(failed)}}, nil
}

func (s *server) listNotifications(ctx context.Context, in *struct {
	Paging
	Channel        string `query:"channelId"`
	Flow           string `query:"flow"`
	SubscriptionID string `query:"subscriptionId" doc:"Another name for flow."`
},
) (*answer[List[notify.Send]], error) {
	which := notify.Sends{Channel: in.Channel, Flow: cmp.Or(in.Flow, in.SubscriptionID)}
	if which.Channel != "" && which.Flow != "" {
		return nil, invalid(flows.Problem{Field: "flow", Message: "give a flow or a channelId, not both"})
	}
	page, err := s.Notify.Recent(ctx, which, in.paging())
	return listOf(page, same), err
}
