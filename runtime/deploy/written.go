package deploy

import (
	"errors"
	"slices"
	"sync"
	"time"

	"pinflow/engine"
)

const (
	syncEvery       = time.Second
	maxWrittenFiles = 256
)

// writtenFiles are the files that a source's hops wrote since they were last synced.
// Until the source remembers its place, a crash runs those hops again, so their commits need not wait for the files.
type writtenFiles struct {
	mu    sync.Mutex
	files []engine.Syncer
	timer *time.Timer

	syncing sync.Mutex
}

// end ends a hop and takes over its files.
func (w *writtenFiles) end(h *engine.Hop) (result engine.Result, err error) {
	w.mu.Lock()
	result, w.files = h.End(w.files)
	if len(w.files) > 0 && w.timer == nil {
		// A file that fails here stays listed, so the source learns of it when it remembers its place.
		w.timer = time.AfterFunc(syncEvery, func() { _ = w.sync() })
	}
	many := len(w.files) > maxWrittenFiles
	w.mu.Unlock()
	if many {
		err = w.sync()
	}
	return result, err
}

func (w *writtenFiles) sync() (err error) {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	w.mu.Lock()
	files := w.files
	if w.timer != nil {
		w.timer.Stop()
	}
	w.files, w.timer = nil, nil
	w.mu.Unlock()

	failed := slices.DeleteFunc(files, func(file engine.Syncer) bool {
		failure := file.Sync()
		err = errors.Join(err, failure)
		return failure == nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, failed...)
	return err
}
