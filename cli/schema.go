package cli

import (
	"os"

	"pinflow/flows"
)

type schemaCommand struct {
	Tests bool `env:"PINFLOW_SCHEMA_TESTS" help:"Print the schema of test files."`
}

func (*schemaCommand) Help() string {
	return `A text editor completes and checks a file whose "$schema" key names the schema.

Examples:

	pinflow schema > flow.schema.json
	pinflow schema --tests > tests.schema.json`
}

func (c *schemaCommand) Run(p *program) error {
	schema := flows.Schema(p.catalogue().Types())
	if c.Tests {
		schema = flows.TestSchema()
	}
	_, err := os.Stdout.Write(schema)
	return err
}
