package live

import (
	"context"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

const (
	messageGap   = 100 * time.Millisecond
	writeTimeout = 10 * time.Second
	closeTimeout = 250 * time.Millisecond
	pingPeriod   = 20 * time.Second
	pongTimeout  = 2*pingPeriod + writeTimeout
	// heartbeatPeriod lets a page, which cannot see pings, tell a quiet flow from a dead connection.
	heartbeatPeriod = time.Second
	// maxIncoming bounds a browser's messages, which are read and dropped.
	maxIncoming = 1 << 10
)

// Serve turns a request into a WebSocket and sends a flow's status until either side ends it.
// refuse answers a request that cannot become one.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, flow string, refuse func(w http.ResponseWriter, status int, detail string)) {
	s := h.join(flow)
	if s == nil {
		refuse(w, http.StatusServiceUnavailable, "the server is stopping")
		return
	}
	defer h.leave(flow, s)
	upgrader := websocket.Upgrader{
		HandshakeTimeout: writeTimeout,
		CheckOrigin:      func(*http.Request) bool { return true }, // package editor has, and knows of proxies
		Error:            func(w http.ResponseWriter, _ *http.Request, status int, why error) { refuse(w, status, why.Error()) },
	}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	ctx, end := context.WithCancel(h.ctx)
	defer end()
	h.active.Go(func() {
		listen(conn)
		end()
	})
	h.active.Go(func() { keepAlive(ctx, conn) })
	send(ctx, conn, s, r.URL.Query().Get("heartbeat") == "true")
}

// listen returns once the browser has gone, fallen silent or sent too much.
func listen(conn *websocket.Conn) {
	extend := func(string) error { return conn.SetReadDeadline(time.Now().Add(pongTimeout)) }
	conn.SetReadLimit(maxIncoming)
	conn.SetPongHandler(extend)
	for err := extend(""); err == nil; {
		_, _, err = conn.ReadMessage()
	}
}

// keepAlive pings until ctx ends, and then closes the connection, which also frees a write that is stuck.
func keepAlive(ctx context.Context, conn *websocket.Conn) {
	defer conn.Close()
	ticker := time.NewTicker(pingPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			sayGoodbye(conn, websocket.CloseGoingAway, "")
			return
		case <-ticker.C:
			if conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeTimeout)) != nil {
				return
			}
		}
	}
}

// send passes on the latest sample whenever the browser is ready for one, so a slow browser skips samples.
func send(ctx context.Context, conn *websocket.Conn, s *sampler, heartbeats bool) {
	var quiet <-chan time.Time
	for seen := 0; ; {
		latest := s.latest.Load()
		if latest.err != nil {
			sayGoodbye(conn, websocket.CloseInternalServerErr, "cannot read the status")
			return
		}
		if latest.number > 0 {
			_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // only notes the time
			if conn.WriteMessage(websocket.TextMessage, latest.messageAfter(seen)) != nil {
				return
			}
			seen = latest.number
			if heartbeats {
				quiet = time.After(heartbeatPeriod)
			}
			time.Sleep(messageGap)
		}
		select {
		case <-ctx.Done():
			return
		case <-latest.outdated:
		case <-quiet:
		}
	}
}

func sayGoodbye(conn *websocket.Conn, code int, reason string) {
	// The connection is closed whether or not this arrives.
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(closeTimeout))
}
