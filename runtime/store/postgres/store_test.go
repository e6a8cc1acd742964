package postgres

import (
	"testing"

	"pinflow/runtime/store"
	"pinflow/runtime/store/storetest"
	"pinflow/test/servers"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		url := servers.Postgres(t).URL
		return func() (store.Store, error) { return Open(t.Context(), url) }
	})
}
