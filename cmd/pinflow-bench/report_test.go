package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMedianIsTheMiddleValue(t *testing.T) {
	for want, values := range map[float64][]float64{0: nil, 7: {7}, 2: {900, 1, 2}, 3: {4, 100, 1, 2}} {
		if got := median(values); got != want {
			t.Errorf("median(%v) = %v, want %v", values, got, want)
		}
	}
}

func TestEachRoundStartsWithTheNextContender(t *testing.T) {
	if got := interleave([]int{1, 2, 3}, 3); !slices.Equal(got, []int{1, 2, 3, 2, 3, 1, 3, 1, 2}) {
		t.Fatalf("got turns %v", got)
	}
}

func TestPolicyIsReportedAsAShareOfThePlainRelay(t *testing.T) {
	var r report
	r.add("relay, 480 B", pinflowName, rate(1000, 1000, time.Second))
	r.add("relay, 480 B", policyName, rate(699, 699, time.Second))
	if got := r.markdown([]string{pinflowName, policyName}); !strings.HasSuffix(got, "\nPinflow with Policy reaches 69% of the plain relay, 480 B.\n") {
		t.Fatalf("got\n%s", got)
	}
}

func TestTableGivesMediansAndRatios(t *testing.T) {
	var r report
	for _, done := range []int{90_000, 30_000, 60_000} {
		r.add("reply", pinflowName, rate(done, done, time.Second))
	}
	r.add("reply", benthosName, rate(40_000, 40_000, 2*time.Second))
	r.add("reply", nodeRedName, rate(40_000, 50_000, time.Second))
	r.add("relay", pinflowName, rate(10, 10, 4*time.Second))
	r.add("outage", pinflowName, figure{measure: "orders lost"})
	r.add("outage", benthosName, figure{measure: "orders lost", value: 1000})
	const want = `| Workload | Measure | Pinflow | Benthos | Node-RED | × Benthos | × fastest peer |
| --- | --- | ---: | ---: | ---: | ---: | ---: |
| reply | orders/s | 60,000 (30,000 to 90,000) | 20,000 | 40,000 † | 3.00 | 1.50 |
| relay | orders/s | 2.5 | – | – | – | – |
| outage | orders lost | 0 | 1,000 | – | – | – |

† Reached the time limit, and is rated on what it did until then.
`
	if got := r.markdown([]string{pinflowName, benthosName, nodeRedName}); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}
