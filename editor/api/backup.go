package api

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/runtime/audit"
)

const (
	gzipType = "application/gzip"
	// stalledAfter ends a download that nobody reads, which would keep its snapshot and bar the next backup.
	stalledAfter = time.Minute
)

func (s *server) backupRoute() {
	op := operation("takeBackup", "POST /api/backup", "Download a backup of all that the server stores, without its secret key")
	op.Responses["200"] = &huma.Response{Description: "OK", Content: content(gzipType, &huma.Schema{Type: huma.TypeString, Format: "binary"})}
	s.plainRoute(op, http.HandlerFunc(s.takeBackup))
}

func (s *server) takeBackup(w http.ResponseWriter, r *http.Request) {
	out := &backupAnswer{to: w, begin: func() {
		s.Audit.Record(r.Context(), audit.Entry{Action: audit.Backup})
		w.Header().Set("Content-Type", gzipType)
		w.Header().Set("Content-Disposition", "attachment; filename=pinflow.backup")
	}}
	switch err := s.Store.Backup(r.Context(), out); {
	case err == nil:
	case !out.begun:
		s.problemOf(err).write(w)
	default:
		s.log.Warn().Err(err).Msg("a backup broke off")
		// Breaking the connection keeps a part from passing for the whole.
		panic(http.ErrAbortHandler)
	}
}

// backupAnswer can still become an error until its first byte.
type backupAnswer struct {
	to    http.ResponseWriter
	begin func()
	begun bool
}

func (a *backupAnswer) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.begin()
	}
	if err := http.NewResponseController(a.to).SetWriteDeadline(time.Now().Add(stalledAfter)); err != nil {
		return 0, err
	}
	return a.to.Write(data)
}
