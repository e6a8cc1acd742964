package api

import (
	"context"
	"time"

	"pinflow/runtime/values"
)

func (s *server) secretRoutes() {
	route(s, operation("listSecrets", "GET /api/secrets", "List the stored secrets, without their values"), s.listSecrets)
	route(s, operation("getSecret", "GET /api/secrets/{name}", "Describe a secret, without its value"), s.getSecret)
	mayCreate(route(s, operation("putSecret", "PUT /api/secrets/{name}", "Set a secret"), s.putSecret))
	route(s, operation("deleteSecret", "DELETE /api/secrets/{name}", "Delete a secret that no flow names"), s.deleteSecret)
}

// Secret is all that can be read of a secret.
type Secret struct {
	Name      string         `json:"name"`
	BoundTo   values.Binding `json:"boundTo,omitzero" doc:"Where a secret that was typed into a node works."`
	Locked    bool           `json:"locked,omitempty" doc:"It was saved under another key."`
	UpdatedAt time.Time      `json:"updatedAt"`
}

// NewSecret sets a secret.
type NewSecret struct {
	Value string `json:"value"`
}

func secret(info values.SecretInfo) Secret {
	return Secret{Name: info.Name, BoundTo: info.Binding, Locked: info.Locked, UpdatedAt: info.Updated.UTC()}
}

// SecretPath names a secret.
type SecretPath struct {
	Name string `path:"name"`
}

func (s *server) listSecrets(ctx context.Context, in *Paging) (*answer[List[Secret]], error) {
	page, err := s.Values.Secrets(ctx, in.paging())
	return listOf(page, secret), err
}

func (s *server) getSecret(ctx context.Context, in *SecretPath) (*tagged[Secret], error) {
	info, err := s.Values.SecretInfo(ctx, in.Name)
	return &tagged[Secret]{ETag: etag(info.Version), Body: secret(info)}, err
}

func (s *server) putSecret(ctx context.Context, in *struct {
	SecretPath
	Creating
	Body NewSecret
},
) (*written[Secret], error) {
	current, missing := s.Values.SecretInfo(ctx, in.Name)
	expect, err := in.expect(current.Version, missing)
	if err != nil {
		return nil, err
	}
	version, err := s.Values.PutSecret(ctx, in.Name, in.Body.Value, expect)
	return wrote(missing != nil, version, Secret{Name: in.Name, UpdatedAt: time.Now().UTC()}), err
}

func (s *server) deleteSecret(ctx context.Context, in *struct {
	SecretPath
	Precondition
},
) (*nothing, error) {
	current, err := s.Values.SecretInfo(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	expect, err := in.expect(current.Version, nil)
	if err != nil {
		return nil, err
	}
	return nil, s.DeleteSecret(ctx, in.Name, expect)
}
