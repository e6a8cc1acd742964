package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pinflow/runtime/store"
)

const stopsAtOnce = `"stopAfterFailures":1`

func TestStoppedEndpointsTakeNoRoomFromTheOthers(t *testing.T) {
	withHooks(t, `"EventType":"a","MaxSize":4`, func(_ *testing.T, r *hookRig) {
		r.endpoint("dead", http.StatusGone, stopsAtOnce)
		r.endpoint("well", http.StatusOK)
		for range 10 {
			r.send("1")
		}
		r.got("well", 10)
		r.answer("dead", http.StatusOK)
		r.enable("dead")
		r.got("dead", 11)

		r.answer("well", hang)
		for range 4 {
			r.send("1")
		}
		if _, err := r.Call("in", "1"); err == nil {
			r.t.Error("an endpoint that runs went past MaxSize")
		}
	})
}

func TestStoppedEndpointsKeepToTheirShareOfTheDisk(t *testing.T) {
	withHooks(t, `"EventType":"a"`, func(t *testing.T, r *hookRig) {
		r.Options.MaxDiskBytes = 3 << 20
		r.Restart()
		r.Runtime.Webhooks.Alerts = r
		r.endpoint("well", http.StatusOK)
		event := strings.Repeat("x", 300<<10)
		for round, id := range []string{"deleted", "enabled", "last"} {
			r.endpoint(id, http.StatusGone, stopsAtOnce)
			r.send("1")
			for range 15 {
				r.send(event)
			}
			r.got("well", 16*(round+1))
			if s := r.status(id); s.Held != 3 || s.Skipped != 12 {
				t.Fatalf("%s: %d held and %d skipped", id, s.Held, s.Skipped)
			}
			if r.answer(id, http.StatusOK); id == "deleted" {
				_, err := r.Runtime.Webhooks.Remove(t.Context(), id, store.AnyVersion, store.Purge)
				r.must(err)
			} else {
				r.enable(id)
			}
		}
	})
}

func TestManyEndpointsShareTheWorkersAndEachKeepsOne(t *testing.T) {
	withHooks(t, `"EventType":"a","History":"Failures"`, func(_ *testing.T, r *hookRig) {
		const endpoints = 256
		for i := range endpoints {
			r.endpoint(fmt.Sprint("e", i), hang, `"timeoutSeconds":300`)
		}
		r.send("1")
		r.endpoint("well", http.StatusOK)
		for range 12 {
			r.send("1")
		}
		r.pass(time.Second)
		r.got("well", 12)
		for i := range endpoints {
			r.got(fmt.Sprint("e", i), 2048/endpoints)
		}
	})
}
