package e2e

import (
	"database/sql"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pinflow/test/servers"
)

var onPostgres = os.Getenv("E2E_STORE") == "postgres"

// notOnPostgres are the tests that concern the data file, and those of building and installing.
var notOnPostgres = []string{
	"TestADamagedStoreIsRefusedUntouched",
	"TestAFullDiskRefusesRecordsUntilThereIsRoom",
	"TestAStopOnAFullDiskLosesNothing",
	"TestABackupUnderLoadRestoresToAServerThatDeliversAllThatWaited",
	"TestADownloadThatStallsHoldsUpNoRecord",
	"TestOnPostgreSQLTheCommandsForADataFileNamePgDump",
	"TestWhatMakeDistMakesRunsTheMainJob",
	"TestACloneBuildsAndRunsTheMainJob",
	"TestAProgramInAnotherModuleRunsTheMainJobAndItsOwnNodeType",
}

// chooseTests is for TestMain.
func chooseTests() error {
	if flag.Parse(); !onPostgres {
		return nil
	}
	return flag.Set("test.skip", "^("+strings.Join(notOnPostgres, "|")+")$")
}

// skipOnOtherStore also leaves out the tests of `pinflow run`, which always uses a data file.
func skipOnOtherStore(t *testing.T, command string) {
	if onPostgres && command == "run" {
		t.Skip("it needs a data file")
	}
}

// parallelWithOwnStore begins a test that chooses its store itself, and so runs only once.
func parallelWithOwnStore(t *testing.T) {
	if onPostgres {
		t.Skip("it has run without E2E_STORE")
	}
	t.Parallel()
}

// stored gives all that a stopped server keeps in its store, as it lies there.
func (s *server) stored() string {
	s.t.Helper()
	at := slices.Index(s.flags, "--store")
	if at < 0 {
		return readFile(s.t, s.dir, "data", "pinflow.db")
	}
	connection, err := sql.Open("pgx", s.flags[at+1]+"&bytea_output=escape")
	must(s.t, err)
	defer connection.Close()
	db, rows := servers.Database{DB: connection}, []string{}
	for _, table := range db.Column(s.t, `SELECT tablename FROM pg_tables WHERE schemaname = 'pinflow' ORDER BY 1`) {
		rows = append(rows, db.Column(s.t, `SELECT t::text FROM pinflow.`+table+` t ORDER BY 1`)...)
	}
	return strings.Join(rows, "\n")
}
