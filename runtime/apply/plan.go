package apply

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/folder"
	"pinflow/runtime/store"
)

// The actions of a step.
const (
	Create = "create"
	Update = "update"
	Remove = "remove"
)

// The codes of refusals.
const (
	RecordsWaiting = "RECORDS_WAITING"
	DraftEdited    = "DRAFT_EDITED"
	WouldWipe      = "WOULD_WIPE"
)

const (
	// fewRemovals is how many things may go though fewer stay.
	fewRemovals  = 3
	shownValue   = 60
	shownSummary = 4000
)

// Plan is what an apply does.
type Plan struct {
	Steps     []PlanStep      `json:"steps"`
	Unchanged int             `json:"unchanged" doc:"The files that change nothing."`
	Unlisted  []string        `json:"unlisted" doc:"The paths of what the server has and keeps, though it has no file. Prune would remove it."`
	Refusals  []Refusal       `json:"refusals" doc:"Why the plan is not carried out without further options."`
	Warnings  []flows.Problem `json:"warnings"`
	Digest    string          `json:"digest"`
	Applied   bool            `json:"applied" doc:"False for a dry run, and if there was nothing to do."`
}

// PlanStep is the change of one thing.
type PlanStep struct {
	Action     string           `json:"action" enum:"create,update,remove"`
	Kind       string           `json:"kind" enum:"globals,partner,channel,policy,endpoint,flow,tests"`
	ID         string           `json:"id"`
	Revision   int              `json:"revision,omitempty" doc:"A flow's new revision."`
	Details    []string         `json:"details,omitempty"`
	Waiting    map[string]int64 `json:"waiting,omitempty" doc:"The records in each holder that goes, or those of an endpoint that does."`
	LosesDraft bool             `json:"losesDraft,omitempty" doc:"The flow's draft has edits that were not deployed."`

	// renewed are fields with a new value behind the same reference.
	renewed []string
}

func (s PlanStep) waiting() (total int64) {
	for _, count := range s.Waiting {
		total += count
	}
	return total
}

// Refusal is something that an apply does only when it is told to.
type Refusal struct {
	Code    string `json:"code" enum:"RECORDS_WAITING,DRAFT_EDITED,WOULD_WIPE"`
	Message string `json:"message"`
}

func (r Refusal) Error() string { return r.Message }

// plan compares the files that an export would give afterwards with those that it gives now.
func (w *work) plan(after folder.Files) Plan {
	plan := Plan{Steps: []PlanStep{}, Unlisted: []string{}, Warnings: append([]flows.Problem{}, w.problems...)}
	digest, stays := sha256.New(), map[string]bool{}
	add := func(action string, file folder.File) {
		step := *w.step(file.Path)
		kind, id, _ := file.Thing()
		if step.Action, step.Kind, step.ID = action, kind.Noun, id; action == Update {
			step.Details = append(differences(kind, w.had[file.Path], file.Text, step.renewed), step.Details...)
		}
		plan.Steps = append(plan.Steps, step)
		fmt.Fprintf(digest, "%q%q%q%q%t", file.Path, w.had[file.Path], file.Text, step.renewed, step.LosesDraft)
	}
	for _, file := range after {
		stays[file.Path] = true
		switch old, had := w.had[file.Path]; {
		case !had:
			add(Create, file)
		case old != file.Text || w.steps[file.Path] != nil:
			add(Update, file)
		case w.given[file.Path]:
			plan.Unchanged++
		default:
			plan.Unlisted = append(plan.Unlisted, file.Path)
		}
	}
	for _, path := range sortedKeys(w.had) {
		if !stays[path] {
			add(Remove, folder.File{Path: path})
		}
	}
	plan.Digest, plan.Refusals = fmt.Sprintf("%x", digest.Sum(nil)[:16]), w.refusals(plan.Steps)
	return plan
}

// differences says which keys of a file change.
func differences(kind folder.Kind, before, after string, renewed []string) (lines []string) {
	old, next := gjson.Parse(before), gjson.Parse(after)
	if kind == folder.Globals || kind == folder.Partners {
		old, next = old.Get("values"), next.Get("values")
	}
	was, is := old.Map(), next.Map()
	for _, key := range slices.Compact(slices.Sorted(slices.Values(append(sortedKeys(was), sortedKeys(is)...)))) {
		switch from, to := was[key], is[key]; {
		case kind == folder.Flows && (key == "nodes" || key == "wires"):
		case from.Raw == to.Raw && slices.Contains(renewed, key):
			lines = append(lines, key+": its secret has a new value")
		case from.Raw == to.Raw:
		case from.Type == gjson.JSON || to.Type == gjson.JSON:
			lines = append(lines, key+" changed")
		default:
			lines = append(lines, fmt.Sprintf("%s: %s → %s", key, shown(from), shown(to)))
		}
	}
	return lines
}

func shown(value gjson.Result) string { return record.Cut(cmp.Or(value.Raw, "none"), shownValue) }

func (w *work) refusals(steps []PlanStep) []Refusal {
	refusals := []Refusal{}
	var waiting int64
	var drafts []string
	for _, step := range steps {
		if waiting += step.waiting(); step.LosesDraft {
			drafts = append(drafts, step.ID)
		}
	}
	if message := cmp.Or(w.wipes("flows", folder.Flows), w.wipes("flows and settings", folder.Kinds[:len(folder.Kinds)-1]...)); message != "" && !w.AllowWipe {
		refusals = append(refusals, Refusal{WouldWipe, message})
	}
	if waiting > 0 && w.Waiting == store.Refuse {
		refusals = append(refusals, Refusal{RecordsWaiting, fmt.Sprintf("records are waiting in what would be removed: %d", waiting)})
	}
	if drafts != nil && !w.OverwriteDrafts {
		refusals = append(refusals, Refusal{DraftEdited, "edits that were not deployed would be lost in " + strings.Join(drafts, ", ")})
	}
	return refusals
}

// wipes says so if all things of some kinds would go, or most of many. That is what a wrong folder looks like.
func (w *work) wipes(what string, kinds ...folder.Kind) string {
	var going, staying int
	for path := range w.had {
		switch kind, _, _ := (folder.File{Path: path}).Thing(); {
		case !slices.Contains(kinds, kind):
		case w.Prune && !w.given[path]:
			going++
		default:
			staying++
		}
	}
	if going > staying && (staying == 0 || going > fewRemovals) {
		return fmt.Sprintf("%d of the server's %d %s would be removed", going, going+staying, what)
	}
	return ""
}

func (p Plan) summary() string {
	parts := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		parts[i] = step.Action + " " + step.Kind + " " + step.ID
	}
	return record.Cut(strings.Join(parts, ", "), shownSummary)
}
