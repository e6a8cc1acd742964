package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in a build of make dist.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

type versionCommand struct{}

func (*versionCommand) Run(p *program) error {
	_, err := fmt.Printf("%s %s %s/%s %s\n", p.name, version(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	return err
}
