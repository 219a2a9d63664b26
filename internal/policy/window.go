package policy

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // The operator's image has no zone files.

	"github.com/robfig/cron/v3"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

const (
	// maxClockShift exceeds every daylight-saving change.
	maxClockShift = 3 * time.Hour
	everyHour     = 1<<24 - 1
)

// window matches its schedule against the wall clock, held as a time in UTC,
// and only then places it in the zone: cron libraries drop a time that a clock
// change skips.
type window struct {
	schedule *cron.SpecSchedule
	duration time.Duration
	zone     *time.Location
}

func newWindow(spec v1alpha1.Window) (window, error) {
	parsed, err := cron.ParseStandard("TZ=UTC " + spec.Schedule)
	schedule, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return window{}, fmt.Errorf(`schedule %q is not a cron expression: `+
			`write minute, hour, day, month and weekday (0 to 6), as in "0 9 * * 1-4"`, spec.Schedule)
	}
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return window{}, fmt.Errorf("schedule %q never occurs: check its day and month", spec.Schedule)
	}
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil || spec.TimeZone == "Local" {
		return window{}, fmt.Errorf("timeZone %q is unknown: write an IANA name such as Europe/Berlin", spec.TimeZone)
	}
	if spec.Duration.Duration <= 0 {
		return window{}, errors.New("duration is zero, so the window never opens: write one such as 6h")
	}
	return window{schedule: schedule, duration: spec.Duration.Duration, zone: zone}, nil
}

// opening returns the start of the window that is open at now, else of the next one.
func (w window) opening(now time.Time) time.Time {
	earliest := now.Add(-w.duration)
	wall := earliest.UTC().Add(w.offset(earliest) - maxClockShift)
	var first, firstWall time.Time
	for {
		wall = w.schedule.Next(wall)
		if wall.IsZero() || !first.IsZero() && wall.Sub(firstWall) > maxClockShift {
			return first.In(w.zone)
		}
		for _, start := range w.instants(wall) {
			if !start.After(earliest) {
				continue
			}
			if first.IsZero() {
				first, firstWall = start, wall
			} else if start.Before(first) {
				first = start
			}
		}
	}
}

// instants places a wall-clock time in the zone. A skipped time is as late as
// the clock jumped. A repeated one counts once, unless the schedule is hourly.
func (w window) instants(wall time.Time) []time.Time {
	before, after := w.offset(wall.Add(-24*time.Hour)), w.offset(wall.Add(24*time.Hour))
	early, late := wall.Add(-before), wall.Add(-after)
	switch earlyExists, lateExists := w.offset(early) == before, w.offset(late) == after; {
	case earlyExists && lateExists && w.schedule.Hour&everyHour == everyHour:
		return []time.Time{early, late}
	case lateExists && !earlyExists:
		return []time.Time{late}
	default:
		return []time.Time{early}
	}
}

func (w window) offset(t time.Time) time.Duration {
	_, seconds := t.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}
