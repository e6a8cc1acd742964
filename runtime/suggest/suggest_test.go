package suggest

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/policy"
)

func TestALineHoldsNothingOfTheMessageButAKnownCause(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom(knownCauses), rapid.Just("zebra"))).Draw(t, "words")
		failure := record.Failed(record.TypeIO, "zebra %s", strings.Join(words, " "))
		failure.Status, failure.Body = rapid.SampledFrom([]int{0, 503}).Draw(t, "status"), "zebra"
		if line := lineOf(failure, rapid.SampledFrom([]string{"", "{{ payload }}", "no {{ payload }}"}).Draw(t, "thrown")); strings.Contains(line, "zebra") {
			t.Fatalf("got %q", line)
		}
	})
}

func TestTheRulesMatchTheErrorsThatTheirLinesStandFor(t *testing.T) {
	for _, c := range [][4]string{
		{"Order {{ payload.id }} (of {{ '}}' }}) is gone", "Order 7 (of a\nb) is gone", "Order <value> (of <value>) is gone", "Errors that last"},
		{`Key 12345 "x" at http://a/b token=abc`, `Key 12345 "x" at http://a/b token=abc`, `Key <n> "…" at <url> token=<secret>`, "Errors that last"},
		{"{{retryAfter:30}} stock is busy", "{{retryAfter:30}} stock is busy", "<value> stock is busy", "Errors that pass"},
		{"503: down", "503: down", "503: down", "Errors that pass"},
		{"429: slow down", "429: slow down", "429: slow down", "Rate limits"},
		{"{{ error.message }}", "Timeout for Ann", "… timeout …", "Errors that pass"},
		{"", "Ann is away", "…", "Errors that last"},
	} {
		failure := record.Failed(record.TypeFlow, "%s", c[1])
		line := lineOf(failure, c[0])
		compiled, err := byRules(&summary{Errors: []*errorKind{{Line: line, Count: 1}}}).check("p")
		if err != nil {
			t.Fatal(err)
		}
		if verdict := compiled.Evaluate(failure, 0); line != "FlowException: "+c[2] || verdict.Group == nil || verdict.Group.Name != c[3] {
			t.Errorf("%q: got %q and %+v", c[0], line, verdict)
		}
	}
}

func TestAMailServersCodeIsAnOutageAndNoHTTPStatus(t *testing.T) {
	failure := record.Failed(record.TypeSMTP, "451: the server refused the message: later")
	failure.Status = 451
	compiled, err := byRules(&summary{}).check("p")
	if line := lineOf(failure, ""); err != nil || line != "SmtpException: 451: …" || !compiled.Evaluate(failure, 0).Retry {
		t.Fatalf("got %q, %v", line, err)
	}
}

func TestTheRulesKeepGroupsForBadResponses(t *testing.T) {
	own := policy.Group{ID: "outages", Name: "Mine", AppliesTo: []string{"Error", "BadResult"}, Matchers: []policy.Matcher{regex("busy")}, Budget: backoff(1, 1, 1, 0)}
	compiled, err := byRules(&summary{BadResponses: 1, Current: []*decider{{Groups: []policy.Group{own}}}}).check("p")
	if err != nil || !compiled.Evaluate(policy.Sample(record.KindBadResult, "", "busy"), 0).Retry {
		t.Fatalf("got %+v, %v", compiled.Groups, err)
	}
}

func TestOnlyTheMostFrequentKindsAreListed(t *testing.T) {
	kinds := []*errorKind{{Count: 100, result: record.KindBadResult}}
	for count := 20; count > 0; count-- {
		kinds = append(kinds, &errorKind{Count: count, result: record.KindError})
	}
	if s := summarize(&flows.Flow{}, 30, kinds, nil); len(s.Errors) != 15 || s.Errors[14].Count != 6 || s.BadResponses != 100 || s.Failures != 310 {
		t.Fatalf("got %s", s.message())
	}
}
