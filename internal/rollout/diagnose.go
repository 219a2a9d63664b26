package rollout

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// FaultKind classifies why a pod does not work.
type FaultKind string

// The kinds of fault.
const (
	// FaultCrashLoop is a container that has exited at least twice.
	FaultCrashLoop FaultKind = "CrashLoop"
	// FaultImageMissing is an image that the registry says it does not have.
	FaultImageMissing FaultKind = "ImageMissing"
	// FaultPlatform is an image that is not built for the node.
	FaultPlatform FaultKind = "WrongPlatform"
	// FaultPull is any other failed pull.
	FaultPull FaultKind = "PullFailed"
	// FaultNeverPull is an image that is not on the node, under the pull policy Never.
	FaultNeverPull FaultKind = "NeverPull"
	// FaultCannotStart is an image from which the runtime cannot make a container.
	FaultCannotStart FaultKind = "CannotStart"
	// FaultNotReady is a container that runs without becoming Ready.
	FaultNotReady FaultKind = "NotReady"
	// FaultCheck is a failed check.
	FaultCheck FaultKind = "CheckFailed"
	// FaultOther is a cause outside the containers' images: scheduling, volumes, configuration, the node.
	FaultOther FaultKind = "Other"
)

// retryGrace lets the kubelet try once more, ten seconds on, before a fault
// that may be a hiccup fails a rollout.
const retryGrace = 15 * time.Second

// RecentCrash is how long the kubelet holds a crash against a container.
const RecentCrash = 10 * time.Minute

// Fault says why a pod does not work.
type Fault struct {
	Kind FaultKind
	// Containers are the containers that show the fault.
	Containers []string
	// Cause reads on from "pod NAME: ". It holds no counter or time.
	Cause string
}

// Diagnose explains a pod that is not Ready, or that is Ready between crashes.
// It counts crashes after since only, and returns false for a pod that works.
func Diagnose(p *Pod, since time.Time) (Fault, bool) {
	var worst Fault
	for i := range p.Containers {
		c := &p.Containers[i]
		kind, cause := diagnoseContainer(c, since)
		switch {
		case kind == "":
		case kind == worst.Kind:
			worst.Containers = append(worst.Containers, c.Name)
		case worst.Kind == "" || worst.Kind == FaultNotReady:
			worst = Fault{Kind: kind, Containers: []string{c.Name}, Cause: "container " + c.Name + " " + cause}
		}
	}
	switch {
	case worst.Kind != "" && worst.Kind != FaultNotReady:
		return worst, true
	case p.Ready:
		return Fault{}, false
	}
	// A container that waits for its configuration explains its unready neighbours too.
	for i := range p.Containers {
		if c := &p.Containers[i]; c.Waiting == "CreateContainerConfigError" {
			cause := "container " + c.Name + " cannot be configured: " + plaintext.Line(c.Message, maxNodeText)
			return Fault{Kind: FaultOther, Cause: cause}, true
		}
	}
	switch {
	case p.Trouble != "":
		return Fault{Kind: FaultOther, Cause: p.Trouble}, true
	case worst.Kind != "":
		return worst, true
	default:
		return Fault{Kind: FaultOther, Cause: "it is not Ready, and its containers do not say why (look at its events and its node)"}, true
	}
}

func diagnoseContainer(c *PodContainer, since time.Time) (FaultKind, string) {
	switch c.Waiting {
	case "ErrImagePull", "ImagePullBackOff":
		cause := pullError(c.Message)
		switch {
		case strings.Contains(cause, "no match for platform"):
			return FaultPlatform, "cannot pull its image: it is not built for the node's platform"
		case NotInRegistry(cause):
			return FaultImageMissing, "cannot pull its image: the registry does not have it"
		default:
			return FaultPull, "cannot pull its image: " + plaintext.Line(cause, maxNodeText)
		}
	case "ErrImageNeverPull":
		return FaultNeverPull, "has the pull policy Never, and its image is not on the node"
	case "InvalidImageName", "CreateContainerError", "RunContainerError", "SignatureValidationFailed":
		if nodeTrouble.MatchString(c.Message) {
			return FaultOther, "cannot start on its node: " + plaintext.Line(c.Message, maxNodeText)
		}
		if c.Restarts == 0 {
			return FaultCannotStart, "cannot start: " + c.Waiting
		}
	case "CreateContainerConfigError":
		if strings.Contains(c.Message, "runAsNonRoot and image") {
			return FaultCannotStart, "cannot start: runAsNonRoot is set, and the image has no numeric non-root user"
		}
	}
	if c.Waiting == "CrashLoopBackOff" || c.Restarts >= 1 && c.down() || c.Restarts >= 2 && c.LastExit.At.After(since) {
		return FaultCrashLoop, "keeps crashing" + c.LastExit.describe()
	}
	if !c.Started.IsZero() && !c.Ready {
		return FaultNotReady, "runs but does not become Ready"
	}
	return "", ""
}

// pullError drops what the kubelet adds while it backs off, so that the cause
// reads the same in both states, and the runtime's repetitions of the image's name.
func pullError(message string) string {
	if _, cause, ok := strings.Cut(message, "ErrImagePull: "); ok {
		message = cause
	}
	if _, cause, ok := strings.Cut(message, "desc = "); ok {
		message = cause
	}
	if i := strings.LastIndex(message, `": `); i >= 0 {
		message = message[i+len(`": `):]
	}
	return localAddress.ReplaceAllString(message, "")
}

// NotInRegistry reports whether a pull's error is the registry's word that it lacks the image or a part of it.
// Much else ends in "not found": a host, a credential helper, a token service, a layer in the node's own store.
func NotInRegistry(message string) bool { return notInRegistry.MatchString(pullError(message)) }

var (
	notInRegistry = regexp.MustCompile(`^(\S+/\S+: )?not found$|(from remote|content at \S+ not found): not found$|manifest unknown`)
	nodeTrouble   = regexp.MustCompile(`no space left on device|deadline exceeded|is reserved for|too many open files`)
)

// localAddress matches the ephemeral end of a connection in a network error.
var localAddress = regexp.MustCompile(`\S+:\d+->`)

func (e Exit) describe() string {
	switch {
	case e == Exit{}:
		return ""
	case e.Reason == "" || e.Reason == "Error" || e.Reason == "Completed":
		return fmt.Sprintf(" (exit code %d)", e.Code)
	default:
		return fmt.Sprintf(" (%s, exit code %d)", e.Reason, e.Code)
	}
}

// hopeless reports whether waiting longer for the pod is pointless.
func (f Fault) hopeless(p *Pod, now time.Time) bool {
	switch f.Kind {
	case FaultCrashLoop, FaultPlatform, FaultNeverPull:
		return true
	case FaultImageMissing, FaultCannotStart:
		return p.retried(now)
	default:
		return false
	}
}

func (p *Pod) retried(now time.Time) bool { return now.Sub(later(p.Created, p.Accepted)) >= retryGrace }

// blamed drops the containers from a fault that says nothing about their images.
func (f Fault) blamed() Fault {
	if f.Kind == FaultPull || f.Kind == FaultNeverPull || f.Kind == FaultOther {
		f.Containers = nil
	}
	return f
}
