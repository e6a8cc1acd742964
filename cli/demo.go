package cli

import (
	"context"
	"net"

	"pinflow/runtime/demo"
)

// startDemo installs the demo if asked, and looks after one that is there for as long as the instance lives.
func (in *instance) startDemo(install bool, listener net.Listener) error {
	stop, err := demo.Start(context.Background(), in.Runtime, demo.Options{Install: install, Address: listener.Addr().(*net.TCPAddr), Log: in.log})
	in.closers = append(in.closers, stop)
	return err
}
