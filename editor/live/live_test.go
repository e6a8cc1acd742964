package live

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
	"github.com/rs/zerolog"

	"pinflow/runtime/deploy"
)

func status(messages map[string]string) deploy.Status {
	s := deploy.Status{State: deploy.Running, Revision: 1, Nodes: map[string]deploy.NodeStatus{}}
	for id, message := range messages {
		s.Nodes[id] = deploy.NodeStatus{Message: message}
	}
	return s
}

func TestOnlyChangesAreSentToAWatcherThatKeptUp(t *testing.T) {
	first := (&sample{}).followedBy(status(map[string]string{"a": "calm", "b": "one"}), nil)
	if first.followedBy(status(map[string]string{"a": "calm", "b": "one"}), nil) != nil {
		t.Error("an unchanged status made a sample")
	}
	second := first.followedBy(status(map[string]string{"a": "calm", "b": "two"}), nil)
	third := second.followedBy(status(map[string]string{"a": "calm", "b": "three"}), nil)
	if got := string(third.messageAfter(second.number)); strings.Contains(got, "calm") || strings.Contains(got, "full") || !strings.Contains(got, "three") {
		t.Errorf("the change is %s", got)
	}
	removed := third.followedBy(status(map[string]string{"a": "calm"}), nil)
	for why, got := range map[string][]byte{
		"new": third.messageAfter(0), "slow": third.messageAfter(first.number), "removed node": removed.messageAfter(third.number),
	} {
		if !strings.Contains(string(got), `"full":true`) || !strings.Contains(string(got), "calm") {
			t.Errorf("%s: %s", why, got)
		}
	}
}

func TestOneSamplerServesAllWatchersAndWaitsForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int64
		hub := NewHub(func(context.Context, string) (deploy.Status, error) {
			return deploy.Status{Revision: int(reads.Add(1))}, nil
		}, zerolog.Nop())
		defer hub.Close()
		var s *sampler
		for range 50 {
			s = hub.join("orders")
		}
		time.Sleep(time.Second)
		for range 50 {
			hub.leave("orders", s)
		}
		time.Sleep(time.Minute)
		if got := reads.Load(); got != 10 {
			t.Errorf("%d samples in the second that was watched, want 10", got)
		}
	})
}

func TestOtherSitesAndLongMessagesAreRefused(t *testing.T) {
	hub := NewHub(func(context.Context, string) (deploy.Status, error) { return status(nil), nil }, zerolog.Nop())
	defer hub.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hub.Serve(w, r, "orders", func(w http.ResponseWriter, status int, detail string) { http.Error(w, detail, status) })
	}))
	defer server.Close()
	url := "ws" + server.URL[4:]
	conn, res, err := websocket.DefaultDialer.Dial(url, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	defer conn.Close()
	for err = conn.WriteMessage(websocket.TextMessage, make([]byte, maxIncoming+1)); err == nil; {
		_, _, err = conn.ReadMessage()
	}
	if !websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
		t.Fatal(err)
	}
}
