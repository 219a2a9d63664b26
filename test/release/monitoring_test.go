package release_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

type rule struct {
	Record string `json:"record"`
	Expr   string `json:"expr"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type ruleFile struct {
	Groups []group `json:"groups"`
}

func alertQueries(t *testing.T) (queries []string) {
	t.Helper()
	var alerts struct{ Spec ruleFile }
	readYAML(t, lab.Root("config", "prometheus", "rules.yaml"), &alerts)
	for _, group := range alerts.Spec.Groups {
		for _, rule := range group.Rules {
			queries = append(queries, rule.Expr)
		}
	}
	return queries
}

func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []rule }
	}
	if err := json.Unmarshal([]byte(read(t, lab.Root("config", "prometheus", "dashboard.json"))), &dashboard); err != nil {
		t.Fatal(err)
	}
	variables := strings.NewReplacer("$__rate_interval", "5m", "$__range", "6h", "$job", "imagetrack")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAlertsFireOnTroubleAlone(t *testing.T) {
	t.Parallel()
	promtool, dir := lab.SystemTool(t, "promtool"), t.TempDir()
	var alerts struct{ Spec json.RawMessage }
	readYAML(t, lab.Root("config", "prometheus", "rules.yaml"), &alerts)
	lab.Output(t, exec.Command(promtool, "check", "rules", lab.WriteFile(t, dir, "rules.yaml", alerts.Spec)))
	lab.Output(t, exec.Command(promtool, "test", "rules", lab.WriteFile(t, dir, "alerts.yaml", []byte(read(t, "testdata/alerts.yaml")))))
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	queries := group{Name: "dashboard"}
	for i, query := range dashboardQueries(t) {
		queries.Rules = append(queries.Rules, rule{Record: fmt.Sprintf("query%d", i), Expr: query})
	}
	data, err := json.Marshal(ruleFile{Groups: []group{queries}})
	if err != nil {
		t.Fatal(err)
	}
	lab.Output(t, exec.Command(lab.SystemTool(t, "promtool"), "check", "rules", lab.WriteFile(t, t.TempDir(), "rules.yaml", data)))
}

func TestQueriesAndManualMatchWhatTheOperatorExports(t *testing.T) {
	t.Parallel()
	scrape := scrapeAfterAPoll(t, lab.Binary(t))

	// Every name with an underscore that is not called is a metric.
	selector := regexp.MustCompile(`\b([a-z]+(?:_[a-z]+)+)(\(|\{[^}]*\})?`)
	matcher, grouping := regexp.MustCompile(`(\w+)(=~|!~|!=|=)"([^"]*)"`), regexp.MustCompile(`by \(([^)]*)\)`)
	fromPrometheus := []string{"job", "service"}
	for _, query := range append(alertQueries(t), dashboardQueries(t)...) {
		var labels []string
		for _, by := range grouping.FindAllStringSubmatch(query, -1) {
			labels = append(labels, strings.Split(by[1], ", ")...)
		}
		for _, metric := range selector.FindAllStringSubmatch(query, -1) {
			if metric[2] == "(" {
				continue
			}
			wanted := []string{""}
			for _, label := range labels {
				if !slices.Contains(fromPrometheus, label) {
					wanted = append(wanted, label+"=")
				}
			}
			for _, m := range matcher.FindAllStringSubmatch(metric[2], -1) {
				if m[2] == "=" {
					wanted = append(wanted, m[0])
				}
			}
			for _, part := range wanted {
				if !regexp.MustCompile(`(?m)^` + metric[1] + `[{ ].*` + regexp.QuoteMeta(part)).MatchString(scrape) {
					t.Errorf("the operator exports no %s{%s}, which this needs:\n%s", metric[1], part, query)
				}
			}
		}
	}

	manual := read(t, lab.Root("docs", "observe.md"))
	for _, metric := range regexp.MustCompile(`(?m)^# TYPE (imagetrack_\w+)`).FindAllStringSubmatch(scrape, -1) {
		if !strings.Contains(manual, "`"+metric[1]+"`") {
			t.Errorf("docs/observe.md lacks %s", metric[1])
		}
	}
}

func TestReleasedMetricsStay(t *testing.T) {
	t.Parallel()
	var facts []string
	// A host's name differs from run to run, and the reasons depend on the moment.
	varying := regexp.MustCompile(`\b(host|reason)="[^"]*"`)
	for line := range strings.Lines(scrapeAfterAPoll(t, subjectBinary(t))) {
		if strings.HasPrefix(line, "# TYPE imagetrack_") {
			facts = append(facts, strings.TrimSpace(strings.TrimPrefix(line, "# TYPE ")))
		} else if strings.HasPrefix(line, "imagetrack_") {
			facts = append(facts, varying.ReplaceAllString(line[:strings.LastIndex(line, " ")], "$1"))
		}
	}
	frozen(t, "metrics.txt", facts)
}

func scrapeAfterAPoll(t *testing.T, binary string) (scrape string) {
	t.Helper()
	cluster := lab.StartCluster(t, lab.ClusterOptions{NoControllers: true})
	cluster.UseBinary(binary)
	ns := cluster.Namespace(t)
	registry := lab.StartRegistry(t, lab.RegistryOptions{})
	registry.Push("app:dev", lab.Image{})
	ns.Create(lab.Track("app", registry.Ref("app:dev")))
	address := lab.FreeAddress(t)
	ns.StartOperator("--metrics-bind-address=" + address)
	lab.Eventually(t, "a poll to be counted", func() error {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if scrape = string(body); !strings.Contains(scrape, "imagetrack_registry_last_success_timestamp_seconds{") {
			return errors.New("none has succeeded")
		}
		return err
	})
	return scrape
}
