package editor_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"pinflow/editor/api"
	"pinflow/runtime/auth"
)

var roles = []auth.Role{auth.Viewer, auth.Member, auth.Admin}

func (s *site) newToken(role auth.Role) (id, bearer string) {
	s.t.Helper()
	made := s.call("POST /api/tokens", fmt.Sprintf(`{"name":"for a %s","role":%q}`, role, role)).is(201)
	return made.get("id"), "Bearer " + made.get("secret")
}

func (s *site) newUser(name string, role auth.Role) (id, cookie string) {
	s.t.Helper()
	link := s.call("POST /api/invitations", fmt.Sprintf(`{"name":%q,"role":%q}`, name, role)).is(201).get("link")
	secret, found := strings.CutPrefix(link, s.url+"/invite#")
	if !found {
		s.t.Fatal(link)
	}
	s.browse("POST /api/session/invitation/preview", fmt.Sprintf(`{"token":%q}`, secret)).is(200, "role", string(role))
	joining := fmt.Sprintf(`{"token":%q,"name":%q,"password":"a long password"}`, secret, name)
	joined := s.browse("POST /api/session/invitation", joining).is(200, "role", string(role))
	s.browse("POST /api/session/invitation", joining).fails(401, "LINK_INVALID")
	return joined.get("user"), joined.cookie()
}

type documented struct {
	id, method, path string
	permissions      gjson.Result
}

func (s *site) operations() (all []documented) {
	for path, item := range gjson.Get(s.call("GET /api/openapi.json", "").is(200).body, "paths").Map() {
		for method, op := range item.Map() {
			all = append(all, documented{op.Get("operationId").Str, strings.ToUpper(method), path, op.Get("x-permissions")})
		}
	}
	return all
}

func (op documented) admits(role auth.Role) bool {
	if !op.permissions.Exists() {
		return role == auth.Admin
	}
	return !slices.ContainsFunc(op.permissions.Array(), func(p gjson.Result) bool { return !role.May(auth.Permission(p.Str)) })
}

var (
	pathParameter = regexp.MustCompile(`\{\w+\}`)
	forAdmins     = regexp.MustCompile(`^/api/(users|invitations|tokens|backup)`)
	// harmless are the calls that only compute, though they are no GET.
	harmless = []string{"testPolicy", "previewSchedule"}
)

func (op documented) isOpen() bool { return op.permissions.Raw == "[]" }

// fault says what is wrong with the permissions that an operation states.
func (op documented) fault() string {
	switch {
	case !op.permissions.Exists():
		return fmt.Sprintf("states no permission, so only Admins can call it. Add this line to editor/api/permissions.go, with one from runtime/auth/roles.go:\n\t%q: {auth.…},", op.id)
	case op.isOpen():
		if !api.IsSessionCall(op.path) && op.path != "/healthz" && op.path != "/readyz" {
			return "is open to anyone"
		}
	case op.admits(auth.Viewer) && op.method != http.MethodGet && !slices.Contains(harmless, op.id):
		return "lets a Viewer change something"
	case op.admits(auth.Member) && forAdmins.MatchString(op.path), !op.admits(auth.Admin):
		return "has the wrong permissions: " + op.permissions.Raw
	}
	return ""
}

func TestEveryOperationAdmitsJustTheRolesWithItsPermissions(t *testing.T) {
	s := start(t)
	bearers, cookies := map[auth.Role]string{}, map[auth.Role]string{}
	for _, role := range roles {
		_, bearers[role] = s.newToken(role)
		_, cookies[role] = s.newUser("a "+string(role), role)
	}
	all := s.operations()
	if len(all) < 100 {
		t.Fatalf("only %d operations", len(all))
	}
	for _, op := range all {
		request := op.method + " " + pathParameter.ReplaceAllString(op.path, "1")
		if fault := op.fault(); fault != "" {
			t.Errorf("%s %s %s", op.method, op.path, fault)
		}
		if op.isOpen() {
			if got := s.browse(request, ""); got.status == 401 || got.status == 403 {
				t.Errorf("%s is open, but nobody got %d", op.id, got.status)
			}
			continue
		}
		s.browse(request, "").fails(401, "UNAUTHORIZED")
		for _, role := range roles {
			answers := map[string]response{"token": s.call(request, "", "Authorization", bearers[role])}
			if op.path != "/metrics" { // the cookie does not reach it
				answers["session"] = s.browse(request, "", "Cookie", cookies[role])
			}
			for by, got := range answers {
				if refused := got.status == 403; refused == op.admits(role) || got.status == 401 || got.status == 500 {
					t.Errorf("%s with the %s of a %s: %d %s", op.id, by, role, got.status, got.body)
				}
			}
		}
	}
}

func TestNothingThatAViewerReadsHasAPayload(t *testing.T) {
	const private = "private-words"
	s := start(t)
	s.deploy("orders", chain("orders", in, queue, throw))
	s.call("POST /in/orders", `{"note":"`+private+`"}`, "X-Note", private).is(202)
	dead := s.await("/api/deadletters", "total", "1").get("items.0.id")
	s.call("POST /api/flows/orders/nodes/queue/pause", "").is(204)
	s.call("POST /in/orders", `{"note":"`+private+`"}`).is(202)
	_, viewer := s.newToken(auth.Viewer)
	_, member := s.newToken(auth.Member)

	var shownToMembers []string
	for _, op := range s.operations() {
		if op.method != http.MethodGet {
			continue
		}
		for _, id := range []string{"orders", dead} {
			request := "GET " + strings.NewReplacer("{id}", id, "{node}", "queue", "{n}", "1").Replace(op.path) + "?flow=orders&id=" + id
			if got := s.call(request, "", "Authorization", viewer); strings.Contains(got.body, private) {
				t.Errorf("%s shows a Viewer a payload: %s", op.id, got.body)
			}
			if strings.Contains(s.call(request, "", "Authorization", member).body, private) {
				shownToMembers = append(shownToMembers, op.id)
			}
		}
	}
	for _, id := range []string{"getExchange", "listWaiting", "getDeadLetter", "exportDeadLetters"} {
		if !slices.Contains(shownToMembers, id) {
			t.Errorf("%s shows a Member no payload", id)
		}
	}
	s.call("GET /api/xchanges/"+dead, "", "Authorization", viewer).is(200, "deadLetter", "true")
	for _, search := range []string{"xchanges?q=private", "deadletters?q=private", "xchanges?filter=text:4:private"} {
		s.call("GET /api/"+search, "", "Authorization", viewer).fails(403, "FORBIDDEN")
		s.call("GET /api/"+search, "", "Authorization", member).is(200, "total", "1")
	}
	s.call("GET /api/flows/orders/samples?from=in.Output&to=queue.Input", "", "Authorization", viewer).fails(403, "FORBIDDEN")
}

func awaitClosed(t *testing.T, conn *websocket.Conn) {
	t.Helper()
	err := conn.SetReadDeadline(time.Now().Add(20 * time.Second))
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if os.IsTimeout(err) {
		t.Fatal("the WebSocket outlived what admitted it")
	}
}

func TestTakingAccessAwayActsAtOnceAndIsAudited(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, queue))
	watching := func(name, value string, want int) *websocket.Conn {
		t.Helper()
		conn, status := s.watch(http.Header{name: {value}})
		if status != want {
			t.Fatalf("the WebSocket got %d, want %d", status, want)
		}
		return conn
	}
	watching("Authorization", "", 401)
	for _, role := range roles {
		id, bearer := s.newToken(role)
		conn := watching("Authorization", bearer, 101)
		if list := s.call("GET /api/tokens", "").is(200, "total", "1"); strings.Contains(list.body, strings.TrimPrefix(bearer, "Bearer ")) {
			t.Fatal("a token is shown twice")
		}
		s.call("DELETE /api/tokens/"+id, "").is(204)
		awaitClosed(t, conn)
		watching("Authorization", bearer, 401)
	}

	id, cookie := s.newUser("night shift", auth.Member)
	conn := watching("Cookie", cookie, 101)
	s.browse("POST /api/flows/orders/pause", "", "Cookie", cookie).is(200)
	s.call("PUT /api/users/"+id+"/role", `{"role":"Viewer"}`).is(204)
	s.browse("POST /api/flows/orders/resume", "", "Cookie", cookie).fails(403, "FORBIDDEN")
	awaitClosed(t, conn)
	conn = watching("Cookie", cookie, 101)
	s.call("DELETE /api/users/"+id+"?reason=left", "").is(204)
	s.browse("GET /api/flows", "", "Cookie", cookie).fails(401, "UNAUTHORIZED")
	awaitClosed(t, conn)
	s.call("DELETE /api/users/owner", "").fails(409, "LAST_ADMIN")
	s.call("PUT /api/users/owner/role", `{"role":"Member"}`).fails(409, "LAST_ADMIN")

	s.call("GET /api/audit", "").is(200,
		`items.#(action=="remove-user").reason`, "left", `items.#(action=="change-role").what`, "night shift, from Member to Viewer",
		`items.#(action=="pause").who`, "night shift", `items.#(action=="join").user`, id, `items.#(action=="invite").who`, "admin token",
		`items.#(action=="revoke-token")#|#`, "3", `items.#(action=="create-token")#|#`, "3")
}
