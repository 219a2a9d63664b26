package rollout

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Pace is the fields that decide how fast a Deployment's or DaemonSet's controller replaces pods.
type Pace struct {
	// Type is the strategy's: RollingUpdate, Recreate or OnDelete.
	Type               string
	Surge, Unavailable intstr.IntOrString
	// MinReady and Deadline are minReadySeconds and progressDeadlineSeconds.
	MinReady, Deadline int32
}

// The types of strategy.
const (
	RollingUpdate = "RollingUpdate"
	OnDelete      = "OnDelete"
)

// Paced is what containing a Deployment or DaemonSet needs.
type Paced struct {
	// Live is the pace in force, and Own the user's. They differ while we steer.
	Live, Own Pace
	// Declared names, for each field of the pace, a client whose manifest declares it.
	Declared struct{ Type, Surge, Unavailable, MinReady, Deadline string }
	// NoRoom is true while a quota keeps a Deployment from creating a pod.
	NoRoom bool
	// UpdateRevision is that of a DaemonSet's template, if some pod shows it.
	UpdateRevision string
}

// Pods is how many pods may be added, and how many may be down, as a Deployment's controller rounds them.
func (p Pace) Pods(replicas int32) (surge, unavailable int32) {
	return scaled(p.Surge, replicas, true), scaled(p.Unavailable, replicas, false)
}

func scaled(value intstr.IntOrString, replicas int32, roundUp bool) int32 {
	// The API server has validated the value.
	n, _ := intstr.GetScaledValueFromIntOrPercent(&value, int(replicas), roundUp)
	return int32(min(n, int(replicas)))
}

func wholeSeconds(d time.Duration) int32 { return int32(min(math.Ceil(d.Seconds()), math.MaxInt32/4)) }
