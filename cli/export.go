package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinflow/runtime/apply"
	"pinflow/runtime/folder"
)

type exportFolderCommand struct {
	Remote serverFlags `embed:""`
	Prune  bool        `help:"Remove the files of things that the server does not have."`
	Dir    string      `arg:"" help:"The folder to write. It is made if it is not there."`
}

func (*exportFolderCommand) Help() string {
	return `Writes one file for each deployed flow, its tests, and each policy, channel, endpoint, set of globals and partner. Secrets stay on the server: the files name them, and the names are listed.

Files that differ from the server are replaced. Those of things that it does not have are named, and removed only with --prune. No other file is touched.

Examples:

	pinflow export config
	pinflow export config --server https://pinflow.example.com --token "$TOKEN"`
}

func (c *exportFolderCommand) Run() error {
	server, err := c.Remote.client()
	if err != nil {
		return err
	}
	var exported apply.Exported
	if err := server.get("export", nil, &exported); err != nil {
		return err
	}
	// Taking any other answer for an empty server would empty the folder.
	if exported.Files == nil {
		return fmt.Errorf("%s does not answer as Pinflow does", server.server.Redacted())
	}
	var spare []string
	for _, id := range exported.Drafts {
		spare = append(spare, folder.Flows.Path(id), folder.Tests.Path(id))
	}
	target := folder.Folder{Dir: c.Dir, Files: exported.Files}
	var remove []string
	kept := target.Strays(spare)
	if c.Prune {
		remove, kept = kept, nil
	}
	written, removed, err := target.Write(remove)
	for _, path := range written {
		fmt.Println("wrote  ", oneLine(target.Place(path)))
	}
	for _, path := range removed {
		fmt.Println("removed", oneLine(target.Place(path)))
	}
	if err != nil {
		return err
	}
	fmt.Printf("%s in %s: %d written, %d removed.\n", count(len(exported.Files), "file"), c.Dir, len(written), len(removed))
	printExportNotes(exported, kept)
	return nil
}

func printExportNotes(exported apply.Exported, kept []string) {
	note := func(text string, ids []string) {
		if len(ids) > 0 {
			fmt.Printf("%s: %s\n", text, oneLine(strings.Join(ids, ", ")))
		}
	}
	note("Kept, though the server does not have them; --prune removes them", kept)
	note("Left out, as they were never deployed", exported.Drafts)
	note("Written as deployed, without the edits in their drafts", exported.Edited)
	note("Stopped here, but applying them to another server starts them", exported.Stopped)
	if len(exported.Secrets) > 0 {
		fmt.Println("\nAnother server needs these secrets, stored or as PINFLOW_SECRETS_NAME:")
	}
	for _, name := range slices.Sorted(maps.Keys(exported.Secrets)) {
		fmt.Printf("  %-28s  %s\n", oneLine(name), oneLine(strings.Join(exported.Secrets[name], ", ")))
	}
}
