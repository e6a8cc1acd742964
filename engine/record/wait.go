package record

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// WaitMark starts the mark by which a message asks for a wait, as in {{retryAfter:30}}.
const WaitMark = "{{retryAfter:"

var waitMark = regexp.MustCompile(`^\{\{retryAfter:(\d+(?:\.\d+)?)\}\}`)

// longestWait keeps any number of seconds within a Duration. It is far above every cap.
const longestWait = 1 << 32

// WaitIn gives the wait that the very start of a message asks for, and the length of that mark.
func WaitIn(message string) (wait time.Duration, length int) {
	if !strings.HasPrefix(message, WaitMark) {
		return 0, 0
	}
	found := waitMark.FindStringSubmatch(message)
	if found == nil {
		return 0, 0
	}
	seconds, _ := strconv.ParseFloat(found[1], 64) // too many digits give infinity
	return time.Duration(min(seconds, longestWait) * float64(time.Second)), len(found[0])
}
