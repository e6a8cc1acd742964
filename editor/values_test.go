package editor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSetsKeepTheirDigitsAndHonourIfMatch(t *testing.T) {
	s := start(t)
	const values = `{"z":9007199254740993,"a":1.10}`
	for _, path := range []string{" /api/globals", " /api/partners"} {
		first := s.call("PUT"+path+"/shop", `{"values":`+values+`}`).is(201).etag()
		read := s.call("GET"+path+"/shop", "").is(200, "values", values)
		s.call("PUT"+path+"/shop", read.body, "If-Match", first).is(200)
		s.call("PUT"+path+"/shop", `{"values":{}}`, "If-Match", first).fails(412, "PRECONDITION_FAILED")
		s.call("DELETE"+path+"/shop", "", "If-Match", first).fails(412, "PRECONDITION_FAILED")
		s.call("PUT"+path+"/shop", `{"values":[]}`).fails(422, "INVALID", "errors.0.field", "values")
		s.call("GET"+path, "").is(200, "items.0.values", values)
		s.call("DELETE"+path+"/shop", "").is(204)
		s.call("DELETE"+path+"/shop", "").fails(404, "NOT_FOUND")
	}
}

func TestASecretIsNeverReadBackAndStaysWhileInUse(t *testing.T) {
	s := start(t)
	guarded := chain("orders", `{"id":"in","type":"http-in","config":{"Path":"orders","Auth":{"Type":"Bearer","Token":"{{ secrets.SHOP }}"}}}`, queue)
	s.save("orders", guarded).is(201, "errors.0.field", "Auth.Token", "errors.0.line", "2")
	for _, r := range []response{
		s.call("PUT /api/secrets/SHOP", `{"value":"hunter2"}`).is(201),
		s.call("PUT /api/secrets/SHOP", `{"valeu":"hunter2"}`).fails(422, "INVALID"),
		s.call("PUT /api/secrets/SHOP", `{"value":"hunter2`).fails(400, "BAD_REQUEST"),
		s.call("PUT /api/secrets/SHOP", `{"value":"hunter2"}`, "If-Match", `"999"`).fails(412, "PRECONDITION_FAILED"),
		s.call("GET /api/secrets/SHOP", "").is(200, "name", "SHOP"),
		s.call("GET /api/secrets", "").is(200, "items.0.name", "SHOP"),
	} {
		if strings.Contains(r.body, "hunter2") {
			t.Error(r.body)
		}
	}
	s.call("DELETE /api/secrets/SHOP", "").fails(409, "IN_USE", "flows", `["orders"]`)
	s.call("POST /api/flows/orders/deploy", "").is(200)
	s.save("orders", chain("orders", in, queue))
	s.call("DELETE /api/secrets/SHOP", "").fails(409, "IN_USE")
	s.call("POST /api/flows/orders/deploy", "").is(200)
	s.call("DELETE /api/secrets/SHOP", "").is(204)
}

func TestTypedCredentialsReachTheTargetAndNothingElse(t *testing.T) {
	calls := make(chan string, 2)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		seen := strings.Join([]string{password, r.URL.Query().Get("token"), r.Header.Get("X-Api-Key")}, "|")
		calls <- seen
		http.Error(w, seen, http.StatusForbidden)
	}))
	defer target.Close()
	file := func(key string) string {
		url := strings.Replace(target.URL, "//", "//me:hunter%401@", 1) + "/x?token=hunter%2B+2&page=1"
		return chain("orders", in, queue, fmt.Sprintf(`{"id":"send","type":"http-client","config":{"Url":%q,"Headers":{"X-Api-Key":%q}}}`, url, key))
	}
	s := start(t)
	s.deploy("orders", file("hunter3"))
	s.save("orders", file("hunter4")).is(200, "errors", "[]")
	for _, want := range []string{"hunter@1|hunter+ 2|hunter3", "hunter@1|hunter+ 2|hunter4"} {
		s.call("POST /in/orders", "{}").is(202)
		if got := <-calls; got != want {
			t.Fatalf("the target got %q, want %q", got, want)
		}
		s.call("POST /api/flows/orders/deploy", "").is(200)
	}
	s.await("/api/deadletters", "total", "2")
	for _, path := range []string{"flows/orders", "flows/orders/revisions/1", "deadletters", "secrets"} {
		if body := s.call("GET /api/"+path, "").is(200).body; strings.Contains(body, "hunter") {
			t.Errorf("%s: %s", path, body)
		}
	}

	moved := strings.Replace(s.call("GET /api/flows/orders", "").body, "127.0.0.1", "localhost", 1)
	if message := s.save("orders", moved).is(200, "errors.#", "3").get("errors.0.message"); !strings.Contains(message, "type it again") {
		t.Fatal(message)
	}
	s.call("POST /api/flows/orders/deploy", "").fails(422, "INVALID")
}
