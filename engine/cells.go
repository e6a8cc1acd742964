package engine

import (
	"encoding/json"
	"fmt"
)

// Condition stages what depends on state that hops share, such as "retry if the budget allows". The commit
// calls it in the order of the units, and stores what it adds to then. It must be quick and change nothing
// else, since a commit that fails calls it again.
type Condition func(cells *Cells, then *Unit)

// Cell names a small shared value, which the store keeps as a JSON document of that kind and id.
type Cell struct{ Kind, ID string }

// Cells are the shared values as one commit sees them. Each is decoded once and written once.
type Cells struct {
	// Load gives a cell's stored value, or nil.
	Load func(Cell) []byte

	open map[Cell]*openCell
	err  error
}

type openCell struct {
	value            any
	changed, deleted bool
}

func open[T any](c *Cells, cell Cell) *openCell {
	o := c.open[cell]
	if o == nil {
		o = &openCell{value: new(T)}
		if stored := c.Load(cell); stored != nil {
			if err := json.Unmarshal(stored, o.value); err != nil {
				c.err = fmt.Errorf("the stored %s %q is damaged: %w", cell.Kind, cell.ID, err)
			}
		}
		if c.open == nil {
			c.open = map[Cell]*openCell{}
		}
		c.open[cell] = o
	}
	return o
}

// Read gives a cell's value, which is zero if there is none. Only what Edit gives may be changed.
func Read[T any](c *Cells, cell Cell) *T { return open[T](c, cell).value.(*T) }

// Edit gives a cell's value, and has it stored as the commit leaves it.
func Edit[T any](c *Cells, cell Cell) *T {
	o := open[T](c, cell)
	o.changed, o.deleted = true, false
	return o.value.(*T)
}

// Delete removes a cell.
func Delete[T any](c *Cells, cell Cell) {
	*open[T](c, cell) = openCell{value: new(T), changed: true, deleted: true}
}

// Resolve runs a unit's conditions, and those that they add, sets its Then, and counts what gave up in its run.
func (c *Cells) Resolve(unit *Unit) {
	if unit.Then = nil; len(unit.Conditions) > 0 {
		c.decide(unit)
	}
	for trace, why := range unit.losses {
		if why != nil {
			c.Lose(trace, why)
		}
	}
}

func (c *Cells) decide(unit *Unit) {
	then := &Unit{Flow: unit.Flow, Revision: unit.Revision}
	unit.Then = then
	for _, condition := range unit.Conditions {
		condition(c, then)
		for len(then.Conditions) > 0 {
			next := then.Conditions[0]
			then.Conditions = then.Conditions[1:]
			next(c, then)
		}
	}
}

// Changed gives the values to store, with nil for a cell that is to go.
func (c *Cells) Changed() (map[Cell][]byte, error) {
	var changed map[Cell][]byte
	for cell, o := range c.open {
		if !o.changed {
			continue
		}
		if changed == nil {
			changed = map[Cell][]byte{}
		}
		if changed[cell] = nil; !o.deleted && c.err == nil {
			changed[cell], c.err = o.encode()
		}
	}
	return changed, c.err
}

// encode keeps the bytes of a value that is JSON already.
func (o *openCell) encode() ([]byte, error) {
	if raw, isRaw := o.value.(*json.RawMessage); isRaw {
		return *raw, nil
	}
	return json.Marshal(o.value)
}
