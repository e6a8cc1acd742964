package webhook

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pinflow/flows"
)

// The limits of endpoints.
const (
	MaxEndpoints      = 10_000
	MaxEventTypeBytes = 200
	maxEventTypes     = 1000
	maxURLBytes       = 2048
	maxRetries        = 50
	maxDelaySeconds   = 7 * 24 * 3600
	maxTimeoutSeconds = 300
)

// What a stopped endpoint does with new events.
const (
	Hold = "Hold"
	Skip = "Skip"
)

// Settings are what someone chooses for an endpoint, but for its secret.
type Settings struct {
	URL               string    `json:"url" doc:"A credential in it reads back as ***. An address that is sent back so stays as it was."`
	EventTypes        []string  `json:"eventTypes" required:"false" doc:"The types that it gets, exactly as they are written; with none, all."`
	ChannelID         string    `json:"channelId" required:"false" doc:"Where its alerts go; with none, to the default channel."`
	ScheduleSeconds   []float64 `json:"scheduleSeconds" required:"false" doc:"The wait before each retry."`
	TimeoutSeconds    float64   `json:"timeoutSeconds" required:"false"`
	StopAfterFailures int64     `json:"stopAfterFailures" required:"false" doc:"How many failed attempts in a row make it Degraded. 0 is never."`
	WhenStopped       string    `json:"whenStopped" required:"false" enum:"Hold,Skip" doc:"What becomes of new events while it is Degraded."`
	MaxHeld           int64     `json:"maxHeld" required:"false" doc:"How many new events Hold keeps. Further ones are skipped."`
}

func defaults() Settings {
	const minute, hour = 60, 3600
	return Settings{
		ScheduleSeconds: []float64{5, 30, 2 * minute, 10 * minute, hour, 3 * hour, 6 * hour, 12 * hour},
		TimeoutSeconds:  10, StopAfterFailures: 10, WhenStopped: Hold, MaxHeld: 1_000_000,
	}
}

// tidy brings the settings into their stored form, and names all that is wrong with them.
func (s *Settings) tidy() (problems flows.Problems) {
	require := func(holds bool, field, format string, args ...any) {
		if !holds {
			problems = append(problems, flows.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
		}
	}
	s.URL = strings.TrimSpace(s.URL)
	fault := addressFault(s.URL)
	require(fault == "", "url", "%s", fault)

	for i, name := range s.EventTypes {
		s.EventTypes[i] = strings.TrimSpace(name)
	}
	slices.Sort(s.EventTypes)
	s.EventTypes = append([]string{}, slices.Compact(s.EventTypes)...)
	require(len(s.EventTypes) <= maxEventTypes, "eventTypes", "may have at most %d types", maxEventTypes)
	require(!slices.ContainsFunc(s.EventTypes, func(name string) bool { return name == "" || len(name) > MaxEventTypeBytes }),
		"eventTypes", "each type must have 1 to %d bytes", MaxEventTypeBytes)
	require(!strings.Contains(strings.Join(s.EventTypes, ""), "*"), "eventTypes", "there are no wildcards: name each type, or none to get all")

	if s.ScheduleSeconds == nil {
		s.ScheduleSeconds = defaults().ScheduleSeconds
	}
	require(len(s.ScheduleSeconds) <= maxRetries, "scheduleSeconds", "may have at most %d waits", maxRetries)
	require(!slices.ContainsFunc(s.ScheduleSeconds, func(wait float64) bool { return wait < 0 || wait > maxDelaySeconds }),
		"scheduleSeconds", "each wait must be from 0 to %d seconds", maxDelaySeconds)
	require(s.TimeoutSeconds >= 0.001 && s.TimeoutSeconds <= maxTimeoutSeconds, "timeoutSeconds", "must be from 0.001 to %d", maxTimeoutSeconds)
	require(s.StopAfterFailures >= 0, "stopAfterFailures", "must be 1 or more, or 0 for never")
	require(s.MaxHeld >= 0, "maxHeld", "must be 0 or more")
	for _, choice := range []string{Hold, Skip} {
		if strings.EqualFold(s.WhenStopped, choice) {
			s.WhenStopped = choice
		}
	}
	require(s.WhenStopped == Hold || s.WhenStopped == Skip, "whenStopped", "must be %s or %s", Hold, Skip)
	return problems
}

// addressFault never quotes the address, which may hold a credential.
func addressFault(address string) string {
	u, err := url.Parse(address)
	switch {
	case len(address) > maxURLBytes:
		return fmt.Sprintf("may have at most %d bytes", maxURLBytes)
	case strings.Contains(address, "{{"):
		return "takes no expressions; type the address itself, which is stored encrypted"
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return "must be an address such as https://example.com/hooks"
	case strings.ContainsFunc(address, unicode.IsSpace):
		return "may have no space in it; write %20 for one"
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return "needs a port from 1 to 65535"
	}
	return ""
}
