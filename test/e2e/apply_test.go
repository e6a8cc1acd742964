package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	signingSecret = "whsec_c2lnbmluZy1zZWNyZXQtb2YtdGhlLXNob3A="
	anyFailure    = `{"name": "Patient", "alertChannelId": "ops", "groups": [{"name": "All", "appliesTo": ["Error"],
		"matchers": [{"type": "regex", "pattern": ".*"}], "budget": {"maxAttemptsPerError": 3, "maxAttemptsTotal": null}}]}`
)

func channelTo(name string, g *target, token string) string {
	return fmt.Sprintf(`{"name": %q, "type": "http-client", "config": {"Url": %q, "Auth": {"Type": "Bearer", "Token": %q}}}`, name, g.url, token)
}

// everything is a folder with one thing of each kind, as someone would type it.
func everything(g *target) files {
	send := node{"send", "http-client", config{"Url": "{{ globals.shop.url }}", "Headers": config{"X-Api-Key": "hunter-flow"}}}
	return files{
		"flows/orders.json":      flowOf([]node{httpIn(), {"policy", "policy", config{"Policy": "patient"}}, send}, "in policy send"),
		"flows/orders.test.json": `{"tests": [{"name": "Delivers", "send": [{"payload": {"id": 1}}], "expect": {"deadLetters": 0}}]}`,
		"policies/patient.json":  anyFailure,
		"channels/ops.json":      channelTo("Ops", g, "hunter-channel"),
		"endpoints/shop.json":    fmt.Sprintf(`{"url": "%s?token=hunter-url", "secret": %q}`, g.url, signingSecret),
		"globals/shop.json":      fmt.Sprintf(`{"values": {"url": %q, "big": 9007199254740993, "price": 1.10, "sign": "<é>"}}`, g.url),
		"partners/Acme.eu.json":  `{"values": {"contact": "orders@example.com"}}`,
	}
}

func TestAnExportAppliedToAnEmptyServerExportsTheSameBytes(t *testing.T) {
	t.Parallel()
	g, first, second, dir := newTarget(t, always(http.StatusOK)), serveNothing(t), serveNothing(t), t.TempDir()
	contains(t, first.apply(0, everything(g)), "+ flow orders (revision 2)", "Plan: 7 to create", "Applied.")
	contains(t, first.apply(0, everything(g)), "Nothing to change")
	listed, exported := first.invoke(0, "export", dir), textsIn(t, dir)
	equal(t, "paths", fmt.Sprint(slices.Sorted(maps.Keys(exported))), fmt.Sprint(slices.Sorted(maps.Keys(everything(g)))))
	if text := fmt.Sprint(exported); strings.Contains(text, "hunter") || strings.Contains(text, "whsec_") {
		t.Fatalf("a secret is in the export: %s", text)
	}
	contains(t, exported["globals/shop.json"], "9007199254740993", "1.10", "<é>")
	contains(t, first.invoke(0, "apply", dir, "--prune"), "Nothing to change")

	secrets := map[string]string{"ENDPOINT_SHOP_SECRET": signingSecret, "ENDPOINT_SHOP_URL": g.url + "?token=hunter-url"}
	typed := regexp.MustCompile(`typed_\w+`)
	secrets[typed.FindString(exported["flows/orders.json"])] = "hunter-flow"
	secrets[typed.FindString(exported["channels/ops.json"])] = "hunter-channel"
	empty, refusal := second.exported(), second.invoke(2, "apply", dir)
	equal(t, "problems", strings.Count(refusal, "\n"), len(secrets))
	equal(t, "the server after a refusal", second.exported(), empty)
	for name, value := range secrets {
		contains(t, listed, name)
		contains(t, refusal, "the secret "+name+" is missing")
		second.set("secrets/"+name, fmt.Sprintf(`{"value": %q}`, value))
	}
	contains(t, second.invoke(0, "apply", dir, "--dry-run"), "Plan: 7 to create")
	equal(t, "the server after a dry run", second.exported(), empty)
	second.invoke(0, "apply", dir, "--reason", "Release 12")
	again := t.TempDir()
	second.invoke(0, "export", again)
	equal(t, "the second export", fmt.Sprint(textsIn(t, again)), fmt.Sprint(exported))

	trail := second.get("/api/audit").body
	contains(t, trail, `"action":"apply"`, "create policy patient", "Release 12")
	contains(t, second.invoke(0, "apply", dir, "--prune"), "Nothing to change")
	equal(t, "the trail after a second apply", second.get("/api/audit").body, trail)
	contains(t, second.get("/api/flows/orders/status").body, `"revision":2`)
	second.post(order(1)).is(http.StatusAccepted)
	equal(t, "the key that was sent", g.deliveries()[0].header.Get("X-Api-Key"), "hunter-flow")
}

func TestAnEndpointsSecretsStayUnreadableAndRotated(t *testing.T) {
	t.Parallel()
	s := serveNothing(t)
	endpoint := files{"endpoints/shop.json": `{"url": "{{ secrets.ADDRESS }}", "secret": "{{ secrets.SIGN }}"}`}
	s.set("secrets/ADDRESS", `{"value": "http://127.0.0.1:1/hunter"}`)
	s.set("secrets/SIGN", `{"value": "`+signingSecret+`"}`)
	s.apply(0, endpoint)
	if shown := s.get("/api/webhooks/shop").body + s.exported(); strings.Contains(shown, "hunter") {
		t.Errorf("a secret was read back: %s", shown)
	}
	s.call(http.MethodPost, "/api/webhooks/shop/rotate", "{}").ok()
	contains(t, s.apply(0, endpoint), "Nothing to change")
	s.set("secrets/SIGN", `{"value": "whsec_YW5vdGhlci1zaWduaW5nLXNlY3JldC1vZi1pdA=="}`)
	contains(t, s.apply(0, endpoint), "~ endpoint shop", "secret: its secret has a new value")
	contains(t, s.apply(2, files{"endpoints/new.json": `{"url": "http://127.0.0.1:1/"}`}), "new.json: secret: is required")
}

func TestAnApplyIsJudgedAsAWhole(t *testing.T) {
	t.Parallel()
	g, s := newTarget(t, always(http.StatusOK)), serveNothing(t)
	all := files{
		"flows/a.json": replying("a", "orders"), "flows/b.json": replying("b", "other"),
		"channels/ops.json": channelTo("One", g, "x"), "channels/dev.json": channelTo("Two", g, "x"), "policies/patient.json": anyFailure,
		"globals/shop.json": `{"values": {"n": 1}}`,
	}
	s.apply(0, all)
	before := s.exported()
	all["globals/shop.json"], all["flows/b.json"] = `{"values": {"n": 2}}`, replying("b", "orders")
	contains(t, s.apply(2, all), "b.json:1: the path", "the flow a too")
	all["flows/a.json"] = replying("a", "other")
	orphaned := maps.Clone(all)
	delete(orphaned, "channels/ops.json")
	contains(t, s.apply(2, orphaned, "--prune"), `patient.json: alertChannelId: there is no channel "ops"`)
	equal(t, "the server after refusals", s.exported(), before)
	equal(t, "the flow that answers", s.post("{}").ok().body, "a")

	all["channels/ops.json"], all["channels/dev.json"] = channelTo("Two", g, "x"), channelTo("One", g, "x")
	contains(t, s.apply(0, all), "n: 1 → 2", `name: "One" → "Two"`, "nodes changed: in", "5 to update")
	equal(t, "the flow that answers", s.post("{}").ok().body, "b")
}

func TestAnApplyLosesNothingUnlessItIsTold(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusOK))
	s := serveMainJob(t, g, 3)
	s.press("orders/pause")
	s.post(order(1)).is(http.StatusAccepted)
	contains(t, s.apply(0, files{"flows/orders.json": mainJob(retry("retry", 4, 500), sendTo("send", g))}), "stays paused")
	contains(t, s.get("/api/flows/orders/status").body, `"state":"Paused"`, `"revision":2`)

	s.call(http.MethodPut, "/api/flows/orders", mainJob(retry("retry", 9, 500), sendTo("send", g)), "If-Match", s.get("/api/flows/orders").header.Get("ETag")).ok()
	before, direct := s.exported(), files{"flows/orders.json": flowOf([]node{httpIn(), sendTo("send", g)}, "in send")}
	contains(t, s.apply(1, direct), "! 1 record waiting in queue", "--waiting deadLetter", "! overwrites a draft", "--overwrite-drafts")
	contains(t, s.apply(1, files{"flows/x.json": replying("x", "x")}, "--prune", "--waiting", "purge", "--overwrite-drafts"), "1 of the server's 1 flows", "--allow-wipe")
	contains(t, s.apply(2, files{"README.md": "Hello"}, "--prune", "--allow-wipe"), "has nothing to apply")
	oneSet := `{"files": [{"path": "globals/a.json", "text": "{\"values\": {}}"}], `
	contains(t, s.call(http.MethodPost, "/api/apply", oneSet+`"prune": true}`).is(http.StatusConflict).body, "WOULD_WIPE")
	s.call(http.MethodPost, "/api/apply", oneSet+`"plan": "stale"}`).is(http.StatusPreconditionFailed)
	equal(t, "the server after refusals", s.exported(), before)

	s.apply(0, direct, "--waiting", "deadLetter", "--overwrite-drafts")
	equal(t, "the dead letter", s.payloadOf(s.onlyDeadLetter()), order(1))
	contains(t, s.apply(0, files{"flows/x.json": replying("x", "orders")}, "--prune", "--allow-wipe"), "- flow orders")
	s.call(http.MethodGet, "/api/flows/orders", "").is(http.StatusNotFound)
	equal(t, "the flow that answers", s.post("{}").ok().body, "x")
}

func TestAnExportRemovesOnlyTheFilesOfWhatIsGone(t *testing.T) {
	t.Parallel()
	s := serve(t, replying("orders", "orders"))
	s.set("flows/idea", replying("idea", "idea"))
	others := files{
		"README.md": "Hello", "flows/notes.txt": "Mine", "flows/sample.json": `{"order": 1}`, "flows/old/gone.json": replying("gone", "gone"),
		"flows/idea.json": replying("idea", "idea"), "flows/orders-copy.json": replying("orders", "orders"), "policies/broken.json": "{",
	}
	all := files{"flows/gone.json": replying("gone", "gone"), "flows/gone.test.json": `{"tests": []}`, "policies/patient.json": anyFailure}
	maps.Copy(all, others)
	dir := folderOf(t, all)
	contains(t, s.invoke(0, "export", dir), "1 written, 0 removed", "--prune removes them")
	contains(t, s.invoke(0, "export", "--prune", dir), "0 written, 3 removed", "never deployed: idea")
	others["flows/orders.json"] = s.get("/api/flows/orders").body
	equal(t, "the folder", fmt.Sprint(textsIn(t, dir)), fmt.Sprint(others))
}

func TestAServerThatIsKilledHasAllOfAnApplyOrNone(t *testing.T) {
	t.Parallel()
	const flows, kills = 20, 8
	release := func(number int) string {
		all := files{"globals/release.json": fmt.Sprintf(`{"values": {"name": "release-%d"}}`, number)}
		for i := range flows {
			id := fmt.Sprint("f", i)
			all["flows/"+id+".json"] = named(id, flowOf([]node{{"in", "http-in", config{"Path": id}}, {ID: fmt.Sprint("release-", number), Type: "queue"}}))
		}
		return folderOf(t, all)
	}
	s := serveNothing(t)
	started := time.Now()
	s.invoke(0, "apply", release(0))
	takes := time.Since(started)
	for number := 1; number <= kills; number++ {
		applying := launch(t, s.dir, "apply", release(number), "--server", s.url)
		eventually(t, "the plan is shown", func() bool { return strings.Contains(applying.stdout.String(), "Plan:") })
		time.Sleep(takes * time.Duration(number-1) / (2 * kills)) // spreads the kills; any moment must do
		s.kill()
		eventually(t, "the apply ends", applying.hasEnded)
		s.start()
		seen := s.exported() + s.get("/api/flows/f0").body + s.get(fmt.Sprint("/api/flows/f", flows-1, "/status")).body
		releases := slices.Compact(regexp.MustCompile(`release-\d+`).FindAllString(seen, -1))
		t.Logf("kill %d leaves %v", number, releases)
		equal(t, "releases on the server", len(releases), 1)
		if strings.Contains(applying.stdout.String(), "Applied.") {
			equal(t, "the acknowledged release", releases[0], fmt.Sprint("release-", number))
		}
	}
}
