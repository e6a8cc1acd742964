package cli

import "fmt"

type checkCommand struct {
	Flows []string `arg:"" name:"flow" help:"Flow files, test files or folders; - is standard input."`
}

func (*checkCommand) Help() string {
	return `Exits 2 if a file has an error, and 0 if there are only warnings. Secrets need not be set.

Examples:

	pinflow check orders.json
	pinflow check flows/*.json`
}

func (c *checkCommand) Run(p *program) error {
	paths, err := filesOf(c.Flows)
	if err != nil {
		return err
	}
	catalogue := p.catalogue()
	invalid := 0
	for _, path := range paths {
		file := readFlowOrTests(catalogue, path)
		if file.tests != nil {
			file.bind(catalogue)
		} else {
			file.checkShared(catalogue)
		}
		printProblems(file.problems)
		if file.valid() {
			fmt.Println(path + ": ok")
		} else {
			invalid++
		}
	}
	if invalid > 0 {
		return wrongCall("errors in %s", count(invalid, "file"))
	}
	return nil
}
