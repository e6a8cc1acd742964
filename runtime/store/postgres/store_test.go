package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/storetest"
	"pinflow/test/servers"
)

// noting is a store that notes, as it closes, the statements that it has run.
type noting struct {
	*Store
	t          *testing.T
	statements *sync.Map
}

func (n noting) Close() error {
	ctx := context.Background()
	for _, conn := range n.pool.AcquireAllIdle(ctx) {
		rows, _ := conn.Query(ctx, `SELECT statement FROM pg_prepared_statements`)
		statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
		conn.Release()
		check(n.t, err)
		for _, statement := range statements {
			n.statements.Store(statement, nil)
		}
	}
	return n.Store.Close()
}

func TestConformance(t *testing.T) {
	var statements sync.Map
	t.Run("suite", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storetest.Opener {
			url := servers.Postgres(t).URL
			return func() (store.Store, error) {
				s, err := Open(t.Context(), url)
				return noting{s, t, &statements}, err
			}
		})
	})
	t.Run("plans made for nearly empty tables read no large one whole", func(t *testing.T) { checkPlans(t, &statements) })
}

var (
	planned = regexp.MustCompile(`^(SELECT|WITH|INSERT|UPDATE|DELETE)`)
	// scan matches the line of a plan that reads a table which may grow large.
	scan = regexp.MustCompile(`Scan.* on (entries|marks|lines|chains|records|exchanges|documents)\b`)
)

func checkPlans(t *testing.T, statements *sync.Map) {
	ctx, db := t.Context(), servers.Postgres(t)
	s := open(t, db.URL)
	key, id := deploy(t, s, "f"), record.NewID(time.Now())
	unit := arrival(key, "a")
	unit.Marks, unit.Lines = []engine.Mark{{Node: key}}, []engine.Line{{Journal: "j", ID: id}}
	unit.Attempts = []engine.Attempt{{Fate: engine.Finished, Exchange: engine.Exchange{ID: id, Chain: id, Number: 1}}}
	commit(t, s, unit)
	db.Run(t, `VACUUM ANALYZE`)
	conn, err := s.pool.Acquire(ctx)
	check(t, err)
	defer conn.Release()
	scans := 0
	for statement := range statements.Range {
		if !planned.MatchString(statement.(string)) {
			continue
		}
		prepared, err := conn.Conn().Prepare(ctx, "checked", statement.(string))
		check(t, err)
		explain := "EXPLAIN EXECUTE checked"
		if count := len(prepared.ParamOIDs); count > 0 {
			explain += fmt.Sprintf("(NULL%s)", strings.Repeat(", NULL", count-1))
		}
		rows, _ := conn.Query(ctx, explain, pgx.QueryExecModeSimpleProtocol)
		plan, err := pgx.CollectRows(rows, pgx.RowTo[string])
		check(t, err)
		check(t, conn.Conn().Deallocate(ctx, "checked"))
		for i, line := range plan {
			if !scan.MatchString(line) {
				continue
			}
			if scans++; i+1 == len(plan) || !strings.Contains(plan[i+1], " Cond: ") {
				t.Errorf("%s\nreads a whole table:\n%s", statement, strings.Join(plan, "\n"))
			}
		}
	}
	equal(t, "a plan was looked at", scans > 0, true)
}
