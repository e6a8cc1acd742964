package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	"github.com/robfig/cron/v3"

	"pinflow/flows"
)

const (
	minutesPerDay = 24 * 60
	allHours      = 1<<24 - 1
	maxSchedules  = 100
	// cronStar is set by the parser in a field that was written as *.
	cronStar = 1 << 63
)

// Config says when a schedule runs.
type Config struct {
	Schedules    []Recurring `widget:"schedules" help:"When to run. With no schedule, Cron or EverySeconds, it runs daily at 00:00."`
	TimeZone     string      `default:"UTC" widget:"time-zone" example:"Europe/Berlin" help:"The zone whose clock the times follow."`
	Cron         string      `example:"30 2 * * MON-FRI" advanced:"true" help:"In place of Schedules: minute, hour, day of the month, month and day of the week (Sunday is 0)."`
	EverySeconds float64     `min:"0" max:"31536000" advanced:"true" help:"In place of Schedules: runs this many seconds apart, at fixed times that a restart does not move."`
}

// Recurring is one of a node's schedules.
type Recurring struct {
	Recurrence string `required:"true" choices:"Hourly,Daily,Weekly,Monthly" help:"How often."`
	Days       int    `min:"0" max:"31" help:"Weekly: 0 (Sunday) to 6. Monthly: 1 to 31; a shorter month uses its last day."`
	Hours      int    `min:"0" max:"23" help:"The hour of the day."`
	Minutes    int    `min:"0" max:"59" help:"The minute of the hour."`
	Backwards  bool   `help:"Counts days, hours and minutes back from the end of the hour, day, week or month."`
}

// Check finds all that is wrong with the times.
func (c Config) Check() []flows.Problem {
	_, problems := c.Calendar()
	return problems
}

// Calendar gives the times. It is of no use if one of the problems is an error.
func (c Config) Calendar() (calendar *Calendar, problems flows.Problems) {
	fail := func(field, format string, args ...any) {
		problems = append(problems, flows.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
	}
	zone, err := time.LoadLocation(c.TimeZone)
	if err != nil || zone == time.Local {
		fail("TimeZone", "%.80q is not a time zone: write a name such as Europe/Berlin, America/New_York or UTC", c.TimeZone)
	}
	calendar = &Calendar{Zone: zone}
	switch {
	case c.Cron != "" && len(c.Schedules) > 0:
		fail("Cron", "set only one of Schedules, Cron and EverySeconds")
	case c.EverySeconds > 0 && (c.Cron != "" || len(c.Schedules) > 0):
		fail("EverySeconds", "set only one of Schedules, Cron and EverySeconds")
	case c.EverySeconds > 0 && c.EverySeconds < 0.1:
		fail("EverySeconds", "must be at least 0.1")
	case c.EverySeconds > 0:
		calendar.every = time.Duration(c.EverySeconds * float64(time.Second)).Round(time.Millisecond)
	case c.Cron != "":
		parsed, err := cronRule(c.Cron)
		if calendar.rules = []rule{parsed}; err != nil {
			fail("Cron", "%v", err)
		} else if problems == nil && calendar.Next(time.Now()).IsZero() {
			problems = append(problems, flows.Problem{Field: "Cron", Message: "names a day that never comes, so it runs only by hand", Warning: true})
		}
	case len(c.Schedules) > maxSchedules:
		fail("Schedules", "a node may have at most %d schedules", maxSchedules)
	default:
		for i, recurring := range c.recurring() {
			calendar.rules = append(calendar.rules, recurring.rule())
			problems = append(problems, recurring.check(fmt.Sprintf("Schedules[%d].", i))...)
		}
	}
	return calendar, problems
}

func (c Config) recurring() []Recurring {
	if len(c.Schedules) == 0 {
		return []Recurring{{Recurrence: "Daily"}}
	}
	return c.Schedules
}

func cronRule(text string) (rule, error) {
	// The parser would also take a zone in front.
	if len(strings.Fields(text)) != 5 || strings.Contains(text, "=") {
		return rule{}, fmt.Errorf("%.80q must have five fields: minute, hour, day of the month, month and day of the week", text)
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return rule{}, fmt.Errorf("is not a cron expression: %w", err)
	}
	spec := parsed.(*cron.SpecSchedule)
	return rule{hours: spec.Hour &^ cronStar, minutes: spec.Minute &^ cronStar, onDay: func(day time.Time) bool {
		date, weekday := has(spec.Dom, day.Day()), has(spec.Dow, int(day.Weekday()))
		either := (spec.Dom|spec.Dow)&cronStar == 0
		return has(spec.Month, int(day.Month())) && (date && weekday || either && (date || weekday))
	}}, nil
}

func (r Recurring) check(path string) (problems []flows.Problem) {
	switch {
	case r.Recurrence == "Weekly" && r.Days > 6:
		problems = append(problems, flows.Problem{Field: path + "Days", Message: "must be from 0 (Sunday) to 6 in a weekly schedule"})
	case r.Recurrence == "Monthly" && r.Days == 0 && !r.Backwards:
		problems = append(problems, flows.Problem{Field: path + "Days", Message: "must be from 1 to 31 in a monthly schedule"})
	case r.Days > 0 && slices.Contains([]string{"Hourly", "Daily"}, r.Recurrence):
		problems = append(problems, flows.Problem{Field: path + "Days", Message: "counts only in a weekly or monthly schedule", Warning: true})
	}
	if r.Recurrence == "Hourly" && r.Hours > 0 {
		problems = append(problems, flows.Problem{Field: path + "Hours", Message: "does not count in an hourly schedule; for every few hours use Cron", Warning: true})
	}
	return problems
}

func (r Recurring) rule() rule {
	days, minute := r.Days, r.Hours*60+r.Minutes
	if r.Backwards && minute > 0 {
		days, minute = days+1, minutesPerDay-minute
	}
	made := rule{hours: 1 << (minute / 60), minutes: 1 << (minute % 60), onDay: func(time.Time) bool { return true }}
	switch r.Recurrence {
	case "Hourly":
		made.hours = allHours
	case "Weekly":
		if r.Backwards {
			days = (7 - days) % 7
		}
		made.onDay = func(day time.Time) bool { return int(day.Weekday()) == days }
	case "Monthly":
		made.onDay = func(day time.Time) bool { return day.Day() == dayOfMonth(day, days, r.Backwards) }
	}
	return made
}

func dayOfMonth(month time.Time, days int, backwards bool) int {
	last := time.Date(month.Year(), month.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	switch {
	case !backwards:
		return min(days, last)
	case days == 0: // one month's end is the next one's start
		return 1
	}
	return max(last+1-days, 1)
}

// String says in a few words when it runs.
func (c Config) String() string {
	if c.EverySeconds > 0 {
		return "Every " + lengthText(c.EverySeconds)
	}
	parts := []string{"Cron " + c.Cron}
	if c.Cron == "" {
		parts = nil
		for _, recurring := range c.recurring() {
			parts = append(parts, recurring.String())
		}
	}
	return strings.Join(parts, "; ")
}

func lengthText(seconds float64) string {
	switch whole := int(seconds); {
	case float64(whole) == seconds && whole%3600 == 0:
		return fmt.Sprintf("%d h", whole/3600)
	case float64(whole) == seconds && whole%60 == 0:
		return fmt.Sprintf("%d min", whole/60)
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64) + " s"
}

func (r Recurring) String() string {
	clock := fmt.Sprintf("%02d:%02d", r.Hours, r.Minutes)
	switch {
	case r.Recurrence == "Hourly" && r.Backwards:
		return fmt.Sprintf("Hourly, %d min before the end", r.Minutes)
	case r.Recurrence == "Hourly":
		return fmt.Sprintf("Hourly at :%02d", r.Minutes)
	case r.Recurrence == "Daily" && r.Backwards:
		return "Daily, " + clock + " before the end"
	case r.Recurrence == "Daily":
		return "Daily at " + clock
	case r.Backwards:
		return fmt.Sprintf("%s, %d d %s before the end", r.Recurrence, r.Days, clock)
	case r.Recurrence == "Weekly":
		return fmt.Sprintf("%ss at %s", time.Weekday(r.Days), clock)
	}
	return fmt.Sprintf("Monthly on day %d at %s", r.Days, clock)
}
