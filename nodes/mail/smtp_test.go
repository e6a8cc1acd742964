package mail

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/runtime/store"
)

func TestMailArrivesEncryptedAndSignedIn(t *testing.T) {
	for scheme, kind := range map[string]encryption{"smtp": startTLS, "smtps": implicitTLS} {
		server := newMailServer(t, kind)
		newRig(t).with("smtp", server.login(settings{
			// The password is as people type it, and the certificate as a one-line field keeps it.
			"Connection":    fmt.Sprintf("%s://%s:%s@%s", scheme, testUser, testPassword, server.address),
			"CaCertificate": strings.ReplaceAll(server.authority, "\n", " "),
			"To":            `a@example.com; "Doe, J" <b@example.com>,`, "Subject": "Größe {{ payload.n }}",
		})).send("{\"n\":9007199254740993}")
		got := server.last(t, 1)
		equal(t, got.encrypted, true)
		equal(t, got.user+" "+got.from, testUser+" "+testUser)
		equal(t, strings.Join(got.to, " "), "a@example.com b@example.com")
		equal(t, decoded(got.header.Get("Subject")), "Größe 9007199254740993")
		equal(t, strings.TrimSpace(got.parts["text/plain"]), `{"n":9007199254740993}`)
	}
}

func TestNothingGoesUnencryptedUnlessAsked(t *testing.T) {
	plain, r := newMailServer(t, noTLS), newRig(t)
	r.with("smtp", plain.login(nil)).fails("x", "SmtpException", "STARTTLS", "?tls=off")
	r.with("smtp", plain.login(settings{"Connection": "smtps://" + plain.address})).fails("x", "may want smtp://")
	_, err := r.Runtime.Values.PutSecret(t.Context(), "MAIL", "smtp://me:hunter2@"+plain.address+"?tls=off", store.AnyVersion)
	must(t, err)
	r.with("smtp", plain.login(settings{"Connection": "{{ secrets.MAIL }}"})).fails("x", "Connection: a password is never sent unencrypted")
	private := newMailServer(t, startTLS)
	r.with("smtp", private.login(settings{"CaCertificate": ""})).fails("x", "unknown authority", "set CaCertificate")
	private.last(t, 0)
	r.with("smtp", plain.login(settings{"Connection": "smtp://" + plain.address + "?tls=off"})).send("x")
	equal(t, plain.last(t, 1).user, "")
}

func TestWrongSettingsDoNotDeploy(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ field, value, want string }{
		{"Connection", "smtp://me:hunter2@mail.test?tls=off", "never sent unencrypted"},
		{"Connection", "smtp://{{ payload.host }}", "cannot come from record data"},
		{"Connection", "{{ meta.server }}", "cannot come from record data"},
		{"Connection", "smtp://me:1#hunter2@mail.test", "unclear where the login ends"},
		{"Connection", "mail.test:587", "must start with smtp:// or smtps://"},
		{"Connection", "smtp://mail.test:99999", "65535"},
		{"Connection", "smtps://mail.test?tls=off", "nothing may follow"},
		{"To", "a@example.com b@example.com", "not one mail address"},
		{"To", " , ", "no mail address"},
		{"To", strings.Repeat("a@example.com,", 101), "100 recipients"},
		{"From", "a@example.com, b@example.com", "one sender"},
		{"CaCertificate", "/etc/ca.pem", "paste the certificate"},
	} {
		config := settings{"Connection": "smtp://mail.test", "To": "a@example.com"}
		config[c.field] = c.value
		text := fmt.Sprint(r.Deploy(flowOf("smtp", config)))
		contains(t, text, c.field, c.want)
		equal(t, strings.Contains(text, "hunter2"), false)
	}
}

func TestRefusalsHaveTheirKindAndNoPassword(t *testing.T) {
	server := newMailServer(t, startTLS)
	r := newRig(t).with("smtp", server.login(settings{"To": "ops@example.com, {{ payload }}@example.com"}))
	equal(t, r.fails("gone", "BadResultException: 550: ", "the recipient <gone@example.com>", "no such user").Kind, record.KindBadResult)
	equal(t, r.fails("spam", "554: ", "refused the message").Status, 554)
	equal(t, r.fails("full", "SmtpException: 452: ").Kind, record.KindError)
	server.last(t, 0)
	failure := r.with("smtp", server.login(settings{"Connection": "smtp://me:hunter2@" + server.address})).fails("x", "535: ", "the login")
	equal(t, failure.Kind, record.KindBadResult)
	contains(t, failure.Body, "wrong: *** in ***")
}

func TestOnlyTheServersOwnFailuresOpenTheBreaker(t *testing.T) {
	server := newMailServer(t, startTLS)
	r := newRig(t).with("smtp", server.login(settings{"To": "{{ payload }}@example.com", "BreakerFailures": 2}))
	for _, payload := range []string{"gone", "gone", "full", "full", "busy", "busy"} {
		r.fails(payload, "refused")
	}
	r.with("email", server.login(settings{"BreakerFailures": 2})).fails("{}", "CircuitOpenException", "smtp://"+server.address)
	server.last(t, 0)
}

func TestASilentServerTimesOut(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	config := settings{"Connection": "smtp://" + silent.Addr().String(), "To": "a@example.com", "TimeoutSeconds": 0.05}
	newRig(t).with("smtp", config).fails("x", "TimeoutException")
}

func TestEachAttemptHasTheSameMessageID(t *testing.T) {
	server, r := newMailServer(t, startTLS), newRig(t)
	flow := strings.NewReplacer(`"to":"m.Input"}`, `"to":"r.Input"},{"from":"r.Output","to":"m.Input"}`,
		`"nodes":[`, `"nodes":[{"id":"r","type":"retry","config":{"MaxRetries":1,"DeltaMilliseconds":500}},`)
	must(t, r.Deploy(flow.Replace(flowOf("smtp", server.login(nil)))))
	r.send("busy")
	r.Settle()
	r.send("fine")
	server.last(t, 1)
	id := func(i int) string { return server.offered[i].header.Get("Message-Id") }
	equal(t, len(server.offered), 3)
	equal(t, id(0), id(1))
	equal(t, id(0) == id(2), false)
}

func TestRecordTextAddsNoHeaderAndNoRecipient(t *testing.T) {
	server := newMailServer(t, startTLS)
	r := newRig(t).with("smtp", server.login(settings{
		"From": "{{ payload.text }} <shop@example.com>", "To": "{{ payload.text }} <{{ payload.to }}>", "Subject": "{{ payload.text }}",
		"Body": "<p>{{ payload.text }}</p>", "Html": true, "Attach": "{{ payload.name }}",
	}))
	text := "x <other@example.com>, y\r\nBcc: other@example.com\r\n.\r\nRCPT TO:<other@example.com>" + strings.Repeat("z", 5000)
	payload := fmt.Sprintf(`{"to":"a@example.com","name":"../ü\"\r\nBcc: x.json","text":%q}`, text)
	r.send(payload)
	got := server.last(t, 1)
	equal(t, got.from+" "+strings.Join(got.to, " ")+got.header.Get("Bcc"), "shop@example.com a@example.com")
	to, err := got.header.AddressList("To")
	must(t, err)
	equal(t, len(to), 1)
	contains(t, got.parts["text/html"], "<p>x &lt;other@example.com&gt;")
	equal(t, got.parts[".._ü_ Bcc_ x.json"], payload)
	for _, to := range []string{`"a@example.com, b@example.com"`, `"a@example.com>, <b@example.com"`, `["a@example.com"]`, `""`} {
		r.fails(`{"text":"","to":`+to+`}`, "To: ", "not one mail address")
	}
}

func TestAValueIsNeverMoreThanOneAddress(t *testing.T) {
	scope := expression.NewPool(nil).Get()
	pieces := rapid.SampledFrom([]string{"a", "b@x.test", "<", ">", ",", ";", `"`, `\`, "(", ")", ":", " ", "\r\n", "@", "\ue0000\ue001"})
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.SampledFrom([]string{"{{ payload }} <ops@own.test>", `"{{ payload }}" <ops@own.test>`, "{{ payload }}@own.test", "{{ payload }}"}).Draw(t, "to")
		text, _ := expression.ParseText(source)
		payload, _ := json.Marshal(strings.Join(rapid.SliceOf(pieces).Draw(t, "value"), ""))
		scope.Bind(record.Record{Payload: payload, JSON: true})
		found, err := addresses(text, scope)
		if err != nil && strings.Contains(source, "ops@") {
			t.Fatalf("a name was refused: %v", err)
		}
		if err == nil && (len(found) != 1 || strings.Contains(source, "own") && !strings.HasSuffix(found[0].Address, "@own.test")) {
			t.Fatalf("the mail would go to %v", found)
		}
	})
}

func TestBytesGoOnlyAsAnAttachment(t *testing.T) {
	server := newMailServer(t, startTLS)
	r := newRig(t).with("smtp", server.login(nil))
	r.fails("\xff\x00\n", "set Attach")
	r.with("smtp", server.login(settings{"Attach": true})).send("\xff\x00\n")
	equal(t, server.last(t, 1).parts["payload.txt"], "\xff\x00\n")
}

func TestAConnectionIsTestedWithoutAMail(t *testing.T) {
	server := newMailServer(t, startTLS)
	test := func(password string) string {
		address, _ := expression.ParseText("smtp://me:" + password + "@" + server.address)
		s, err := newSender(Route{Connection: address, CaCertificate: server.authority, TimeoutSeconds: 30}, &breaker.Set{})
		must(t, err)
		return fmt.Sprint(s.TestConnection(t.Context(), expression.NewPool(nil).Get()))
	}
	contains(t, test(testPassword), "Signed in to smtp://"+server.address)
	contains(t, test("hunter2"), "refused the login", "wrong: ***")
	server.last(t, 0)
}
