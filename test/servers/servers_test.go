package servers

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

func TestAStoppedServerComesBackWithItsData(t *testing.T) {
	t.Parallel()
	server := OwnPostgres(t)
	db := server.Database(t)
	db.Run(t, "CREATE TABLE kept AS SELECT 7 AS n")
	server.Stop(t)
	if _, err := db.Exec("SELECT 1"); err == nil {
		t.Fatal("a stopped server answers")
	}
	server.Start(t)
	if got := db.Column(t, "SELECT n FROM kept"); !slices.Equal(got, []string{"7"}) {
		t.Fatalf("got %q", got)
	}
}

func TestAKilledTestLeavesNothing(t *testing.T) {
	t.Parallel()
	const role = "SERVERS_TEST_VICTIM"
	if os.Getenv(role) != "" {
		MariaDB(t).Run(t, "CREATE TABLE made (n int)")
		s, _ := sharedMariaDB()
		fmt.Println(s.folder, s.address())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	victim := exec.Command(os.Args[0], "-test.run="+t.Name())
	victim.Env = append(os.Environ(), role+"=1")
	_, _ = victim.StdinPipe()
	output, _ := victim.StdoutPipe()
	must(t, victim.Start())
	var folder, address string
	_, err := fmt.Fscan(bufio.NewReader(output), &folder, &address)
	must(t, err)
	_, err = os.Stat(folder)
	must(t, err)

	must(t, victim.Process.Kill())
	_ = victim.Wait()
	for deadline := time.Now().Add(startLimit); err == nil; _, err = os.Stat(folder) {
		if time.Now().After(deadline) {
			t.Fatal("the folder stays")
		}
		time.Sleep(20 * time.Millisecond)
	}
	if conn, err := net.Dial("tcp", address); err == nil {
		conn.Close()
		t.Fatal("the server still listens")
	}
}
