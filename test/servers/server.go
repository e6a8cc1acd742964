// Package servers starts real database and file servers on loopback for tests. `make databases sshd` installs them.
package servers

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const startLimit = 2 * time.Minute

// keeper runs a server for as long as its standard input is open. A killed test closes that too, so nothing is left behind.
const keeper = `
trap '' PIPE
folder=$1 signal=$2 pid=
shift 2
stop() {
	while [ -n "$pid" ] && kill -s "$signal" "$pid" 2>/dev/null; do sleep 0.05; done
	pid=
}
while read -r order; do
	stop
	if [ "$order" = start ]; then
		"$@" >>"$folder/log" 2>&1 </dev/null &
		pid=$!
	fi
	echo done
done
stop
rm -rf "$folder"
`

// Server is a database server with a folder and a port of its own.
type Server struct {
	product *product
	folder  string
	port    int

	keeper  *exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Reader
}

func launch(p *product) (s *Server, err error) {
	programs, err := p.find()
	if err != nil {
		return nil, err
	}
	s = &Server{product: p, port: freePort()}
	if s.folder, err = os.MkdirTemp(p.parent, "pinflow-"+p.scheme); err != nil {
		return nil, err
	}
	attributes, err := unprivileged(s.folder)
	if err != nil {
		return nil, err
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.SysProcAttr = s.folder, attributes
		return cmd
	}
	install, serve := p.commands(s.folder, strconv.Itoa(s.port))
	s.keeper = command(slices.Concat([]string{"sh", "-c", keeper, "keeper", s.folder, p.stopSignal, programs[1]}, serve, p.extra)...)
	s.orders, _ = s.keeper.StdinPipe()
	answers, _ := s.keeper.StdoutPipe()
	s.answers = bufio.NewReader(answers)
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(s.folder, "login"), []byte(p.login), 0o644); err != nil {
		return nil, err
	}
	if output, err := command(append([]string{programs[0]}, install...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", programs[0], err, output)
	}
	return s, s.start()
}

// unprivileged gives the folder to the user that the server runs as, since neither server runs as root.
// The process group of its own lets the keeper outlive a Ctrl-C.
func unprivileged(folder string) (*syscall.SysProcAttr, error) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return &syscall.SysProcAttr{Setpgid: true}, nil
	}
	return &syscall.SysProcAttr{Setpgid: true, Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}, os.Chown(folder, nobody, nobody)
}

// freePort stays below the ports that the system hands out, so that the port is still free after a Stop.
func freePort() int {
	for {
		port := 20000 + rand.IntN(10000)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			listener.Close()
			return port
		}
	}
}

func (s *Server) order(word string) error {
	_, err := fmt.Fprintln(s.orders, word)
	_, unanswered := s.answers.ReadString('\n')
	return cmp.Or(err, unanswered)
}

func (s *Server) start() error {
	if err := s.order("start"); err != nil {
		return err
	}
	db, err := s.open(s.product.adminDatabase)
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	for db.PingContext(ctx) != nil {
		if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(s.folder, "log"))
			return errors.New("the server did not come up:\n" + string(log))
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// Stop ends the server as a crash would, and returns once it is gone. Its data stays.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	must(t, s.order("stop"))
}

// Start starts the server again on the same port, and returns once it takes connections.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	must(t, s.start())
}

func (s *Server) remove() {
	s.orders.Close()
	_ = s.keeper.Wait()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
