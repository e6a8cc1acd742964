package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"pinflow/runtime/store"
)

const (
	deployments store.Kind = "deployments"
	revisions   store.Kind = "revisions"
)

// deployment is what the store keeps of a deployed flow.
type deployment struct {
	Revision int  `json:"revision"`
	Stopped  bool `json:"stopped,omitempty"`
	Paused   bool `json:"paused,omitempty"`
	// Starts counts the resumes that built the flow anew, so that other processes do that too.
	Starts int `json:"starts,omitempty"`
	// NodesPaused holds the nodes that were paused or resumed on their own since the flow last was.
	NodesPaused map[string]bool `json:"nodesPaused,omitempty"`

	// version is the one that was read, so that a process which froze and lost its turn undoes nothing.
	version store.Version
}

func (s deployment) change(flow string) store.Change {
	value, _ := json.Marshal(s) // plain values cannot fail
	return store.Change{Kind: deployments, ID: flow, Value: value, Expect: s.version}
}

// Revision is a flow as it was deployed. Revisions outlast their flow, since exchanges name them.
type Revision struct {
	Number     int
	DeployedAt time.Time
	Document   []byte
}

// revisionID counts down, so that the store lists the newest first.
func revisionID(flow string, number int) string {
	return fmt.Sprintf("%s/%010d", flow, math.MaxInt32-number)
}

func revisionOf(document store.Document) (Revision, error) {
	_, countdown, _ := strings.Cut(document.ID, "/")
	left, err := strconv.Atoi(countdown)
	return Revision{Number: math.MaxInt32 - left, DeployedAt: document.Updated, Document: document.Value}, err
}

// Revisions lists a flow's revisions, newest first.
func (d *Deployer) Revisions(ctx context.Context, flow string, paging store.Paging) (store.Page[Revision], error) {
	return d.listRevisions(ctx, flow+"/", paging)
}

// AllRevisions lists the revisions of all flows, deleted ones too.
func (d *Deployer) AllRevisions(ctx context.Context, paging store.Paging) (store.Page[Revision], error) {
	return d.listRevisions(ctx, "", paging)
}

func (d *Deployer) listRevisions(ctx context.Context, prefix string, paging store.Paging) (store.Page[Revision], error) {
	documents, err := d.store.Documents(ctx, revisions, prefix, paging)
	page := store.Page[Revision]{Total: documents.Total, Next: documents.Next}
	for _, document := range documents.Items {
		revision, failure := revisionOf(document)
		page.Items, err = append(page.Items, revision), errors.Join(err, failure)
	}
	return page, err
}

// Revision gives one revision, or store.ErrNotFound.
func (d *Deployer) Revision(ctx context.Context, flow string, number int) (Revision, error) {
	document, err := d.store.Document(ctx, revisions, revisionID(flow, number))
	if err != nil {
		return Revision{}, err
	}
	return revisionOf(document)
}

func (d *Deployer) nextRevision(ctx context.Context, flow string) (int, error) {
	if f := d.all()[flow]; f != nil {
		return f.settings().Revision + 1, nil
	}
	newest, err := d.Revisions(ctx, flow, store.Paging{Limit: 1})
	if err != nil || len(newest.Items) == 0 {
		return 1, err
	}
	return newest.Items[0].Number + 1, nil
}
