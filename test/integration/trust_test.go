package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// tenants is one operator that serves two namespaces. The owner has the
// credentials of a private registry and a private repository; the other has none.
type tenants struct {
	owner, other *gitWorld
}

func newTenants(t *testing.T) tenants {
	t.Helper()
	owner := &gitWorld{
		t: t, ns: cluster.Namespace(t),
		registry: lab.StartRegistry(t, lab.RegistryOptions{Username: "robot", Password: "registry-password", Bearer: true}),
		server:   lab.StartGit(t, lab.GitOptions{Username: "bot", Password: "git-password"}),
	}
	owner.first = owner.push()
	owner.repo = owner.server.Create("team/deploy", lab.Files{"app.yaml": podManifest(owner.registry.Ref(devTag))})
	owner.ns.SetSecret("git-auth", owner.server.Secret())
	owner.ns.SetSecret("pull", owner.registry.PullSecret())
	other := *owner
	other.ns = cluster.Namespace(t)
	owner.operator = cluster.StartOperator(t, "--watch-namespaces="+owner.ns.Name+","+other.ns.Name)
	owner.start(withPullSecret)
	return tenants{owner, &other}
}

func withPullSecret(spec *v1alpha1.ImageTrackSpec) {
	spec.Registry.SecretRef = &v1alpha1.SecretRef{Name: "pull"}
}

func TestATrackWithoutCredentialsLearnsNothingFromAnothersLookUp(t *testing.T) {
	t.Parallel()
	both := newTenants(t)
	owner, other := both.owner, both.other
	expectIgnorance := func(reason string) {
		t.Helper()
		other.waitForFalse(v1alpha1.ConditionReady, reason)
		latest := owner.advance()
		if status := other.ns.Track("app").Status; status.Latest != nil || status.Pin != nil {
			t.Fatalf("it has %+v and %+v", status.Latest, status.Pin)
		}
		if told := other.ns.Kubectl("get", "itrack,events", "-o", "yaml"); strings.Contains(told, latest.Short()) {
			t.Fatalf("it was told the digest: %s", told)
		}
	}

	other.ns.Create(lab.Track("app", owner.registry.Ref(devTag)))
	expectIgnorance(v1alpha1.ReasonAuthenticationFailed)

	// The owner's Secret has this name too.
	other.change(withPullSecret)
	expectIgnorance(v1alpha1.ReasonSecretNotFound)

	other.ns.SetSecret("pull", lab.PullSecret(owner.registry.Host, "robot", "a-guess"))
	expectIgnorance(v1alpha1.ReasonAuthenticationFailed)

	other.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = owner.first })
	expectIgnorance(v1alpha1.ReasonAuthenticationFailed)
}

func TestATrackWithoutCredentialsGainsNothingFromAnothersCloneOrCommit(t *testing.T) {
	t.Parallel()
	both := newTenants(t)
	owner, other := both.owner, both.other
	public := lab.StartRegistry(t, lab.RegistryOptions{})
	public.Push("tools:dev", lab.Image{})
	unpinned := podManifest(public.Ref("tools:dev"))
	owner.repo.Commit("Add the tools", lab.Files{"private-name.yaml": unpinned})
	expectNoGain := func(reason string) {
		t.Helper()
		other.waitForFalse(v1alpha1.ConditionReady, reason)
		public.Push("tools:dev", lab.Image{})
		owner.advance()
		if got := owner.repo.Read("private-name.yaml"); got != unpinned {
			t.Fatalf("its pin was committed:\n%s", got)
		}
		told := other.ns.Kubectl("get", "itrack,events", "-o", "yaml")
		if strings.Contains(told, "private-name") ||
			slices.ContainsFunc(owner.repo.Log(), func(c lab.Commit) bool { return strings.Contains(told, c.Hash[:12]) }) {
			t.Fatalf("it was told of a file or a commit: %s", told)
		}
	}

	track := lab.Track("app", public.Ref("tools:dev"))
	track.Spec.Git = &v1alpha1.Git{URL: owner.repo.URL}
	other.ns.Create(track)
	expectNoGain(v1alpha1.ReasonAuthenticationFailed)

	other.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Git.SecretRef = &v1alpha1.SecretRef{Name: "git-auth"} })
	expectNoGain(v1alpha1.ReasonSecretNotFound)

	other.ns.SetSecret("git-auth", map[string][]byte{"username": []byte("bot"), "password": []byte("a-guess")})
	expectNoGain(v1alpha1.ReasonAuthenticationFailed)

	other.ns.SetSecret("git-auth", owner.server.Secret())
	owner.repo.WaitFor("private-name.yaml", "@sha256:")
}

func TestAnOlderTrackWithoutCredentialsClaimsNoReference(t *testing.T) {
	t.Parallel()
	both := newTenants(t)
	owner, other := both.owner, both.other
	owner.ns.Delete(owner.ns.Track("app"))
	other.ns.SetSecret("pull", owner.registry.PullSecret())
	squatter := other.track("app", devTag)
	withPullSecret(&squatter.Spec)
	squatter.Spec.Git.SecretRef = nil
	other.ns.Create(squatter)
	other.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonAuthenticationFailed)

	// Ages are in whole seconds, and so are the checks of the branch.
	other.expectNoCommit()
	owner.start(withPullSecret)
	owner.advance()
}

func TestATrackChangesOnlyItsOwnImageInItsOwnNamespace(t *testing.T) {
	t.Parallel()
	home, away := cluster.Namespace(t), cluster.Namespace(t)
	operator := cluster.StartOperator(t, "--watch-namespaces="+home.Name+","+away.Name)
	registry := lab.StartRegistry(t, lab.RegistryOptions{})
	digest := registry.Push(devTag, lab.Image{})
	away.Create(lab.Deployment("web", registry.Ref(devTag), 0), lab.Deployment("elsewhere", registry.Ref(devTag), 0))
	home.Create(lab.Deployment("web", registry.Ref(devTag), 0), lab.Deployment("lookalike", registry.Ref("team/app-admin:dev"), 0))

	track := lab.Track("app", registry.Ref(devTag))
	track.Spec.Workloads = []v1alpha1.WorkloadSelector{
		{Kind: v1alpha1.KindDeployment, Selector: &metav1.LabelSelector{}},
		{Kind: v1alpha1.KindDeployment, Name: "elsewhere"},
		{Kind: v1alpha1.KindDeployment, Name: "lookalike"},
	}
	home.Create(track)
	home.WaitForCondition("app", v1alpha1.ConditionWorkloadsFound, metav1.ConditionFalse, "")
	lab.WaitFor(home, "web", "the pin", func(d *appsv1.Deployment) error {
		return lacksWords(d.Spec.Template.Spec.Containers[0].Image, string(digest))
	})
	awaitPinned(home, "app", registry.Push(devTag, lab.Image{}))
	for _, write := range operator.Writes() {
		if strings.Contains(write.URI, away.Name) || strings.Contains(write.URI, "lookalike") {
			t.Errorf("the operator sent %s", write)
		}
	}
}

func TestSecretsAreReadOneByOneAndNeverTold(t *testing.T) {
	t.Parallel()
	owner := newTenants(t).owner
	owner.ns.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "unrelated"}})
	owner.advance()

	read := map[string]bool{}
	for _, request := range owner.operator.API.Requests() {
		if _, name, ok := strings.Cut(request.URI, "/secrets"); ok {
			read[request.Method+" "+name] = true
		}
	}
	if got := fmt.Sprint(read); got != "map[GET /git-auth:true GET /pull:true]" {
		t.Errorf("the requests for Secrets were %s", got)
	}
	account := "--as=system:serviceaccount:" + lab.OperatorNamespace + ":" + lab.OperatorAccount
	for _, verb := range []string{"list", "watch"} {
		answer, _ := cluster.KubectlCommand(t, "auth", "can-i", verb, "secrets", "-n", owner.ns.Name, account).Output()
		if string(answer) != "no\n" {
			t.Errorf("may the operator %s Secrets? %s", verb, answer)
		}
	}
	told := owner.operator.Log() + owner.ns.Kubectl("get", "itrack,events", "-o", "yaml") + owner.repo.Git("log")
	if strings.Contains(told, "git-password") || strings.Contains(told, "registry-password") {
		t.Errorf("a password was told: %s", told)
	}
}

func TestAllowedHostsCoverEveryWayOut(t *testing.T) {
	t.Parallel()
	outside, outsideHost := lab.StartTap(t, http.NotFoundHandler(), nil)
	serve := func(handler http.HandlerFunc) string {
		_, host := lab.StartTap(t, handler, nil)
		return host
	}
	redirector := serve(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+outsideHost+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	})
	challenger := serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+outsideHost+`/token",service="registry"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	ns, registry, server := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{}), lab.StartGit(t, lab.GitOptions{})
	ns.StartOperator("--allowed-hosts=" + strings.Join([]string{registry.Host, server.Host, redirector, challenger}, ","))
	registry.Push(devTag, lab.Image{})
	identity, _ := lab.NewSSHKey(t)
	_, hostKey := lab.NewSSHKey(t)
	ns.SetSecret("token", map[string][]byte{"username": []byte("bot"), "password": []byte("token")})
	ns.SetSecret("ssh", map[string][]byte{"identity": identity, "known_hosts": []byte(knownhosts.Line([]string{outsideHost}, hostKey))})

	git := func(url, secret, api string) func(*v1alpha1.ImageTrackSpec) {
		return func(spec *v1alpha1.ImageTrackSpec) {
			spec.Git = &v1alpha1.Git{URL: url, SecretRef: &v1alpha1.SecretRef{Name: secret}}
			if api != "" {
				spec.Git.PullRequest = &v1alpha1.PullRequest{Provider: "gitea", APIURL: "http://" + api + "/api/v1"}
			}
		}
	}
	repo := func(name string) string {
		return server.Create("team/"+name, lab.Files{"app.yaml": podManifest(registry.Ref(devTag))}).URL
	}
	ways := map[string]func(*v1alpha1.ImageTrackSpec){
		"registry":          func(spec *v1alpha1.ImageTrackSpec) { spec.Image = outsideHost + "/" + devTag },
		"endpoint":          func(spec *v1alpha1.ImageTrackSpec) { spec.Registry.Endpoint = outsideHost },
		"registry-redirect": func(spec *v1alpha1.ImageTrackSpec) { spec.Image = redirector + "/" + devTag },
		"token-realm":       func(spec *v1alpha1.ImageTrackSpec) { spec.Image = challenger + "/" + devTag },
		"git":               git("http://"+outsideHost+"/team/deploy.git", "token", ""),
		"git-redirect":      git("http://"+redirector+"/team/deploy.git", "token", ""),
		"ssh":               git("ssh://git@"+outsideHost+"/team/deploy.git", "ssh", ""),
		"forge":             git(repo("forge"), "token", outsideHost),
		"forge-redirect":    git(repo("redirect"), "token", redirector),
		"mirror": func(spec *v1alpha1.ImageTrackSpec) {
			spec.Retention = &v1alpha1.Retention{
				Mirror: &v1alpha1.Mirror{Repository: outsideHost + "/backup", RegistryAccess: v1alpha1.RegistryAccess{Insecure: true}},
			}
		},
	}
	for name, spoil := range ways {
		track := lab.Track(name, registry.Ref(devTag))
		spoil(&track.Spec)
		ns.Create(track)
	}
	for name := range ways {
		switch name {
		case "mirror":
			awaitExplained(t, ns, name, v1alpha1.ConditionRetained, v1alpha1.ReasonRetentionFailed,
				outsideHost+" is not in the operator's --allowed-hosts")
		case "forge-redirect":
			// A forge's token follows no redirect to another host, allowed or not.
			awaitExplained(t, ns, name, v1alpha1.ConditionReady, v1alpha1.ReasonPullRequestRefused, "redirects to http://"+outsideHost)
		default:
			awaitExplained(t, ns, name, v1alpha1.ConditionReady, v1alpha1.ReasonHostNotAllowed,
				outsideHost+" is not in the operator's --allowed-hosts")
		}
	}
	if requests := outside.Requests(); len(requests) > 0 {
		t.Errorf("the host outside the list got %v", requests)
	}
}
