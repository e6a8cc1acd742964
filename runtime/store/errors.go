package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// RecordsWaitingError refuses to remove holders that have records in them.
type RecordsWaitingError struct {
	// Counts maps node ids to the number that wait.
	Counts map[string]int64
}

func (e *RecordsWaitingError) Error() string {
	var parts []string
	for _, node := range slices.Sorted(maps.Keys(e.Counts)) {
		parts = append(parts, fmt.Sprintf("%d in %s", e.Counts[node], node))
	}
	return "records are waiting in nodes that would be removed: " + strings.Join(parts, ", ")
}
