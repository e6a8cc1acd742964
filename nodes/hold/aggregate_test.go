package hold_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/store"
	"pinflow/runtime/trial"
)

type gathering struct {
	*nodetest.Flow
	t *testing.T
}

const plainWires = "in>all tick>all.Flush all>out"

// gather runs a test on the nodes in, tick, all (with the config), out and any more.
func gather(t *testing.T, config, more, wires string, test func(g gathering)) {
	synctest.Test(t, func(t *testing.T) {
		doc := nodetest.Doc("in:source tick:source all:aggregate{"+config+"} out:sink "+more, wires)
		test(gathering{nodetest.Start(t, doc, hold.Aggregate(), logic.Split()), t})
	})
}

func (g gathering) send(source string, payloads ...string) {
	g.t.Helper()
	for _, payload := range payloads {
		if _, err := g.Call(source, payload); err != nil {
			g.t.Fatal(err)
		}
	}
}

func (g gathering) lists() (lists []string) {
	time.Sleep(100 * time.Millisecond)
	for _, r := range g.Got("out") {
		lists = append(lists, string(r.Payload))
	}
	return lists
}

func (g gathering) sent(want ...string) {
	g.t.Helper()
	if got := g.lists(); !slices.Equal(got, want) {
		g.t.Fatalf("sent %q, want %q", got, want)
	}
}

func (g gathering) counted(want engine.Counts) {
	g.t.Helper()
	if got := g.Counts("all"); got != want {
		g.t.Fatalf("counted %+v, want %+v", got, want)
	}
}

func (g gathering) cells() int {
	found, _ := g.Runtime.Store.Documents(g.t.Context(), store.Kind(engine.ListsCell(0).Kind), "", store.Paging{})
	return len(found.Items)
}

func TestAListLeavesByCountTimeOrFlush(t *testing.T) {
	gather(t, `"Count":3,"Seconds":60`, "", plainWires, func(g gathering) {
		g.send("in", ` {"id":9007199254740993,"price":1.10}`+"\n", `say "hi"`, "3", "4")
		first := `[{"id":9007199254740993,"price":1.10},"say \"hi\"",3]`
		time.Sleep(59 * time.Second)
		g.send("in", "5")
		g.sent(first)
		g.Restart()
		time.Sleep(time.Second)
		g.sent(first, "[4,5]")
		g.send("in", "6")
		g.send("tick", "{}", "{}")
		g.send("in", "7")
		g.sent(first, "[4,5]", "[6]")
		g.counted(engine.Counts{Entered: 7, Succeeded: 6, Waiting: 1})
	})
}

func TestEachGroupHasItsOwnList(t *testing.T) {
	gather(t, `"Count":2,"GroupBy":"payload.k"`, "", plainWires, func(g gathering) {
		g.send("in", `{"k":7}`, `{"k":"<b>"}`, `{}`, `{"k":"7"}`)
		g.sent(`[{"k":7},{"k":"7"}]`)
		if done, err := g.Runtime.Flows.RunNow(g.t.Context(), g.ID, "all", record.ID{}); err != nil || done.Retries != 2 {
			g.t.Fatal(done, err)
		}
		g.sent(`[{"k":7},{"k":"7"}]`, `[{"k":"<b>"}]`, `[{}]`)
		if meta := string(g.Got("out")[1].Meta); meta != `{"count":1,"group":"<b>"}` || g.cells() != 1 {
			g.t.Fatal(meta, g.cells())
		}
	})
}

func TestAFlushTakesTheRecordsOfItsOwnHopAndAnyNumberOfGroups(t *testing.T) {
	for _, groups := range []int{3, 2500} {
		gather(t, `"GroupBy":"payload"`, `each:split{"Items":"1..payload"}`, "in>each each>all in>all.Flush all>out", func(g gathering) {
			g.send("in", strconv.Itoa(groups))
			g.Settle()
			if got := len(g.lists()); got != groups || g.Counts("all").Waiting != 0 {
				g.t.Fatalf("%d lists of %d", got, groups)
			}
		})
	}
}

func TestAListIsBoundedAndTheRestFollows(t *testing.T) {
	gather(t, `"MaxBytes":7,"MaxSize":5`, "", plainWires, func(g gathering) {
		for _, unfit := range []string{"123456", "\xff"} {
			if _, err := g.Call("in", unfit); err == nil {
				g.t.Fatalf("%q was taken", unfit)
			}
		}
		g.send("in", "1", "2", "3", "4", "55")
		if _, err := g.Call("in", "6"); !errors.As(err, new(*engine.Refusal)) {
			g.t.Fatalf("a full node answered %v", err)
		}
		g.sent()
		g.send("tick", "{}")
		g.sent("[1,2,3]", "[4,55]")
	})
	gather(t, "", `each:split{"Items":"1..10001"}`, "in>each each>all tick>all.Flush all>out", func(g gathering) {
		g.send("in", "{}")
		g.send("tick", "{}")
		if lists := g.lists(); len(lists) != 2 || !strings.HasSuffix(lists[0], ",10000]") || lists[1] != "[10001]" {
			g.t.Fatalf("%.30q", lists)
		}
	})
}

func TestAFailedListIsOneDeadLetter(t *testing.T) {
	gather(t, `"Count":3`, "", plainWires, func(g gathering) {
		g.Fail("out", func(record.Record) error { return errors.New("no") })
		g.send("in", "1", "2", "3")
		g.sent("[1,2,3]")
		g.counted(engine.Counts{Entered: 3, Failed: 1, GaveUp: 3})
		letters := g.DeadLetters()
		if r, _ := g.Runtime.Store.Record(g.t.Context(), letters[0].ID); len(letters) != 1 || string(r.Payload) != "[1,2,3]" {
			g.t.Fatalf("%d dead letters, the first with %s", len(letters), r.Payload)
		}
	})
}

func TestAnInterruptedListComesAgainUnchanged(t *testing.T) {
	gather(t, `"Seconds":1`, "", plainWires, func(g gathering) {
		var deliveries []record.ID
		g.Script("out", func(h *engine.Hop, _ record.Record) error {
			if deliveries = append(deliveries, h.Delivery()); len(deliveries) == 1 {
				<-h.Context().Done()
			}
			return h.Context().Err()
		})
		g.send("in", "1", "2")
		time.Sleep(2 * time.Second)
		g.send("in", "3")
		g.Restart()
		g.Settle()
		g.sent("[1,2]", "[1,2]", "[3]")
		if got := g.Got("out"); got[0].ID != got[1].ID || deliveries[0] != deliveries[1] || deliveries[1] == deliveries[2] {
			g.t.Fatal(got[0].ID, got[1].ID, deliveries)
		}
	})
}

func TestMembersLeaveTheirRun(t *testing.T) {
	gather(t, "", "", plainWires, func(g gathering) {
		run := record.ID{1}
		if _, err := g.CallRecord("in", record.Record{Payload: []byte("x"), Trace: record.Trace{Run: run}}); err != nil {
			g.t.Fatal(err)
		}
		g.counted(engine.Counts{Entered: 1, Waiting: 1})
		if waiting, err := g.Runtime.Store.WaitingInRun(g.t.Context(), run); waiting != 0 || err != nil {
			g.t.Fatal(waiting, err)
		}
	})
}

func TestAPurgeAndARemovalLeaveNoTrace(t *testing.T) {
	gather(t, `"Count":3,"Seconds":5`, "", plainWires, func(g gathering) {
		g.send("in", "1", "2")
		if _, err := g.Runtime.Flows.Purge(g.t.Context(), g.ID, "all"); err != nil {
			g.t.Fatal(err)
		}
		g.send("in", "3", "4")
		g.sent()
		g.Settle()
		g.sent("[3,4]")
		g.send("in", "5")
		g.counted(engine.Counts{Entered: 5, Succeeded: 2, Purged: 2, Waiting: 1})
		if err := g.DeployWith(nodetest.Doc("in:source", ""), store.ToDeadLetter); err != nil || g.cells() != 0 || len(g.DeadLetters()) != 1 {
			g.t.Fatal(err, g.cells(), g.DeadLetters())
		}
	})
}

func TestFinishingSendsWhatIsLeftFromFrontToBack(t *testing.T) {
	gather(t, `"Count":2`, `q:queue last:aggregate{"Seconds":3600}`, "in>all all>q q>last last>out", func(g gathering) {
		g.send("in", "1", "2", "3")
		began := time.Now()
		if err := g.Runtime.Flows.Finish(g.t.Context()); err != nil || time.Since(began) > time.Minute {
			g.t.Fatal(err, time.Since(began))
		}
		g.sent("[[1,2],[3]]")
	})
}

func TestATrialShowsTheLists(t *testing.T) {
	for wires, want := range map[string][]string{"": {"[1,2]", "[3]"}, "each>all.Flush": {"[1]", "[2]", "[3]"}} {
		gather(t, "", "", "", func(g gathering) {
			doc := nodetest.Doc(`in:source each:split{"Items":"1..3"} all:aggregate{"Count":2} out:sink`, "in>each each>all all>out "+wires)
			flow, _ := g.Runtime.Catalogue.Read("", []byte(doc))
			result, err := trial.Run(g.t.Context(), g.Runtime.Catalogue, trial.Trial{Flow: flow, Node: "in", Payload: []byte("{}")})
			var got []string
			for _, step := range result.Steps {
				if step.Kind == trial.Called {
					got = append(got, step.Record.Payload)
				}
			}
			if err != nil || !slices.Equal(got, want) {
				g.t.Fatal(got, err)
			}
		})
	}
}

func TestEveryRecordLeavesOnceWithItsGroupWhateverHappens(t *testing.T) {
	for seed := range uint64(5) {
		gather(t, `"Count":4,"Seconds":2,"MaxBytes":14,"GroupBy":"payload % 3"`, "", plainWires, func(g gathering) {
			random, sent := rand.New(rand.NewPCG(seed, 0)), 0
			for range 150 {
				switch random.IntN(20) {
				case 0:
					g.Restart()
				case 1:
					g.send("tick", "{}")
				case 2:
					_ = g.Runtime.Flows.SetNodePaused(g.t.Context(), g.ID, "all", random.IntN(2) == 0)
				case 3, 4:
					time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
				default:
					g.send("in", fmt.Sprint(sent))
					sent++
				}
			}
			_ = g.Runtime.Flows.SetNodePaused(g.t.Context(), g.ID, "all", false)
			g.Settle()
			seen := map[int]int{}
			for _, list := range g.lists() {
				var items []int
				_ = json.Unmarshal([]byte(list), &items)
				for _, n := range items {
					if seen[n]++; seen[n] > 1 || n%3 != items[0]%3 || len(items) > 4 || len(list) > 14 || !slices.IsSorted(items) {
						g.t.Fatalf("seed %d: %s", seed, list)
					}
				}
			}
			g.counted(engine.Counts{Entered: int64(sent), Succeeded: int64(len(seen))})
		})
	}
}
