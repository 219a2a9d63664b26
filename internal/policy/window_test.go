package policy

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

func TestWindowsOpenAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ name, schedule, zone, now, want string }{
		{"open", "0 9 * * 1-4", "Europe/Berlin", "2026-01-05T09:29:59+01:00", "2026-01-05T09:00:00+01:00"},
		{"just closed, over a weekend", "0 9 * * 1-4", "Europe/Berlin", "2026-01-08T09:30:00+01:00", "2026-01-12T09:00:00+01:00"},
		{"into summer time", "0 9 * * *", "Europe/Berlin", "2026-03-28T12:00:00+01:00", "2026-03-29T09:00:00+02:00"},
		{"a skipped time, east", "30 2 * * *", "Europe/Berlin", "2026-03-29T00:00:00+01:00", "2026-03-29T03:30:00+02:00"},
		{"a skipped time, west", "30 2 * * *", "America/New_York", "2026-03-08T03:45:00-04:00", "2026-03-08T03:30:00-04:00"},
		{"a repeated time", "15 2 * * *", "Europe/Berlin", "2026-10-25T01:00:00+02:00", "2026-10-25T02:15:00+02:00"},
		{"a repeated time opens once", "15 2 * * *", "Europe/Berlin", "2026-10-25T02:20:00+01:00", "2026-10-26T02:15:00+01:00"},
		{"hourly, in the repeated hour", "15 * * * *", "Europe/Berlin", "2026-10-25T02:50:00+02:00", "2026-10-25T02:15:00+01:00"},
		{"no zone", "@daily", "", "2026-06-01T12:00:00+09:00", "2026-06-02T00:00:00Z"},
	} {
		w, err := newWindow(v1alpha1.Window{Schedule: c.schedule, TimeZone: c.zone, Duration: metav1.Duration{Duration: 30 * time.Minute}})
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.Parse(time.RFC3339, c.now)
		if got := w.opening(now).Format(time.RFC3339); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWindowsThatCannotWorkAreErrors(t *testing.T) {
	hour := metav1.Duration{Duration: time.Hour}
	for _, spec := range []v1alpha1.Window{
		{Schedule: "0 9 30 2 *", Duration: hour}, {Schedule: "@every 1h", Duration: hour},
		{Schedule: "TZ=Asia/Tokyo 0 9 * * *", Duration: hour},
		{Schedule: "TZ=", Duration: hour}, {Schedule: "0 9 * * *", TimeZone: "Local", Duration: hour}, {Schedule: "0 9 * * *"},
	} {
		if _, err := newWindow(spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}
