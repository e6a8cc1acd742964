package api

import (
	"context"
	"encoding/json"
	"errors"

	"pinflow/flows/examples"
)

func (s *server) templateRoute() {
	route(s, operation("listTemplates", "GET /api/templates", "List the example flows; import one's file to start from it"), s.listTemplates)
}

// Template is an example flow.
type Template struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	File        string `json:"file" doc:"The flow file, as text."`
}

func (s *server) listTemplates(context.Context, *nothing) (*answer[List[Template]], error) {
	var err error
	list := wholeList(examples.Flows(), func(name string) (template Template) {
		file, failure := examples.Files.ReadFile(name)
		err = errors.Join(err, failure, json.Unmarshal(file, &template))
		template.File = string(file)
		return template
	})
	return list, err
}
