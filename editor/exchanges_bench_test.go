package editor_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

const (
	plantedExchanges = 1_000_000
	plantedFlows     = 8
	// outage is the dead letters of flow0 in one stretch of time. Other flows have theirs all along.
	outage       = 50_000
	plantedEvery = 500 * time.Millisecond
)

// plantedChain gives the attempts of one record, from the exchange at a position on.
func plantedChain(random *rand.Rand, position int, since time.Time) []engine.Attempt {
	flow, node := 1+random.IntN(plantedFlows-1), fmt.Sprint("retry", random.IntN(3))
	failure := record.Failed(record.TypeHTTPRequest, "%d: Failed: request %d was not served", 500+random.IntN(5), position)
	fates := []engine.Fate{engine.Finished}
	switch luck := random.IntN(100); {
	case position >= plantedExchanges/2 && position < plantedExchanges/2+outage:
		flow, node, fates = 0, "retry0", []engine.Fate{engine.Dead}
	case position < plantedExchanges/2 && position > plantedExchanges/2-3 || position > plantedExchanges-3:
	case luck < 2:
		failure.Kind, failure.Message = record.KindBadResult, fmt.Sprintf("%d: Refused: no customer %d", 400+random.IntN(20), position)
		fates = []engine.Fate{engine.Dead}
	case luck < 30:
		fates = []engine.Fate{engine.Waiting, engine.Waiting, engine.Finished}
	}
	failure.Node = "send"
	payload := fmt.Appendf(nil, `{"id":%d,"customer":"customer-%d","note":%q}`, position, position, strings.Repeat("x", 150))
	attempts := make([]engine.Attempt, len(fates))
	for i, fate := range fates {
		a, at := &attempts[i], since.Add(time.Duration(position+i)*plantedEvery)
		a.Exchange = engine.Exchange{Number: i + 1, Flow: fmt.Sprint("flow", flow), Revision: 1, Node: node, Pin: engine.OutputPin, FinishedOn: at}
		a.Start(at)
		a.Chain, a.RecordID, a.Fate = attempts[0].ID, attempts[0].ID, fate
		if a.Record = (record.Record{ID: a.RecordID, Payload: payload, JSON: true}); fate != engine.Finished {
			a.Error = failure
		}
	}
	return attempts
}

func (s *site) plant(since time.Time) {
	random := rand.New(rand.NewPCG(1, 1))
	for planted := 0; planted < plantedExchanges; {
		unit := &engine.Unit{}
		for len(unit.Attempts) < 2000 && planted < plantedExchanges {
			attempts := plantedChain(random, planted, since)
			unit.Attempts, planted = append(unit.Attempts, attempts...), planted+len(attempts)
		}
		if _, err := s.store.Commit(s.t.Context(), []*engine.Unit{unit}); err != nil {
			s.t.Fatal(err)
		}
	}
}

// BenchmarkAMillionExchanges times an operator's calls through the HTTP API.
func BenchmarkAMillionExchanges(b *testing.B) {
	s := start(b)
	s.deploy("flow0", chain("flow0", in, `{"id":"retry0","type":"retry"}`, throw))
	since := time.Now().Add(-plantedExchanges * plantedEvery).UTC()
	s.plant(since)
	s.call("GET /api/xchanges", "").is(200, "total", fmt.Sprint(plantedExchanges))
	after := func(percent time.Duration) string {
		return since.Add(plantedExchanges / 100 * percent * plantedEvery).Format(time.RFC3339)
	}
	timed := func(name string, call func(*site)) {
		b.Run(name, func(b *testing.B) {
			for s := (&site{t: b, url: s.url}); b.Loop(); {
				call(s)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
	firstPage := func(name string, filters ...string) {
		timed("FirstPage/"+name, func(s *site) {
			s.call("GET /api/xchanges?"+url.Values{"filter": filters}.Encode(), "").is(200, "items.#", "100", "complete", "true")
		})
	}
	firstPage("All")
	firstPage("Flow", "Flow:1:flow3")
	firstPage("Node", "Node:1:retry1")
	firstPage("Status", "Status:1:BadResult")
	firstPage("LastTenth", "StartedOn:6:"+after(90))
	firstPage("Half", "StartedOn:21:"+after(25)+"|"+after(75))
	firstPage("NearlyAll", "StartedOn:6:"+after(1))
	firstPage("Combined", "Flow:1:flow3", "Node:1:retry1", "Status:1:Error", "StartedOn:7:"+after(50))
	timed("Causes", func(s *site) { s.call("GET /api/deadletters/causes", "").is(200, "items.0.flow", "flow0") })
	timed("TextSearch", func(s *site) {
		s.call("GET /api/xchanges?q=no-such-text", "").is(200, "complete", "false", "searched", "50000")
	})
	timed("Export", func(s *site) {
		if lines := strings.Count(s.call("GET /api/deadletters/export?flow=flow0", "").body, "\n"); lines != outage {
			s.t.Fatalf("%d lines", lines)
		}
	})
	timed("CreateAndCancelReplay", func(s *site) {
		replay := s.call("POST /api/replays", `{"filter":["Flow:1:flow0","DeadLetter:1:true"],"ratePerSecond":0.001}`)
		// The first retry of the replay before may have no result yet.
		if total := replay.is(201).get("total"); total != fmt.Sprint(outage) && total != fmt.Sprint(outage-1) {
			s.t.Fatalf("%s targets", total)
		}
		s.call("DELETE /api/replays/"+replay.get("id"), "").is(200)
	})
}
