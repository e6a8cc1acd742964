package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed" // the flows
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/rs/zerolog"

	"pinflow/engine/jsonedit"
	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/store"
)

var (
	//go:embed orders.json
	ordersFile []byte
	//go:embed partner.json
	partnerFile []byte
)

// Options say how a server runs the demo.
type Options struct {
	// Install asks for the demo, which only an empty store gets, and only once.
	Install bool
	// Address is where the server listens.
	Address *net.TCPAddr
	Log     zerolog.Logger
}

// Start looks after the demo if the store has or gets it, until stop is called.
// Every server calls it, since a demo's flows run on after a restart that does not ask for them.
func Start(ctx context.Context, r *runtime.Runtime, o Options) (stop func() error, err error) {
	stop = func() error { return nil }
	marker, err := r.Store.Document(ctx, markerKind, markerID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		if !o.Install {
			return stop, nil
		}
		if used, err := inUse(ctx, r); used || err != nil {
			o.Log.Info().Msg("The demo goes only into an empty data folder; name a new one with --data to see it")
			return stop, err
		}
		err = install(ctx, r)
	case string(marker.Value) == installing:
		err = install(ctx, r)
	}
	var state State
	if err == nil {
		state, err = Look(ctx, r)
	}
	if state.Exists {
		err = setGlobal(ctx, r, urlKey, jsonedit.AppendString(nil, partnerURL(*o.Address)))
	}
	if err != nil {
		return stop, fmt.Errorf("start the demo: %w", err)
	}
	return keepTidy(r.Store, o.Log), nil
}

func inUse(ctx context.Context, r *runtime.Runtime) (bool, error) {
	first := store.Paging{Limit: 1}
	drafts, draftsErr := r.Drafts.List(ctx, first)
	globals, globalsErr := r.Values.Globals.List(ctx, first)
	partners, partnersErr := r.Values.Partners.List(ctx, first)
	secrets, secretsErr := r.Values.Secrets(ctx, first)
	history, historyErr := r.Store.Exchanges(ctx, store.Query{}, first)
	return drafts.Total+globals.Total+partners.Total+secrets.Total+history.Total > 0,
		errors.Join(draftsErr, globalsErr, partnersErr, secretsErr, historyErr)
}

// install can be run again after a crash in its midst.
func install(ctx context.Context, r *runtime.Runtime) error {
	if err := mark(ctx, r, installing); err != nil {
		return err
	}
	if _, err := r.Values.PutSecret(ctx, tokenSecret, rand.Text(), store.AnyVersion); err != nil {
		return err
	}
	if err := setGlobal(ctx, r, upKey, []byte("true")); err != nil {
		return err
	}
	if _, err := r.DeployFile(ctx, "partner.json", partnerFile); err != nil {
		return err
	}
	_, err := r.DeployFile(ctx, "orders.json", ordersFile)
	if _, refused := errors.AsType[flows.Problems](err); refused {
		// Local does not deploy on a server whose public address is elsewhere.
		bearer := `{"Type": "Bearer", "Token": "{{ secrets.` + tokenSecret + ` }}"}`
		_, err = r.DeployFile(ctx, "orders.json", bytes.Replace(ordersFile, []byte(`"Local"`), []byte(bearer), 1))
	}
	if err != nil {
		return err
	}
	return mark(ctx, r, installed)
}

func mark(ctx context.Context, r *runtime.Runtime, state string) error {
	_, err := r.Store.Change(ctx, store.Change{Kind: markerKind, ID: markerID, Value: []byte(state)})
	return err
}

// partnerURL is where the server reaches itself.
func partnerURL(address net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return (&url.URL{Scheme: "http", Host: address.String(), Path: partnerPath}).String()
}
