package release_test

import (
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/test/lab"
)

// toLua converts decoded JSON, as Argo CD does for obj.
func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			table.RawSetString(key, toLua(state, member))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}

// health runs the script in Argo CD's interpreter, which by default offers no string library.
func health(t *testing.T, track *v1alpha1.ImageTrack) (status, message string) {
	t.Helper()
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(track)
	if err != nil {
		t.Fatal(err)
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	state.Push(state.NewFunction(lua.OpenBase))
	state.Call(0, 0)
	state.SetGlobal("obj", toLua(state, object))
	if err := state.DoFile(lab.Root("config", "argocd", "health.lua")); err != nil {
		t.Fatal(err)
	}
	result := state.Get(-1)
	return state.GetField(result, "status").String(), state.GetField(result, "message").String()
}

func TestArgoCDHealthOfEachStateOfATrack(t *testing.T) {
	t.Parallel()
	old, pin := image.Digest(digestOf("a")), image.Digest(digestOf("b"))
	type track = v1alpha1.ImageTrack
	fault := func(condition, reason string) func(*track) {
		return func(k *track) {
			ledger.SetCondition(k, condition, ledger.Finding{Reason: reason, Message: "the cause"}, time.Now())
		}
	}
	inGit := func(k *track) {
		k.Spec.Git, k.Status.Git = &v1alpha1.Git{}, &v1alpha1.GitStatus{Digest: pin}
		k.Status.Workloads[0].Digest, k.Status.Workloads[0].Phase = old, v1alpha1.PhasePending
		fault(v1alpha1.ConditionGitSynced, v1alpha1.ReasonSucceeded)(k)
	}
	waitsAtGate := func(k *track) {
		k.Status.Latest.Digest = old
		k.Status.Candidates = []v1alpha1.Candidate{{Sighting: *k.Status.Latest, WaitingFor: "approval"}}
	}
	for name, c := range map[string]struct {
		change          func(*track)
		status, message string
	}{
		"healthy":    {func(*track) {}, "Healthy", "Pinned"},
		"a new spec": {func(k *track) { k.Generation++ }, "Progressing", "not seen"},
		"suspended":  {func(k *track) { k.Spec.Suspend = true }, "Suspended", "spec.suspend"},
		"rolling":    {func(k *track) { k.Status.Workloads[0].Phase = v1alpha1.PhaseRolling }, "Progressing", "Deployment/web"},
		"at a gate":  {waitsAtGate, "Healthy", "approval"},
		"held":       {func(k *track) { waitsAtGate(k); k.Spec.Hold = pin }, "Healthy", "held"},
		"unapplied":  {inGit, "Progressing", "Deployment/web"},
		"failed":     {func(k *track) { k.Status.Workloads[0].Phase = v1alpha1.PhaseFailed }, "Degraded", "Deployment/web"},
		"degraded": {func(k *track) {
			k.Status.Workloads[0].Phase, k.Status.Workloads[0].Reason = v1alpha1.PhaseDegraded, v1alpha1.ReasonDegraded
		}, "Degraded", "Deployment/web"},
		"a conflict":  {func(k *track) { k.Status.Workloads[0].Reason = v1alpha1.ReasonConflict }, "Degraded", "Deployment/web"},
		"a bad spec":  {fault(v1alpha1.ConditionResolved, v1alpha1.ReasonInvalidSpec), "Degraded", "the cause"},
		"locked out":  {fault(v1alpha1.ConditionResolved, v1alpha1.ReasonAuthenticationFailed), "Degraded", "the cause"},
		"no workload": {fault(v1alpha1.ConditionWorkloadsFound, v1alpha1.ReasonWorkloadNotFound), "Progressing", "the cause"},
		"a lost pin":  {func(k *track) { k.Status.Missing = []image.Digest{pin} }, "Degraded", "no longer has"},
		"a first pin at a gate": {func(k *track) {
			waitsAtGate(k)
			k.Status.Pin, k.Status.History, k.Status.Workloads[0].Digest = nil, nil, ""
		}, "Progressing", "approval"},
		"waiting for Argo CD itself": {func(k *track) {
			inGit(k)
			k.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": "shop:imagetrack.dev/ImageTrack:dev/web"}
		}, "Healthy", "waits for Argo CD"},
	} {
		k := &track{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 1}}
		k.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindDeployment, Name: "web"}}
		k.Status = v1alpha1.ImageTrackStatus{
			ObservedGeneration: 1, Latest: &v1alpha1.Sighting{Tag: "dev", Digest: pin}, Pin: &v1alpha1.Pin{Tag: "dev", Digest: pin},
			History: []v1alpha1.HistoryEntry{{Tag: "dev", Digest: pin}},
			Workloads: []v1alpha1.WorkloadStatus{
				{Kind: v1alpha1.KindDeployment, Name: "web", UID: "1", Digest: pin, Phase: v1alpha1.PhaseHealthy},
			},
		}
		c.change(k)
		ledger.Settle(k, time.Now())
		if status, message := health(t, k); status != c.status || !strings.Contains(message, c.message) {
			t.Errorf("%s: %s, %q; want %s with %q", name, status, message, c.status, c.message)
		}
	}
	if status, _ := health(t, &track{ObjectMeta: metav1.ObjectMeta{Generation: 1}}); status != "Progressing" {
		t.Errorf("a track without a status is %s", status)
	}
}

func TestArgoCDComponentAddsTheHealthCheck(t *testing.T) {
	t.Parallel()
	const argoCD = "configMapGenerator: [{name: argocd-cm, literals: [url=kept], options: {disableNameSuffixHash: true}}]\n"
	settings := parse(t, overlay(t, argoCD+"components: [config/argocd]"))["ConfigMap /argocd-cm"]
	data, _, _ := unstructured.NestedStringMap(settings.Object, "data")
	script := read(t, lab.Root("config", "argocd", "health.lua"))
	if data["url"] != "kept" || data["resource.customizations.health.imagetrack.dev_ImageTrack"] != script {
		t.Errorf("argocd-cm holds %v", data)
	}
}
