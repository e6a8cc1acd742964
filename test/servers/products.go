package servers

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

// The login of every server. It may do anything.
const (
	User     = "pinflow"
	Password = "opens-the-test-database"
)

// product is how one kind of server is set up and reached.
type product struct {
	scheme, driver string
	// source and query make the driver's address, and end the URL.
	source, query string
	adminDatabase string
	// programs are the installer and the server, which Debian keeps in folders.
	programs [2]string
	folders  string
	// login is the text of the file of that name in the server's folder.
	login      string
	stopSignal string
	commands   func(folder, port string) (install, serve []string)
	// extra ends the server's command line, and parent holds its folder in place of the temporary one.
	extra  []string
	parent string
}

var postgres = &product{
	scheme: "postgres", driver: "pgx", adminDatabase: "postgres",
	source: "postgres://%s:%s@%s/%s?sslmode=disable", query: "?sslmode=disable",
	programs: [2]string{"initdb", "postgres"}, folders: "/usr/lib/postgresql/*/bin",
	login: Password, stopSignal: "QUIT", extra: []string{"-c", "fsync=off"},
	commands: func(_, port string) (install, serve []string) {
		return []string{"-D", "data", "-U", User, "--pwfile=login", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"},
			[]string{"-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-N", "300"}
	},
}

var mariaDB = &product{
	scheme: "mysql", driver: "mysql",
	source:   "%s:%s@tcp(%s)/%s?multiStatements=true",
	programs: [2]string{"mariadb-install-db", "mariadbd"}, folders: "/usr/sbin",
	login:      fmt.Sprintf("GRANT ALL ON *.* TO '%s'@'127.0.0.1' IDENTIFIED BY '%s';\n", User, Password),
	stopSignal: "KILL",
	commands: func(folder, port string) (install, serve []string) {
		both := []string{"--no-defaults", "--datadir=" + filepath.Join(folder, "data"), "--skip-name-resolve", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=2"}
		return slices.Concat(both, []string{"--skip-test-db", "--auth-root-authentication-method=socket"}),
			slices.Concat(both, []string{"--bind-address=127.0.0.1", "--port=" + port, "--character-set-server=utf8mb4",
				"--socket=" + filepath.Join(folder, "socket"), "--init-file=" + filepath.Join(folder, "login")})
	},
}

func (p *product) find() (paths [2]string, err error) {
	for i, name := range p.programs {
		if found, _ := filepath.Glob(filepath.Join(p.folders, name)); found != nil {
			name = found[len(found)-1]
		}
		if paths[i], err = exec.LookPath(name); err != nil {
			return paths, fmt.Errorf("%w; run make databases", err)
		}
	}
	return paths, nil
}
