package flows_test

import (
	"strings"
	"testing"
)

func TestRulesOnWholeFlows(t *testing.T) {
	const never, noRetry = "warning: can never fire", "s: warning: no Retry"
	for _, c := range []struct{ name, nodes, wires, want string }{
		{"cycle through a Queue", "q:queue a:http-client", "q>a a>q", ""},
		{"wire to itself", "a:http-client", "a>a", "a.Output: this wire closes a cycle with no Queue in it: a → a"},
		{"cycle beside a Queue", "q:queue a:http-client b:http-client", "q>a a>b b>q b>a", "b.Output: this wire closes a cycle"},
		{"diamond", "a:http-client b:http-client c:http-client", "a>b a>c b>c", ""},

		{"results for Done", "s:split a:http-client b:http-client e:return", "s>a a>e s.Done>b", ""},
		{"results for nobody", "s:split e:return", "s>e", "e: warning: nothing waits"},
		{"results from a Retry", "s:split r:retry b:http-client e:return", "s>r r>e s.Done>b", "e: warning: nothing waits"},

		{"error behind no failure pin", "l:log", "", "l.Message: warning: reads `error`"},
		{"error far behind a failure pin", "t:try-catch a:http-client b:http-client l:log", "t>a t.Catch>b b>l", ""},

		{"handler of an unwired Output", "r:retry l:log", "r.MaxRetries>l", "r.MaxRetries: " + never},
		{"handler in front of a Queue", "r:retry q:queue a:http-client l:log", "r>q q>a r.MaxRetries>l", "r.MaxRetries: " + never},
		{"handler in front of a Retry", "t:try-catch r:retry a:http-client l:log", "t>r r>a t.Catch>l r.MaxRetries>l", "t.Catch: " + never},
		{"handler of a Catch that can fail", "r:retry t:try-catch a:http-client l:log", "r>t t>a t.Catch>a r.MaxRetries>l", ""},
		{"handler with one branch that can fail", "r:retry q:queue a:http-client l:log", "r>q r>a r.MaxRetries>l", ""},

		{"reply in the caller's hop", "i:http-in r:retry p:http-reply", "i>r r>p", ""},
		{"reply behind a Queue", "i:http-in q:queue p:http-reply", "i>q q>p", "p: " + never},
		{"reply behind MaxRetries", "i:http-in r:retry a:http-client p:http-reply", "i>r r>a r.MaxRetries>p", "p: " + never},

		{"Split straight to a delivery", "s:split a:http-client", "s>a", noRetry},
		{"Split with a Queue alone", "s:split q:queue a:http-client", "s>q q>a", noRetry},
		{"Split with the Retry in front", "r:retry s:split a:http-client", "r>s s>a", noRetry},
		{"Split with a way around the Retry", "s:split r:retry a:http-client", "s>r r>a s>a", noRetry},
		{"Split with Queue then Retry", "s:split q:queue r:retry a:http-client", "s>q q>r r>a", ""},
		{"Split that delivers nothing", "s:split q:queue", "s>q", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, problems := read(sketch(c.nodes, c.wires))
			if c.want == "" && len(problems) > 0 || c.want != "" && (len(problems) != 1 || !strings.Contains(problems.Error(), ": "+c.want)) {
				t.Errorf("got %q, want %q", problems, c.want)
			}
		})
	}
}
