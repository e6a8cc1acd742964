package runtime

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"pinflow/flows"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// exists reports whether what a flow refers to is there.
func (r *Runtime) exists(kind, id string) bool {
	return kind == policy.Kind && r.Policies.Has(id) || kind == flows.ChannelKind && r.Notify.Has(id)
}

// InUseError refuses to delete something that flows name.
type InUseError struct {
	Kind, ID string
	Flows    []string
	// Others are the users that are no flows, in words.
	Others []string
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("the %s %s is used by %s", e.Kind, e.ID, strings.Join(slices.Concat(e.Flows, e.Others), ", "))
}

// eachCurrentFile shows every draft and every deployed revision.
func (r *Runtime) eachCurrentFile(ctx context.Context, show func(id string, file []byte)) error {
	saved, err := r.Drafts.Files(ctx, store.Paging{})
	if err != nil {
		return err
	}
	for _, draft := range saved.Items {
		show(draft.ID, draft.Value)
	}
	for _, id := range r.Flows.Deployed() {
		newest, err := r.Flows.Revisions(ctx, id, store.Paging{Limit: 1})
		if err != nil {
			return err
		}
		if len(newest.Items) > 0 {
			show(id, newest.Items[0].Document)
		}
	}
	return nil
}

// flowsWhere gives the ids of the flows whose draft or deployed revision passes a test.
func (r *Runtime) flowsWhere(ctx context.Context, test func(file []byte) bool) (ids []string, err error) {
	err = r.eachCurrentFile(ctx, func(id string, file []byte) {
		if test(file) {
			ids = append(ids, id)
		}
	})
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// FlowsUsing gives the ids of the flows whose draft or deployed revision refers to something.
func (r *Runtime) FlowsUsing(ctx context.Context, kind, id string) ([]string, error) {
	return r.flowsWhere(ctx, func(file []byte) bool {
		if !bytes.Contains(file, []byte(id)) {
			return false
		}
		flow, _ := r.Catalogue.Read("", file)
		return flow != nil && slices.ContainsFunc(flow.References(r.Catalogue.Types()), func(to flows.Reference) bool { return to.Kind == kind && to.ID == id })
	})
}

func unlessUsed(kind, id string, users []string, err error) error {
	if err == nil && len(users) > 0 {
		return &InUseError{Kind: kind, ID: id, Flows: users}
	}
	return err
}

// DeleteSecret deletes a stored secret, unless a draft, a deployed revision or a channel names it.
func (r *Runtime) DeleteSecret(ctx context.Context, name string, expect store.Version) error {
	if _, err := r.Values.SecretInfo(ctx, name); err != nil {
		return err
	}
	users, err := r.flowsWhere(ctx, func(file []byte) bool { return values.Reads(file, r.Catalogue.Types(), name) })
	if err := unlessUsed("secret", name, users, err); err != nil {
		return err
	}
	if channels := r.Notify.Channels.Reading(name); channels != nil {
		return &InUseError{Kind: "secret", ID: name, Others: []string{"the channel " + strings.Join(channels, ", the channel ")}}
	}
	return r.Values.DeleteSecret(ctx, name, expect)
}

// DeletePolicy deletes a shared policy, unless a draft or a deployed revision names it.
func (r *Runtime) DeletePolicy(ctx context.Context, id string, expect store.Version) error {
	users, err := r.FlowsUsing(ctx, policy.Kind, id)
	if err := unlessUsed(policy.Kind, id, users, err); err != nil {
		return err
	}
	return r.Policies.Remove(ctx, id, expect)
}

// Budgets lists the budgets of a deployed flow's Policy nodes, each once.
func (r *Runtime) Budgets(ctx context.Context, flow string) (all []policy.Usage, err error) {
	for _, node := range r.Flows.Built(flow) {
		budgeted, ok := node.(interface {
			Usage(context.Context) ([]policy.Usage, error)
		})
		if !ok {
			continue
		}
		some, err := budgeted.Usage(ctx)
		if err != nil {
			return nil, err
		}
		for _, usage := range some {
			if !slices.ContainsFunc(all, func(u policy.Usage) bool { return u.Policy == usage.Policy && u.Group == usage.Group }) {
				all = append(all, usage)
			}
		}
	}
	return all, nil
}
