package live

import (
	"encoding/json"
	"sync"

	"pinflow/runtime/deploy"
)

// Message is what a watcher gets. Unless it is Full, Nodes has only the nodes that changed, each whole.
type Message struct {
	Full bool `json:"full,omitempty" doc:"The message replaces all earlier ones. Otherwise nodes holds only those that changed."`
	deploy.Status
}

// sample is a status that differs from the one before. Its messages are encoded once, for all watchers.
type sample struct {
	// number counts from 1; 0 stands before the first sample.
	number int
	status deploy.Status
	err    error
	full   func() []byte
	// change leads here from the sample before. It is nil if only a full message can.
	change []byte
	// outdated is closed when there is a newer sample.
	outdated chan struct{}
}

// followedBy gives the next sample, or nil if nothing has changed.
func (s *sample) followedBy(status deploy.Status, err error) *sample {
	next := &sample{number: s.number + 1, status: status, err: err, outdated: make(chan struct{})}
	next.full = sync.OnceValue(func() []byte { return encode(Message{Full: true, Status: status}) })
	if s.number == 0 || s.err != nil || err != nil || !sameShape(s.status, status) {
		return next
	}
	changed := status
	changed.Nodes = map[string]deploy.NodeStatus{}
	for id, node := range status.Nodes {
		if !node.Equal(s.status.Nodes[id]) {
			changed.Nodes[id] = node
		}
	}
	if len(changed.Nodes) == 0 && status.State == s.status.State && status.Error == s.status.Error {
		return nil
	}
	next.change = encode(Message{Status: changed})
	return next
}

func sameShape(old, next deploy.Status) bool {
	for id := range old.Nodes {
		if _, ok := next.Nodes[id]; !ok {
			return false
		}
	}
	return old.Revision == next.Revision && len(old.Nodes) == len(next.Nodes)
}

// messageAfter gives what brings a watcher here from the sample with that number.
func (s *sample) messageAfter(seen int) []byte {
	if seen == s.number {
		return s.heartbeat()
	}
	if s.change != nil && seen == s.number-1 && seen > 0 {
		return s.change
	}
	return s.full()
}

// heartbeat is a change in which nothing has changed.
func (s *sample) heartbeat() []byte {
	unchanged := s.status
	unchanged.Nodes = map[string]deploy.NodeStatus{}
	return encode(Message{Status: unchanged})
}

func encode(m Message) []byte {
	data, _ := json.Marshal(m) // a status is plain values
	return data
}
