package cli

import (
	"os"

	"pinflow/editor/api"
)

type openAPICommand struct{}

func (*openAPICommand) Help() string {
	return `It is what a server gives at /api/openapi.json.

Examples:

	pinflow openapi > openapi.json`
}

func (*openAPICommand) Run() error {
	document, err := api.Document(version())
	if err == nil {
		_, err = os.Stdout.Write(append(document, '\n'))
	}
	return err
}
