package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pinflow/test/servers"
)

func TestTheMorningRollUpMailsWhatTheNightBrought(t *testing.T) {
	t.Parallel()
	box := servers.SMTP(t)
	erp := newTarget(t, func(d delivery) (int, string) {
		if d.order == 7 {
			return http.StatusUnprocessableEntity, "unknown customer"
		}
		return http.StatusOK, ""
	})
	authority, err := json.Marshal(box.Authority)
	must(t, err)
	flow := strings.NewReplacer(
		"https://erp.example.com/orders", erp.url,
		`smtp://pinflow@example.com:{{ secrets.SMTP_PASSWORD }}@mail.example.com"`, box.URL+`", "CaCertificate": `+string(authority),
		`"DeltaMilliseconds": 30000`, `"DeltaMilliseconds": 500`,
		`"After": "Move"`, `"After": "Move", "SettleSeconds": 0, "Columns": [{"Name": "id", "Type": "Number"}]`,
	).Replace(readFile(t, "../../flows/examples/roll-up.json"))
	folder := t.TempDir()
	// The clock is to start no run.
	s := serve(t, regexp.MustCompile(`"Schedules": \[.*?]`).ReplaceAllString(flow, `"Cron": "0 0 30 2 *"`), "--files", folder)
	must(t, os.Mkdir(filepath.Join(folder, "in"), 0o700))
	writeFile(t, folder, "in/a.csv", orderSheet(1, 20, 12))

	s.press("roll-up/nodes/nightly/run")
	eventually(t, "every row is collected", func() bool { return s.status("roll-up").Nodes["collect"].Waiting == 20 })
	equal(t, "mails before the morning", len(box.Mails()), 0)
	s.press("roll-up/nodes/morning/run")
	eventually(t, "the roll-up arrives", func() bool { return len(box.Mails()) > 0 })
	equal(t, "the subject", box.Mails()[0].Subject, "Roll-up: 18 of 20 rows posted")
}
