package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	benthosVersion = "4.60.0"
	nodeRedVersion = "5.0.7"
	nodeVersion    = "22"
	installLimit   = 20 * time.Minute
)

// installer puts the peers into a cache folder, so that Pinflow's module never depends on them.
type installer struct {
	cache string
	log   io.Writer
}

func (i installer) benthos(ctx context.Context) (contender, error) {
	goCommand := func(args ...string) command {
		return command{append([]string{"go"}, args...), []string{"GOWORK=off"}}
	}
	dir, err := i.once("benthos-"+benthosVersion, func(dir string) error {
		if err := copyConfig("benthos-main.go.txt", filepath.Join(dir, "main.go"), ""); err != nil {
			return err
		}
		return runAll(ctx, dir,
			goCommand("mod", "init", "benthos"),
			goCommand("get", "github.com/redpanda-data/benthos/v4@v"+benthosVersion),
			goCommand("build", "-mod=mod", "-buildvcs=false", "-o", "benthos", "."))
	})
	return benthos{binary: filepath.Join(dir, "benthos")}, err
}

func (i installer) nodeRed(ctx context.Context) (contender, error) {
	node, err := i.node(ctx)
	if err != nil {
		return nil, err
	}
	bin := filepath.Dir(node)
	dir, err := i.once("node-red-"+nodeRedVersion, func(dir string) error {
		return runAll(ctx, dir, command{
			[]string{filepath.Join(bin, "npm"), "install", "--prefix", ".", "--no-audit", "--no-fund", "node-red@" + nodeRedVersion},
			[]string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")},
		})
	})
	return nodeRed{node: node, script: filepath.Join(dir, "node_modules", "node-red", "red.js")}, err
}

func (i installer) node(ctx context.Context) (string, error) {
	if version, err := exec.CommandContext(ctx, "node", "--version").Output(); err == nil && strings.HasPrefix(string(version), "v"+nodeVersion+".") {
		return exec.LookPath("node")
	}
	dir, err := i.once("nodejs-"+nodeVersion, func(dir string) error {
		return runAll(ctx, dir, command{args: []string{
			"micromamba", "create", "-y", "-q", "-p", filepath.Join(dir, "env"), "-c", "conda-forge", "nodejs=" + nodeVersion,
		}})
	})
	if err != nil {
		return "", fmt.Errorf("PATH has no Node.js %s, and installing it failed: %w", nodeVersion, err)
	}
	return filepath.Join(dir, "env", "bin", "node"), nil
}

// once fills a folder of the cache, unless an earlier run finished doing so.
func (i installer) once(name string, install func(dir string) error) (string, error) {
	dir := filepath.Join(i.cache, name)
	marker := filepath.Join(dir, "installed")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	fmt.Fprintf(i.log, "Installing %s\n", dir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750)); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o600)
}

func runAll(ctx context.Context, dir string, commands ...command) error {
	ctx, cancel := context.WithTimeout(ctx, installLimit)
	defer cancel()
	for _, c := range commands {
		if output, err := c.in(ctx, dir).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(c.args, " "), err, lastLines(output))
		}
	}
	return nil
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}
