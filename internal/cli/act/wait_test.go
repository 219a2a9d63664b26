package act

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/internal/action"
)

func TestAWaitEndsOnlyForAFailureOrAFaultThatLasts(t *testing.T) {
	for name, test := range map[string]struct {
		state    action.State
		lasted   time.Duration
		unread   error
		timedOut bool
		want     string
	}{
		"a long rollout":       {state: action.Waiting, lasted: time.Hour, want: "<nil>"},
		"past the timeout":     {state: action.Waiting, timedOut: true, want: "carries on: why"},
		"a failure":            {state: action.Failed, want: "why"},
		"a new fault":          {state: action.Troubled, lasted: -time.Hour, want: "<nil>"},
		"a fault that lasts":   {state: action.Troubled, lasted: time.Minute, want: "why"},
		"no operator":          {state: action.Unanswered, lasted: time.Hour, want: "has not answered"},
		"no API server":        {state: action.Unanswered, lasted: time.Hour, unread: errors.New("down"), want: "<nil>"},
		"none until a timeout": {state: action.Waiting, unread: errors.New("down"), timedOut: true, want: "unknown: down"},
	} {
		w := waiter{last: action.Verdict{State: test.state, Message: "why"}, since: time.Now().Add(-test.lasted), unread: test.unread}
		if got := fmt.Sprint(w.failure(test.timedOut)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
