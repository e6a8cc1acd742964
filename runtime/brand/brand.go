// Package brand owns the colour in which the server's emails are drawn.
package brand

import (
	"context"
	"errors"

	"pinflow/runtime/store"
)

// DefaultColour is Pinflow's own.
const DefaultColour = "#3b5bdb"

const kind store.Kind = "brand"

const colourID = "colour"

// Brand reads and writes the stored setting.
type Brand struct{ docs store.Documents }

// New makes the brand of a store.
func New(docs store.Documents) *Brand { return &Brand{docs} }

// Colour gives #rrggbb; with an error too, so that no alert waits for its colour.
func (b *Brand) Colour(ctx context.Context) (string, error) {
	stored, err := b.docs.Document(ctx, kind, colourID)
	switch {
	case err == nil:
		return string(stored.Value), nil
	case errors.Is(err, store.ErrNotFound):
		return DefaultColour, nil
	}
	return DefaultColour, err
}

// SetColour takes #rrggbb.
func (b *Brand) SetColour(ctx context.Context, colour string) error {
	_, err := b.docs.Change(ctx, store.Change{Kind: kind, ID: colourID, Value: []byte(colour), Expect: store.AnyVersion})
	return err
}
