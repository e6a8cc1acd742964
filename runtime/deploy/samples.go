package deploy

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

const (
	// maxTaps bounds the wires whose samples are kept; the one read longest ago makes room.
	maxTaps = 32
	// samplesKept is how long a wire's samples stay after they were last read.
	samplesKept = 5 * time.Minute
)

// Samples gives the last records seen on a wire, newest first. A wire is sampled only for engine.TapLease after each call.
func (d *Deployer) Samples(flowID string, wire flows.Wire) ([]engine.Sample, error) {
	f, err := d.find(flowID)
	if err != nil {
		return nil, err
	}
	rev := f.current.Load()
	if rev == nil {
		return nil, fmt.Errorf("%w: its revision does not build", ErrNotDeployed)
	}
	tap := rev.graph.Tap(wire)
	if tap == nil {
		return nil, fmt.Errorf("the wire %s in the deployed flow: %w", wire, store.ErrNotFound)
	}
	d.taps.mu.Lock()
	defer d.taps.mu.Unlock()
	open := d.taps.renew(tap)
	if open.document != rev.document {
		open.document, open.secretNames = rev.document, values.SecretsRead(rev.document, d.options.Catalogue.Types())
	}
	secrets := make([]string, len(open.secretNames))
	for i, name := range open.secretNames {
		secrets[i], _ = d.options.Values.Secret(name)
	}
	return tap.Read(secrets), nil
}

// openTaps are the taps that may hold samples, the one read longest ago first.
type openTaps struct {
	mu   sync.Mutex
	list []*openTap
}

type openTap struct {
	tap    *engine.Tap
	forget *time.Timer
	// secretNames are those that document reads.
	document    *flows.Flow
	secretNames []string
}

func (o *openTaps) renew(tap *engine.Tap) *openTap {
	var open *openTap
	if at := slices.IndexFunc(o.list, func(other *openTap) bool { return other.tap == tap }); at >= 0 {
		open = o.list[at]
		open.forget.Reset(samplesKept)
		o.list = slices.Delete(o.list, at, at+1)
	} else {
		open = &openTap{tap: tap, forget: time.AfterFunc(samplesKept, tap.Forget)}
	}
	if len(o.list) == maxTaps {
		o.list[0].forget.Stop()
		o.list[0].tap.Forget()
		o.list = slices.Delete(o.list, 0, 1)
	}
	o.list = append(o.list, open)
	return open
}
