package schedule

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
)

func configOf(t *testing.T, text string) Config {
	t.Helper()
	config := Config{TimeZone: "UTC"}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	return config
}

func calendarOf(t *testing.T, text string) *Calendar {
	t.Helper()
	calendar, problems := configOf(t, text).Calendar()
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return calendar
}

func one(recurrence string, days, hours, minutes int, backwards bool, zone string) string {
	return fmt.Sprintf(`{"schedules":[{"recurrence":%q,"days":%d,"hours":%d,"minutes":%d,"backwards":%t}],"timeZone":%q}`,
		recurrence, days, hours, minutes, backwards, zone)
}

func TestDueTimes(t *testing.T) {
	const berlin, layout = "Europe/Berlin", "2006-01-02T15:04"
	// 2027-01-31 is a Sunday. Berlin's clocks change on 28 March and 31 October.
	for name, c := range map[string]struct{ config, from, want string }{
		"none set":           {`{}`, "2027-01-30T00:00", "2027-01-31T00:00 2027-02-01T00:00"},
		"hourly":             {one("Hourly", 0, 0, 15, false, "UTC"), "2027-01-30T23:15", "2027-01-31T00:15 2027-01-31T01:15"},
		"daily":              {one("Daily", 0, 2, 30, false, "UTC"), "2027-01-30T02:29", "2027-01-30T02:30 2027-01-31T02:30"},
		"Sunday is 0":        {one("Weekly", 0, 8, 0, false, "UTC"), "2027-01-27T00:00", "2027-01-31T08:00 2027-02-07T08:00"},
		"Saturday is 6":      {one("Weekly", 6, 8, 0, false, "UTC"), "2027-01-27T00:00", "2027-01-30T08:00"},
		"short months":       {one("Monthly", 31, 6, 0, false, "UTC"), "2028-01-01T00:00", "2028-01-31T06:00 2028-02-29T06:00 2028-03-31T06:00 2028-04-30T06:00"},
		"hour's end":         {one("Hourly", 0, 0, 10, true, "UTC"), "2027-01-30T00:00", "2027-01-30T00:50 2027-01-30T01:50"},
		"day's end":          {one("Daily", 0, 2, 30, true, "UTC"), "2027-01-30T00:00", "2027-01-30T21:30"},
		"week's end":         {one("Weekly", 1, 2, 0, true, "UTC"), "2027-01-27T00:00", "2027-01-29T22:00"},
		"week's start":       {one("Weekly", 6, 2, 0, true, "UTC"), "2027-01-27T00:00", "2027-01-31T22:00"},
		"month's end":        {one("Monthly", 0, 2, 0, true, "UTC"), "2027-01-01T00:00", "2027-01-31T22:00 2027-02-28T22:00"},
		"month's very end":   {one("Monthly", 0, 0, 0, true, "UTC"), "2027-01-01T00:00", "2027-02-01T00:00"},
		"back past a month":  {one("Monthly", 30, 0, 0, true, "UTC"), "2027-01-01T00:00", "2027-01-02T00:00 2027-02-01T00:00"},
		"several":            {`{"schedules":[{"recurrence":"Daily","hours":9},{"recurrence":"Weekly","hours":9},{"recurrence":"Daily","hours":3}]}`, "2027-01-31T00:00", "2027-01-31T03:00 2027-01-31T09:00 2027-02-01T03:00"},
		"skipped 02:30":      {one("Daily", 0, 2, 30, false, berlin), "2027-03-27T00:00", "2027-03-27T01:30 2027-03-28T01:30 2027-03-29T00:30"},
		"repeated 02:30":     {one("Daily", 0, 2, 30, false, berlin), "2027-10-30T00:00", "2027-10-30T00:30 2027-10-31T00:30 2027-11-01T01:30"},
		"between the 02:30s": {`{"cron":"30 2 * * *","timeZone":"Europe/Berlin"}`, "2027-10-31T01:10", "2027-11-01T01:30"},
		"hourly, spring":     {one("Hourly", 0, 0, 30, false, berlin), "2027-03-28T00:00", "2027-03-28T00:30 2027-03-28T01:30 2027-03-28T02:30"},
		"steps, autumn":      {`{"cron":"*/30 * * * *","timeZone":"Europe/Berlin"}`, "2027-10-31T00:00", "2027-10-31T00:30 2027-10-31T01:00 2027-10-31T01:30 2027-10-31T02:00"},
		"date or weekday":    {`{"cron":"0 0 2 * 0"}`, "2027-01-30T00:00", "2027-01-31T00:00 2027-02-02T00:00"},
		"leap day":           {`{"cron":"0 0 29 2 *"}`, "2096-03-01T00:00", "2104-02-29T00:00"},
		"every":              {`{"everySeconds":300}`, "2027-01-30T00:02", "2027-01-30T00:05 2027-01-30T00:10"},
	} {
		from, _ := time.Parse(layout, c.from)
		want := strings.Fields(c.want)
		var got []string
		for _, at := range calendarOf(t, c.config).First(len(want), from) {
			got = append(got, at.Format(layout))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestATimeOfDayComesOnceOnEachDayOfAYear(t *testing.T) {
	start := time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Chatham", "Africa/Cairo"} {
		for _, hour := range []int{0, 1, 2, 3, 23} {
			calendar := calendarOf(t, one("Daily", 0, hour, 15, false, zone))
			times := calendar.First(366, start)
			for i, at := range times[1:] {
				if gap := at.Sub(times[i]); gap < 23*time.Hour || gap > 25*time.Hour || calendar.Next(times[i]) != at {
					t.Fatalf("%s, hour %d: %s follows %s", zone, hour, at, times[i])
				}
			}
		}
	}
}

func TestCronAgreesWithItsParserWhereClocksStayPut(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	field := func(low, high int) string {
		a := low + random.IntN(high-low)
		return []string{"*", "*", fmt.Sprint(a), fmt.Sprintf("*/%d", 2+random.IntN(4)), fmt.Sprintf("%d-%d", a, high)}[random.IntN(5)]
	}
	for range 300 {
		text := strings.Join([]string{field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 6)}, " ")
		spec, err := cron.ParseStandard(text)
		if err != nil {
			t.Fatal(err)
		}
		from := time.Unix(1_800_000_000+random.Int64N(1e8), 0).UTC()
		calendar, want := calendarOf(t, fmt.Sprintf(`{"cron":%q}`, text)), from
		for _, got := range calendar.First(5, from) {
			if want = spec.Next(want); !got.Equal(want) {
				t.Fatalf("%s after %s: got %s, want %s", text, from, got, want)
			}
		}
		if due := calendar.between(from, want); due.count != 5 || !due.last.Equal(want) {
			t.Fatalf("%s after %s: %+v", text, from, due)
		}
	}
}

func TestProblemsNameTheirField(t *testing.T) {
	for config, want := range map[string]string{
		`{"timeZone":"Berlin"}`:                  "TimeZone",
		`{"timeZone":"Local"}`:                   "TimeZone",
		`{"cron":"0 30 2 * * ?"}`:                "Cron",
		`{"cron":"TZ=UTC * * * *"}`:              "Cron",
		`{"cron":"61 * * * *"}`:                  "Cron",
		`{"cron":"0 0 30 2 *"}`:                  "Cron warning",
		`{"cron":"* * * * *","everySeconds":1}`:  "EverySeconds",
		`{"everySeconds":0.0001}`:                "EverySeconds",
		one("Weekly", 7, 0, 0, false, "UTC"):     "Schedules[0].Days",
		one("Monthly", 0, 0, 0, false, "UTC"):    "Schedules[0].Days",
		one("Hourly", 0, 2, 0, false, "UTC"):     "Schedules[0].Hours warning",
		`{"cron":"* * * * *","schedules":[{ }]}`: "Cron",
	} {
		var got []string
		for _, problem := range configOf(t, config).Check() {
			got = append(got, problem.Field+map[bool]string{true: " warning"}[problem.Warning])
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %v, want %s", config, got, want)
		}
	}
}
