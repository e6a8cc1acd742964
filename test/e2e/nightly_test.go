package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pinflow/test/servers"
)

// nightlyJob is the example flow, pointed at the test's servers and with short waits.
func nightlyJob(t *testing.T, remote *servers.FileServer, erp *target, db servers.Database, box *servers.Mailbox) string {
	flow := readExample(t, "nightly-files")
	for i, n := range flow.Nodes {
		if n.ID == "fetch" {
			flow.Nodes[i].Type = remote.Kind + "-in"
			delete(n.Config, "HostKey")
		}
		if n.Type == "queue" {
			// A full Queue holds the receiver in the middle of a file.
			flow.Nodes[i].Config = config{"Workers": 1, "MaxSize": 20}
		}
	}
	return flow.with(t, map[string]config{
		// The test presses Receive now, and the clock is to start no run.
		"nightly":     {"Schedules": nil, "Cron": "30 2 29 2 *"},
		"retry-fetch": patient, "retry-table": patient, "retry-post": {"MaxRetries": 2, "DeltaMilliseconds": 500},
		"fetch": remote.Config(config{"SettleSeconds": 0.01, "Columns": []config{{"Name": "id", "Type": "Number"}}}),
		"post":  sendTo("", erp).Config,
		"table": {"Connection": db.URL, "BreakerFailures": 0},
		"mail":  {"Connection": box.URL, "CaCertificate": box.Authority},
	})
}

// orderSheet is a CSV file as a spreadsheet saves it. Rows that are broken have a cell too many.
func orderSheet(from, to int, broken ...int) string {
	sheet := "\ufeffid;code;note\r\n"
	for id := from; id <= to; id++ {
		if sheet += fmt.Sprintf("%d;007;\"two\r\nlines\"", id); slices.Contains(broken, id) {
			sheet += ";surplus"
		}
		sheet += "\r\n"
	}
	return sheet
}

func TestTheNightlyJobOutlastsOutagesAndAKill(t *testing.T) {
	t.Parallel()
	onFileServers(t, func(t *testing.T, remote *servers.FileServer) {
		const rows, middle = 300, 150
		refused, unreadable := []int{7, 140, 299}, []int{145, 260}
		remote.Write(t, "outbox/a.csv", orderSheet(1, 100))
		remote.Write(t, "outbox/b.csv", orderSheet(101, rows, unreadable...))
		postgres, box, erp := servers.OwnPostgres(t), servers.SMTP(t), newTarget(t, nil)
		db := postgres.Database(t)
		db.Run(t, "CREATE TABLE failed_rows (id text PRIMARY KEY, file text, line integer, content text, error text)")
		release := erp.holdAt(t, middle, func(d delivery) (int, string) {
			if slices.Contains(refused, d.order) {
				return http.StatusUnprocessableEntity, "unknown customer"
			}
			if d.order%10 == 0 {
				return failing(1)(d)
			}
			return http.StatusOK, ""
		})
		s := serve(t, nightlyJob(t, remote, erp, db, box))
		count := func(id string) counters { return s.status("nightly-files").Nodes[id] }

		remote.Stop()
		postgres.Stop(t)
		s.press("nightly-files/nodes/nightly/run")
		eventually(t, "the fetch has failed", func() bool { return count("retry-fetch").Failed > 0 })
		remote.Start()
		eventually(t, "the second file is half read", func() bool { tries, _ := erp.seen(middle); return tries > 0 })
		s.kill()
		release()
		equal(t, "files on the server", filesIn(t, remote.Dir), "outbox/a.csv outbox/b.csv")

		s.start()
		eventually(t, "only the table's rows wait", func() bool {
			return count("retry-table").Waiting >= len(refused)+len(unreadable) && count("retry-fetch").Waiting+count("queue").Waiting+count("retry-post").Waiting == 0
		})
		equal(t, "mails before the last row is settled", len(box.Mails()), 0)
		postgres.Start(t)
		eventually(t, "the summary arrives", func() bool { return len(box.Mails()) > 0 })
		equal(t, "the subject", box.Mails()[0].Subject, "Nightly files: done, 295 of 300 rows posted")
		contains(t, box.Mails()[0].Body, "Files: 2\nRows: 300\nPosted: 295\nFailed: 5\n")
		for id := 1; id <= rows; id++ {
			_, accepted := erp.seen(id)
			equal(t, fmt.Sprint("order ", id, " was posted"), accepted > 0, !slices.Contains(refused, id) && !slices.Contains(unreadable, id))
		}
		equal(t, "the first order", erp.deliveries()[0].body, `{"id":1,"code":"007","note":"two\nlines"}`)
		equal(t, "the table", strings.Join(db.Column(t, "SELECT concat_ws(' ', file, line, substring(content from '[0-9]+'), error LIKE '422%') FROM failed_rows ORDER BY 1"), ", "),
			"outbox/a.csv 14 7 t, outbox/b.csv 320 260 f, outbox/b.csv 398 299 t, outbox/b.csv 80 140 t, outbox/b.csv 90 145 f")
		dead := map[string]bool{}
		for _, letter := range s.deadLetters() {
			dead[letter.RecordID] = true
		}
		equal(t, "rows that are dead letters", len(dead), len(refused)+len(unreadable))
		equal(t, "files on the server", filesIn(t, remote.Dir), "outbox/done/a.csv outbox/done/b.csv")

		remote.Write(t, "outbox/a.csv", orderSheet(301, 302))
		s.press("nightly-files/nodes/nightly/run")
		eventually(t, "the next summary arrives", func() bool { return len(box.Mails()) > 1 })
		contains(t, box.Mails()[1].Body, "Files: 1\nRows: 2\nPosted: 2\nFailed: 0\n")
	})
}
