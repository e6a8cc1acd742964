package engine

import (
	"cmp"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// DonePin names the pin that follows a record's children.
const DonePin = "Done"

var resultsField = jsonedit.Path{jsonedit.Key("results")}

// Children sends the parts of one record to Out, and then the record itself to Done, with what they returned.
type Children struct {
	Out, Done *Output

	count int
	// results is a JSON list without its brackets. It is kept only if Done is wired.
	results []byte
	failure error
}

// Return gives the JSON that is the result of the child that is running. The first one stands.
func (h *Hop) Return(value []byte) {
	if h.returned == nil {
		h.returned = value
	}
}

// Send sends the next child, which must still carry its parent's id. It reports whether further ones may follow.
func (c *Children) Send(h *Hop, child record.Record) bool {
	returned, err := c.Out.sendChild(h, child, c.count)
	return c.note(h, returned, err)
}

// Err gives the error that nobody may take, if there is one, and else the first.
func (c *Children) Err() error { return c.failure }

// Finish calls Done, unless a child has failed.
func (c *Children) Finish(h *Hop, parent record.Record) (err error) {
	if c.failure != nil || !c.Done.Wired() {
		return c.failure
	}
	list := append(append(append(make([]byte, 0, len(c.results)+len("[]")), '['), c.results...), ']')
	if parent.Meta, err = jsonedit.Set(parent.Meta, resultsField, list); err != nil {
		return err
	}
	return c.Done.Send(h, parent)
}

// note takes the next child's outcome, and reports whether further ones may follow.
func (c *Children) note(h *Hop, returned []byte, err error) bool {
	if c.count++; err == nil && c.Done.Wired() {
		err = c.keep(returned)
	}
	if err != nil && !h.Takes(record.AsError(err)) {
		c.failure = err
		return false
	}
	c.failure = cmp.Or(c.failure, err)
	return true
}

// keep gives each child a place, so that a missing result cannot pass for a shorter list.
func (c *Children) keep(returned []byte) error {
	if len(c.results)+len(returned) > MaxStagedBytes {
		return record.Unrecoverable("the results of one record's children may have at most %d MiB", MaxStagedBytes>>20)
	}
	if len(c.results) > 0 {
		c.results = append(c.results, ',')
	}
	if returned == nil {
		returned = []byte("null")
	}
	c.results = append(c.results, returned...)
	return nil
}

// sendChild gives a child the id that follows from its parent's and from its index.
func (o *Output) sendChild(h *Hop, child record.Record, index int) (returned []byte, err error) {
	delivery, origin, caught, outer := h.delivery, h.origin, h.caught, h.returned
	child.ID = child.ID.Derive(uint64(index))
	h.delivery = delivery.Derive(uint64(index))
	// A dead letter of one child must not run its siblings again.
	h.origin, h.caught, h.returned = Branch{Output: o, Record: child, Started: origin.Started}, nil, nil
	err = o.Send(h, child)
	returned = h.returned
	h.delivery, h.origin, h.caught, h.returned = delivery, origin, caught, outer
	return returned, err
}
