package editor_test

import "testing"

const transient = `{"name":"Transient network errors","priority":1,"enabled":true,"appliesTo":["Error"],
	"matchers":[{"type":"exceptionType","value":"HttpRequestException"},{"type":"contains","value":"503:"}],"action":"Allow","alertMode":"Inherit",
	"budget":{"maxAttemptsPerError":5,"maxAttemptsTotal":500,"delayStrategy":{"type":"exponential","initialDelayMs":30000,"multiplier":2,"maxDelayMs":1800000}}}`

func TestThePolicyTester(t *testing.T) {
	s := start(t)
	const sample = `"resultType":"Error","content":"System.Net.Http.HttpRequestException: Connection refused"`
	s.call("POST /api/retrypolicies/test", `{"groups":[`+transient+`],`+sample+`,"attemptsToSimulate":9}`).is(200,
		"attempts.#.delaySeconds", "[30,60,120,240,480,null]", "attempts.5.attemptNumber", "6",
		"attempts.5.reason", "Per-message cap reached (5) in group 'Transient network errors'")
	s.call("POST /api/retrypolicies/test", `{"groups":[ ],`+sample+`,"attemptsToSimulate":5}`).is(200, "attempts.#.shouldRetry", "[false]")
	s.call("POST /api/retrypolicies/test", `{"groups":[],"resultType":"Failure"}`).fails(422, "INVALID", "errors.0.field", "resultType")
}

func TestASharedPolicyIsSavedUsedResetAndDeleted(t *testing.T) {
	s, path := start(t), "/api/retrypolicies/network"
	flow := chain("orders", in, `{"id":"policy","type":"policy","config":{"Policy":"network"}}`, `{"id":"throw","type":"throw","config":{"Message":"503: down"}}`)
	s.save("orders", flow).is(201, "errors.0.message", `there is no policy "network"`)
	s.call("PUT "+path, `{"name":"Network","groups":[{"name":"g"}]}`).fails(422, "INVALID", "errors.#", "3")
	saved := s.call("PUT "+path, `{"name":"Network","groups":[`+transient+`]}`).is(201, "groups.0.id", "transient-network-errors")
	s.call("PUT "+path, saved.body, "If-Match", saved.etag()).is(200)
	s.call("PUT "+path, saved.body, "If-Match", saved.etag()).fails(412, "PRECONDITION_FAILED")
	s.deploy("orders", flow)
	s.call("POST /in/orders", "{}").is(202)
	s.call("GET "+path+"/usage", "").is(200, "items.0.flow", "orders", "items.0.used", "1", "items.0.total", "500")
	s.call("GET /api/flows/orders/status", "").is(200, "nodes.policy.message", "Retry queue - 1", "nodes.policy.details.0.value", "499 of 500 left")
	s.call("GET /api/xchanges?filter=Group:1:transient-network-errors", "").is(200, "total", "1")
	s.call("POST /api/flows/orders/try", `{"node":"in","payload":"{}"}`).is(200, `steps.#(kind=="waits")#|#`, "5")

	s.call("POST "+path+"/usage/reset", `{"flow":"orders","group":"other"}`).fails(404, "NOT_FOUND")
	s.call("POST "+path+"/usage/reset", `{"flow":"orders","group":"transient-network-errors"}`).is(204)
	s.call("GET /api/flows/orders/budgets", "").is(200, "items.0.used", "0")
	s.call("GET /api/retrypolicies", "").is(200, "items.0.flows.0", "orders")
	s.call("DELETE "+path, "").fails(409, "IN_USE", "flows.0", "orders")
	s.call("DELETE /api/flows/orders?waiting=purge", "", "If-Match", "*").is(204)
	s.call("DELETE "+path, "").is(204)
}
