package auth

import "slices"

// Permission is the leave to do one kind of thing. In their names, a subscription is a flow.
type Permission string

// The permissions.
const (
	ViewFlows        Permission = "subscriptions.view"
	EditFlows        Permission = "subscriptions.edit"
	DeployFlows      Permission = "subscriptions.deploy"
	OperateFlows     Permission = "subscriptions.operate"
	ViewExchanges    Permission = "exchanges.view"
	OperateExchanges Permission = "exchanges.operate"
	ViewPayloads     Permission = "payloads.view"
	ViewPolicies     Permission = "retry-policies.view"
	CreatePolicies   Permission = "retry-policies.create"
	ViewWebhooks     Permission = "webhooks.view"
	EditWebhooks     Permission = "webhooks.edit"
	ViewSettings     Permission = "settings.view"
	EditSettings     Permission = "settings.edit"
	EditSecrets      Permission = "secrets.edit"
	ViewAudit        Permission = "audit.view"
	ViewMetrics      Permission = "metrics.view"
	ManageServer     Permission = "server.manage"
	ManageAccess     Permission = "access.manage"
)

// Role is a named set of permissions.
type Role string

// The roles. Each has all the permissions of the one before.
const (
	Viewer Role = "Viewer"
	Member Role = "Member"
	Admin  Role = "Admin"
)

var (
	ofViewers = []Permission{ViewFlows, ViewExchanges, ViewPolicies, ViewWebhooks, ViewSettings, ViewAudit, ViewMetrics}
	ofMembers = []Permission{EditFlows, DeployFlows, OperateFlows, OperateExchanges, ViewPayloads, CreatePolicies, EditWebhooks, EditSettings, EditSecrets}
	ofAdmins  = []Permission{ManageServer, ManageAccess}

	granted = map[Role][]Permission{
		Viewer: ofViewers,
		Member: slices.Concat(ofViewers, ofMembers),
		Admin:  slices.Concat(ofViewers, ofMembers, ofAdmins),
	}
)

// Permissions gives all that a role may do. What is no role may do nothing.
func (r Role) Permissions() []Permission { return slices.Clone(granted[r]) }

// May reports whether a role has a permission.
func (r Role) May(p Permission) bool { return slices.Contains(granted[r], p) }

func (r Role) check() error {
	if granted[r] == nil {
		return &InvalidError{"role", "Choose Admin, Member or Viewer."}
	}
	return nil
}
