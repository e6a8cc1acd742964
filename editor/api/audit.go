package api

import (
	"context"

	"pinflow/runtime/audit"
)

func (s *server) auditRoute() {
	route(s, operation("listAudit", "GET /api/audit", "List who did what, when and why, newest first"), s.listAudit)
}

// Because is the parameter of actions that have no body.
type Because struct {
	Reason string `query:"reason" maxLength:"1000" doc:"Why; kept in the audit trail."`
}

// audited records an action unless it failed, and hands its error on.
func (s *server) audited(ctx context.Context, err error, e audit.Entry) error {
	if err == nil {
		s.Audit.Record(ctx, e)
	}
	return err
}

// AuditEntry is one action of an operator.
type AuditEntry struct{ audit.Entry }

func (s *server) listAudit(ctx context.Context, in *struct {
	Paging
	Flow string `query:"flow"`
},
) (*answer[List[AuditEntry]], error) {
	page, err := s.Audit.List(ctx, in.Flow, in.paging())
	return listOf(page, func(e audit.Entry) AuditEntry { return AuditEntry{e} }), err
}
