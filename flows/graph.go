package flows

import (
	"slices"
	"strings"
)

// vertex is a node as the rules on whole flows see it. about is nil if its type is unknown.
type vertex struct {
	at              place
	line            int
	about           *NodeType
	inputs, outputs pinSet
	out             []edge
	in              []*vertex
	readsError      []errorUse
}

type edge struct {
	pin  Pin
	to   *vertex
	line int
}

// errorUse is a field that reads `error`.
type errorUse struct {
	at   place
	line int
}

func (v *vertex) traits() Traits {
	if v.about == nil {
		return Traits{}
	}
	return v.about.Traits
}

// next gives the nodes behind the wires that follow allows.
func (v *vertex) next(follow func(Pin) bool) []*vertex {
	var next []*vertex
	for _, e := range v.out {
		if follow(e.pin) {
			next = append(next, e.to)
		}
	}
	return next
}

func anyPin(Pin) bool { return true }

// reach gives the nodes that start chooses and all that step leads to from them.
func (r *reader) reach(start func(*vertex) bool, step func(*vertex) []*vertex) map[*vertex]bool {
	reached := map[*vertex]bool{}
	pending := slices.DeleteFunc(slices.Clone(r.vertices), func(v *vertex) bool { return !start(v) })
	for len(pending) > 0 {
		v := pending[0]
		if pending = pending[1:]; !reached[v] {
			reached[v] = true
			pending = append(pending, step(v)...)
		}
	}
	return reached
}

func (r *reader) checkGraph() {
	r.checkCycles()
	// With a node or wire missing from the picture, these would warn of what is not so.
	if r.wiringUnknown || slices.ContainsFunc(r.vertices, func(v *vertex) bool { return v.about == nil }) {
		return
	}
	r.checkErrorScope()
	r.checkFailurePins()
	r.checkReplies()
	r.checkSplits()
	r.checkReturns()
}

func (r *reader) checkCycles() {
	var path []*vertex
	onPath, visited := map[*vertex]int{}, map[*vertex]bool{}
	var visit func(v *vertex)
	visit = func(v *vertex) {
		if visited[v] || v.about == nil || v.traits().Queues {
			return
		}
		visited[v], onPath[v] = true, len(path)
		path = append(path, v)
		for _, e := range v.out {
			if start, closes := onPath[e.to]; closes {
				r.fail(e.line, v.at.key(e.pin.Name), "this wire closes a cycle with no Queue in it: "+describeCycle(path[start:]))
			}
			visit(e.to)
		}
		path = path[:len(path)-1]
		delete(onPath, v)
	}
	for _, v := range r.vertices {
		visit(v)
	}
}

func describeCycle(cycle []*vertex) string {
	const shown = 10
	ids := namesOf(cycle[:min(len(cycle), shown)], func(v *vertex) string { return v.at.node })
	if len(cycle) > shown {
		ids = append(ids, "…")
	}
	return strings.Join(append(ids, ids[0]), " → ")
}

func (r *reader) checkErrorScope() {
	handlers := map[*vertex]bool{}
	for _, v := range r.vertices {
		for _, handler := range v.next(func(pin Pin) bool { return pin.Failure }) {
			handlers[handler] = true
		}
	}
	behindFailure := r.reach(func(v *vertex) bool { return handlers[v] }, func(v *vertex) []*vertex { return v.next(anyPin) })
	for _, v := range r.vertices {
		if !behindFailure[v] {
			for _, use := range v.readsError {
				r.warn(use.line, use.at, "reads `error`, which is never set here: the node is behind no failure pin")
			}
		}
	}
}

// checkFailurePins warns of a wired failure pin to which no error can come.
func (r *reader) checkFailurePins() {
	// A catching node fails only through a failure pin that it calls in the same hop.
	passesErrorsTo := map[*vertex][]*vertex{}
	for _, v := range r.vertices {
		for _, handler := range v.next(func(pin Pin) bool { return pin.Failure && !pin.OwnHop }) {
			passesErrorsTo[handler] = append(passesErrorsTo[handler], v)
		}
	}
	canFail := r.reach(
		func(v *vertex) bool { return !v.traits().Catches && !v.traits().Queues },
		func(v *vertex) []*vertex { return passesErrorsTo[v] })
	for _, v := range r.vertices {
		handler := slices.IndexFunc(v.out, func(e edge) bool { return e.pin.Failure })
		if handler < 0 || !v.traits().Catches {
			continue
		}
		e, branch := v.out[handler], v.next(func(pin Pin) bool { return !pin.Failure })
		switch {
		case len(branch) == 0:
			r.warn(e.line, v.at.key(e.pin.Name), "can never fire: nothing is wired to Output")
		case !slices.ContainsFunc(branch, func(next *vertex) bool { return canFail[next] }):
			r.warn(e.line, v.at.key(e.pin.Name), "can never fire: Output leads only to nodes that queue records or take their errors themselves")
		}
	}
}

func (r *reader) checkReplies() {
	callerWaits := r.reach(func(v *vertex) bool { return v.traits().Answers }, func(v *vertex) []*vertex {
		return v.next(func(pin Pin) bool { return !pin.OwnHop && !v.traits().Queues })
	})
	for _, v := range r.vertices {
		if v.traits().Replies && !callerWaits[v] {
			r.warn(v.line, v.at, "can never fire: no caller is waiting here; wire it behind an HTTP in, before any Queue")
		}
	}
}

// checkSplits warns where one failed item would make its delivered siblings be sent again.
func (r *reader) checkSplits() {
	retries := func(v *vertex) bool { return v.traits().Holder && v.traits().Catches }
	deliversUnguarded := r.reach(
		func(v *vertex) bool { return v.traits().Delivers && !v.traits().Holder },
		func(v *vertex) []*vertex { return slices.DeleteFunc(slices.Clone(v.in), retries) })
	returns := r.reach(func(v *vertex) bool { return v.traits().Returns }, func(v *vertex) []*vertex { return v.in })
	for _, v := range r.vertices {
		children := v.next(isNoJoin)
		// Done would not wait for the result of an item in a Retry.
		gathers := v.joins() && slices.ContainsFunc(children, func(child *vertex) bool { return returns[child] })
		if v.traits().Splits && !gathers && slices.ContainsFunc(children, func(child *vertex) bool { return deliversUnguarded[child] }) {
			r.warn(v.line, v.at, "no Retry stands between this Split and a node that delivers, so a failed item cannot be retried on its own; put a Retry behind the Split")
		}
	}
}

func isNoJoin(pin Pin) bool { return !pin.Joins }

func (v *vertex) joins() bool {
	return slices.ContainsFunc(v.out, func(e edge) bool { return e.pin.Joins })
}

// checkReturns warns of a result that is of no use, or that can come too late.
func (r *reader) checkReturns() {
	children := map[*vertex]bool{}
	for _, v := range r.vertices {
		if v.joins() {
			for _, child := range v.next(isNoJoin) {
				children[child] = true
			}
		}
	}
	awaited := r.reach(func(v *vertex) bool { return children[v] }, func(v *vertex) []*vertex {
		return v.next(func(Pin) bool { return !v.traits().Holder })
	})
	for _, v := range r.vertices {
		if v.traits().Returns && !awaited[v] {
			r.warn(v.line, v.at, "nothing waits for this result; wire it behind a Split whose Done is wired, with no Queue or Retry in between")
		}
	}
}
