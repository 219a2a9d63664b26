package probe

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/secrets"
	"imagetrack.dev/imagetrack/test/lab"
)

// ask sends a query, with a Secret unless that is nil.
func ask(t *testing.T, guard netguard.Guard, query check.Query, secret map[string][]byte) check.Sample {
	stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "auth"}, Data: secret}
	if secret != nil {
		query.Spec.SecretRef = &v1alpha1.SecretRef{Name: "auth"}
	}
	q := newQuerier(secrets.NewStore(fake.NewFakeClient(stored)), guard)
	q.timeout = lab.Patience
	return q.ask(t.Context(), "dev", query)
}

func queryOf(url, text string) check.Query {
	return check.Query{ID: "id", Spec: &v1alpha1.PrometheusCheck{URL: url}, Text: text}
}

func wantProblem(t *testing.T, got check.Sample, reason, text string) {
	t.Helper()
	if got.Problem.Reason != reason || !strings.Contains(got.Problem.Message, text) {
		t.Errorf("got %+v, want %s with %q", got, reason, text)
	}
}

func TestWhatARealPrometheusAnswersIsUnderstood(t *testing.T) {
	t.Parallel()
	started := time.Now()
	server := lab.StartPrometheus(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "errors{pod=\"a\"} 0\nerrors{pod=\"b\"} 2.5\n")
	}))
	server.WaitForSeries("errors")
	nothing := check.Sample{Low: math.Inf(1), High: math.Inf(-1)}
	manyPods := `last_over_time(errors{pod=~"` + strings.Repeat("web-5d78c9869d-x7k2p|", 2000) + `b"}[1m])`
	for text, want := range map[string]check.Sample{
		"last_over_time(errors[1m])": {Series: 2, Low: 0, High: 2.5},
		manyPods:                     {Series: 1, Low: 2.5, High: 2.5},
		"1e-3":                       {Series: 1, Low: 0.001, High: 0.001},
		"1/0":                        {Series: 1, Low: math.Inf(1), High: math.Inf(1)},
		"nothing":                    nothing,
		"last_over_time(errors[1m]) / last_over_time(errors[1m])": {Series: 1, Low: 1, High: 1, NaN: true},
	} {
		if got := ask(t, netguard.Guard{}, queryOf(server.URL+"/", text), nil); got != want {
			t.Errorf("%.60s gives %+v, want %+v", text, got, want)
		}
	}
	past := queryOf(server.URL, "last_over_time(errors[1m])")
	past.Before = started.Add(-time.Second)
	if got := ask(t, netguard.Guard{}, past, nil); got != nothing {
		t.Errorf("before the first scrape there is %+v", got)
	}

	for text, want := range map[string]string{"sum(": "parse error", "errors[1m]": `a "matrix"`, `"text"`: `a "string"`} {
		wantProblem(t, ask(t, netguard.Guard{}, queryOf(server.URL, text), nil), v1alpha1.ReasonInvalidCheck, want)
	}
	wantProblem(t, ask(t, netguard.Guard{}, queryOf(server.URL+"/graph", "1"), nil), v1alpha1.ReasonInvalidCheck, "check the url")
	server.Kill()
	wantProblem(t, ask(t, netguard.Guard{}, queryOf(server.DirectURL(), "1"), nil), v1alpha1.ReasonCheckUnknown, "refused the connection")
}

const one = `"data": {"resultType": "scalar", "result": [0, "1"]}`

func serve(t *testing.T, handler http.HandlerFunc) (*lab.Tap, string) {
	tap, host := lab.StartTap(t, handler, nil)
	return tap, "http://" + host
}

func TestAnAnswerThatCannotBeTrustedIsUnknown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status       int
		body, reason string
		text         string
	}{
		{200, `{"status": "success", "warnings": ["PromQL info: not a counter"], ` + one + `}`, "", ""},
		{200, `{"status": "success", "warnings": ["store\u001b is down"], ` + one + `}`, v1alpha1.ReasonCheckUnknown, "(store is down)"},
		{200, `{"status": "success", "data": {"resultType": "vector", "result": [{"histogram": []}]}}`,
			v1alpha1.ReasonInvalidCheck, "plain"},
		{200, `<html>`, v1alpha1.ReasonInvalidCheck, "check the url"},
		{200, strings.Repeat(" ", maxAnswer+1), v1alpha1.ReasonInvalidCheck, "limit of 2 MiB"},
		{503, `{"status": "error", "errorType": "timeout"}`, v1alpha1.ReasonCheckUnknown, "answered 503"},
		{401, ``, v1alpha1.ReasonAuthenticationFailed, "bearerToken"},
	} {
		_, url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		wantProblem(t, ask(t, netguard.Guard{}, queryOf(url, "1"), nil), c.reason, c.text)
	}
}

func TestTheSecretIsSentToTheServerAlone(t *testing.T) {
	t.Parallel()
	elsewhere, other := serve(t, func(http.ResponseWriter, *http.Request) {})
	ca := lab.NewCA(t)
	_, host := lab.StartTap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case r.Header.Get("Authorization") == "Bearer token", user+":"+password == "me:pass word":
			_, _ = fmt.Fprintf(w, `{"status": "success", %s}`, one)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}), ca.ServerConfig(t))
	token := map[string][]byte{"ca.crt": ca.PEM, "bearerToken": []byte("\ufefftoken\r\n")}
	for _, c := range []struct {
		path         string
		secret       map[string][]byte
		reason, text string
	}{
		{"", token, "", ""},
		{"", map[string][]byte{"ca.crt": ca.PEM, "username": []byte("me"), "password": []byte("pass word\n")}, "", ""},
		{"", map[string][]byte{"ca.crt": ca.PEM}, v1alpha1.ReasonAuthenticationFailed, "answered 401"},
		{"", map[string][]byte{"token": []byte("token")}, v1alpha1.ReasonInvalidSecret, "add bearerToken"},
		{"", nil, v1alpha1.ReasonCheckUnknown, "ca.crt of the Secret that secretRef names"},
		{"/moved", token, v1alpha1.ReasonInvalidCheck, "answered 307"},
	} {
		wantProblem(t, ask(t, netguard.Guard{}, queryOf("https://"+host+c.path, "1"), c.secret), c.reason, c.text)
	}
	guard, err := netguard.New([]string{host})
	if err != nil {
		t.Fatal(err)
	}
	wantProblem(t, ask(t, guard, queryOf(other, "1"), nil), v1alpha1.ReasonHostNotAllowed, "--allowed-hosts")
	if requests := elsewhere.Requests(); len(requests) > 0 {
		t.Errorf("the other server got %v", requests)
	}
}

func TestSamplingWaitsForNoAnswerAndForgetsWhatIsNoLongerChecked(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	tap, url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		<-answer
		_, _ = fmt.Fprintf(w, `{"status": "success", %s}`, one)
	})
	p, w := New(t.Context(), nil, nil, nil, netguard.Guard{}, clock.RealClock{}), Workload{Name: "web"}
	do := func(queries ...check.Query) check.Readings {
		if err := p.Do(t.Context(), w, check.Evidence{}, check.Work{Queries: queries}); err != nil {
			t.Fatal(err)
		}
		return p.Observe(t.Context(), w, nil).Readings["id"]
	}
	do(queryOf(url, "1"))
	if !do(queryOf(url, "1")).Asking {
		t.Error("no answer is awaited")
	}
	close(answer)
	for range 5 {
		lab.Eventually(t, "an answer", func() error {
			if do(queryOf(url, "")).Asking {
				return io.ErrNoProgress
			}
			return nil
		})
		do(queryOf(url, "1"))
	}
	if kept, asked := len(do(queryOf(url, "")).Samples), len(tap.Requests()); kept != 3 || asked > 6 {
		t.Errorf("%d samples are kept of %d", kept, asked)
	}
	if do(); len(p.memories) > 0 {
		t.Errorf("it remembers %v", p.memories)
	}
}
