package demo_test

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/nodes"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/demo"
	"pinflow/runtime/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start reports whether the demo is there, and gives its partner's address.
func start(t *testing.T, f *nodetest.Flow, address net.TCPAddr) (bool, string) {
	t.Helper()
	stop, err := demo.Start(t.Context(), f.Runtime, demo.Options{Install: true, Address: &address})
	must(t, err)
	must(t, stop())
	state, err := demo.Look(t.Context(), f.Runtime)
	must(t, err)
	url, _ := f.Runtime.Values.Global("demo", "partnerUrl")
	return state.Exists, string(url)
}

// held gives a runtime whose sources and workers wait, so that nothing is dialled.
func held(t *testing.T, options nodes.Options) *nodetest.Flow {
	f := nodetest.New(t, nodes.All(options)...)
	f.Options.Hold = true
	f.Restart()
	return f
}

func TestTheDemoFollowsTheServerAndStaysDeleted(t *testing.T) {
	f := held(t, nodes.Options{PublicURL: "https://flows.example.com"})
	if exists, url := start(t, f, net.TCPAddr{IP: net.IPv6zero, Port: 1}); !exists || url != `"http://127.0.0.1:1/in/demo/partner"` {
		t.Fatal(exists, url)
	}
	f.Restart()
	if _, url := start(t, f, net.TCPAddr{IP: net.IPv6loopback, Port: 2}); url != `"http://[::1]:2/in/demo/partner"` {
		t.Fatal(url)
	}
	must(t, f.Runtime.DeleteFlow(t.Context(), "demo", store.AnyVersion, store.Purge))
	if exists, _ := start(t, f, net.TCPAddr{}); exists {
		t.Fatal("the demo came back")
	}
}

func TestAStoreInUseGetsNoDemo(t *testing.T) {
	f := held(t, nodes.Options{})
	must(t, f.Deploy(`{"format":1,"id":"demo","name":"Mine","nodes":[{"id":"queue","type":"queue"}]}`))
	if exists, url := start(t, f, net.TCPAddr{}); exists || url != "" {
		t.Fatal(exists, url)
	}
}

func TestOnlyOldMadeUpOrdersAreClearedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := held(t, nodes.Options{})
		stop, err := demo.Start(t.Context(), f.Runtime, demo.Options{Install: true, Address: &net.TCPAddr{}})
		must(t, err)
		defer func() { must(t, stop()) }()
		// The same flow with an order a minute, and a partner that fails without a network.
		must(t, f.Deploy(`{"format":1,"id":"demo","name":"Demo","nodes":[
			{"id":"shop","type":"inject","config":{"Payload":{"demo":true},"EverySeconds":60}}, {"id":"in","type":"source"},
			{"id":"retry","type":"retry","config":{"MaxRetries":1}}, {"id":"send","type":"throw","config":{"Message":"down"}}],
			"wires":[{"from":"shop.Output","to":"retry.Input"},{"from":"in.Output","to":"retry.Input"},{"from":"retry.Output","to":"send.Input"}]}`))
		f.Runtime.Flows.Begin()
		_, err = f.Call("in", `{"demo":true}`)
		must(t, err)
		_, err = f.Runtime.Flows.Inject(t.Context(), "demo", "shop", []byte(`{"mine":true}`))
		must(t, err)

		time.Sleep(45*time.Minute + 30*time.Second)
		dead := f.DeadLetters()
		if exchanges := len(f.Exchanges(store.Query{})); len(dead) != 2+16 || exchanges != 2*len(dead) {
			t.Fatalf("%d dead letters and %d exchanges are left", len(dead), exchanges)
		}
		if time.Since(dead[1].StartedOn) < 45*time.Minute {
			t.Fatal("the user's own records are gone")
		}
	})
}
