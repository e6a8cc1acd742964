package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinflow/runtime/apply"
	"pinflow/runtime/folder"
	"pinflow/runtime/store"
)

type applyCommand struct {
	DryRun          bool        `help:"Show the plan, and change nothing."`
	Prune           bool        `help:"Remove what the server has and the folder has not. Secrets, and drafts that were never deployed, stay."`
	Waiting         string      `enum:",deadLetter,purge" default:"" placeholder:"HOW" help:"What becomes of the records in holders and endpoints that go: deadLetter or purge."`
	OverwriteDrafts bool        `help:"Replace drafts that were edited and not deployed."`
	AllowWipe       bool        `help:"Let --prune remove most of what the server has."`
	Reason          string      `placeholder:"TEXT" help:"Why; kept in the audit trail."`
	Remote          serverFlags `embed:""`
	Dir             string      `arg:"" help:"A folder with flows/, policies/, channels/, endpoints/, globals/ or partners/."`
}

func (*applyCommand) Help() string {
	return `Prints a plan, and then makes all of its changes or none. Flows that differ are deployed; one that is paused or stopped stays so.

Exits 2 if a file has an error or a secret is missing. Exits 1 if the plan would lose records or edits, or wipe the server, and no flag allows that. A dry run exits as the real one would.

Examples:

	pinflow apply config --dry-run
	pinflow apply config --reason "Release 12"
	pinflow apply config --prune --waiting deadLetter`
}

func (c *applyCommand) Run() error {
	source, err := folder.Read(c.Dir)
	if err != nil {
		return err
	}
	if len(source.Files) == 0 {
		return wrongCall("%s has nothing to apply: no .json file in flows/, policies/, channels/, endpoints/, globals/ or partners/", c.Dir)
	}
	server, err := c.Remote.client()
	if err != nil {
		return err
	}
	options := apply.Options{
		DryRun: true, Prune: c.Prune, Waiting: store.Disposal(c.Waiting), OverwriteDrafts: c.OverwriteDrafts, AllowWipe: c.AllowWipe, Reason: c.Reason,
	}
	plan, err := send(server, source, options)
	if err != nil {
		return err
	}
	printProblems(source.Locate(plan.Warnings))
	c.print(plan)
	if len(plan.Refusals) > 0 {
		return refused(plan.Refusals)
	}
	if c.DryRun {
		fmt.Println("This was a dry run: nothing has changed.")
		return nil
	}
	options.DryRun, options.Plan = false, plan.Digest
	if plan, err = send(server, source, options); err == nil && len(plan.Steps) > 0 {
		fmt.Println("Applied.")
	}
	return err
}

func send(server *client, source folder.Folder, options apply.Options) (plan apply.Plan, err error) {
	err = server.post("apply", struct {
		Files folder.Files `json:"files"`
		apply.Options
	}{source.Files, options}, &plan)
	if invalid, ok := errors.AsType[*invalidError](err); ok && invalid.problems != nil {
		return plan, source.Locate(invalid.problems)
	}
	if err == nil && plan.Digest == "" {
		err = fmt.Errorf("%s does not answer as Pinflow does", server.server.Redacted())
	}
	return plan, err
}

func (c *applyCommand) print(plan apply.Plan) {
	actions := map[string]int{}
	for _, step := range plan.Steps {
		actions[step.Action]++
		head := map[string]string{apply.Create: "+", apply.Update: "~", apply.Remove: "-"}[step.Action] + " " + step.Kind + " " + step.ID
		if step.Revision > 0 {
			head += fmt.Sprintf(" (revision %d)", step.Revision)
		}
		fmt.Println(oneLine(head))
		for _, detail := range append(step.Details, c.losses(step)...) {
			fmt.Println("    " + oneLine(detail))
		}
	}
	if len(plan.Steps) == 0 {
		fmt.Printf("Nothing to change: the server matches %s.\n", count(plan.Unchanged, "file"))
	} else {
		fmt.Printf("\nPlan: %d to create, %d to update, %d to remove, %d unchanged.\n", actions[apply.Create], actions[apply.Update], actions[apply.Remove], plan.Unchanged)
	}
	if len(plan.Unlisted) > 0 {
		fmt.Println("Only on the server, and kept without --prune:", oneLine(strings.Join(plan.Unlisted, ", ")))
	}
}

func (c *applyCommand) losses(step apply.PlanStep) (lines []string) {
	fate := map[store.Disposal]string{store.ToDeadLetter: ", to become dead letters", store.Purge: ", to be purged"}[store.Disposal(c.Waiting)]
	for _, holder := range slices.Sorted(maps.Keys(step.Waiting)) {
		lines = append(lines, fmt.Sprintf("! %s waiting in %s%s", count(step.Waiting[holder], "record"), holder, fate))
	}
	if step.LosesDraft {
		lines = append(lines, "! overwrites a draft that was edited and not deployed")
	}
	return lines
}

func refused(refusals []apply.Refusal) error {
	advice := map[string]string{
		apply.RecordsWaiting: "say what becomes of them with --waiting deadLetter or --waiting purge",
		apply.DraftEdited:    "deploy and export them first, or add --overwrite-drafts",
		apply.WouldWipe:      "if this is the right folder and the right server, add --allow-wipe",
	}
	text := "nothing was applied:"
	for _, refusal := range refusals {
		text += "\n  " + oneLine(refusal.Message) + "; " + advice[refusal.Code]
	}
	return errors.New(text)
}
