package release_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

func TestReleasedCommandsAndFlagsStay(t *testing.T) {
	t.Parallel()
	frozen(t, "commands.txt", commandFacts(t, subjectBinary(t), nil))
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]|^  (completion|powershell) [A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)( \S+)?  +.*?(?:\(default ([^)]*)\))?$`)
)

// commandFacts reads a command's help, and that of its subcommands.
func commandFacts(t *testing.T, binary string, command []string) []string {
	t.Helper()
	name := strings.Join(slices.Concat([]string{"imagetrack"}, command), " ")
	_, help, _ := strings.Cut(lab.Output(t, exec.Command(binary, append(command, "--help")...)), "\nUsage:\n")
	var facts []string
	for _, flag := range flagLine.FindAllStringSubmatch(help, -1) {
		short, long, value, fallback := flag[1], flag[2], flag[3], flag[4]
		facts = append(facts, fmt.Sprintf("%s %s takes a value: %t; its default is [%s]", name, long, value != "", fallback))
		if short != "" {
			facts = append(facts, fmt.Sprintf("%s %s is %s", name, short, long))
		}
	}
	for _, line := range commandLine.FindAllStringSubmatch(help, -1) {
		subcommand := line[1] + line[2]
		facts = append(facts, name+" has the command "+subcommand)
		facts = append(facts, commandFacts(t, binary, slices.Concat(command, []string{subcommand}))...)
	}
	return facts
}

func digestOf(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }
func setTo(digit string) string    { return " --set=example.com/app:dev@" + digestOf(digit) }

// The commands run in this order, on testdata/cluster.yaml, with no operator.
var jsonCommands = []string{
	"status", "status web", "history web", "doctor", "doctor deployment/web", "init --namespace=dev",
	"init --git-url=https://git.example.com/team/deploy.git .", "migrate keel.yaml",
	"pin keel.yaml --check" + setTo("a"), "pin keel.yaml" + setTo("a"),
	"pin . absent.yaml --diff" + setTo("b") + " --set=example.com/other:dev@" + digestOf("c"),
	"reconcile web --wait=false", "approve web cccccccc --wait=false", "rollback web --wait=false",
	"suspend web --wait=false", "resume web --wait=false",
}

func TestReleasedJSONOutputStays(t *testing.T) {
	t.Parallel()
	cluster := lab.StartCluster(t, lab.ClusterOptions{NoControllers: true})
	cluster.UseBinary(subjectBinary(t))
	ns := cluster.NamedNamespace(t, "dev")
	ns.Kubectl("apply", "--server-side", "-f", "testdata/cluster.yaml")
	ns.Kubectl("apply", "--server-side", "--subresource=status", "-f", "testdata/cluster.yaml")
	checkout := t.TempDir()
	lab.Git(t, checkout, "init", "--quiet", "--initial-branch=main")
	lab.WriteFile(t, checkout, "keel.yaml", []byte(read(t, "testdata/keel.yaml")))
	lab.WriteFile(t, checkout, "broken.yaml", []byte("image: example.com/app:dev\nports: [\n"))

	var facts []string
	for _, line := range jsonCommands {
		command := ns.Command(append(strings.Fields(line), "--output=json")...)
		var stderr bytes.Buffer
		command.Dir, command.Stderr = checkout, &stderr
		output, err := command.Output()
		if !json.Valid(output) {
			t.Fatalf("%s printed no JSON (%v):\n%s%s", line, err, output, &stderr)
		}
		name, _, _ := strings.Cut(line, " --set=")
		facts = append(facts, fmt.Sprintf("%s exits with %d", name, command.ProcessState.ExitCode()))
		facts = append(facts, jsonFacts(name+": ", bytes.TrimSpace(output))...)
	}
	frozen(t, "json.txt", facts)
}

// wordsForPrograms matches the paths whose values scripts compare.
var wordsForPrograms = regexp.MustCompile(`\.(apiVersion|kind|severity|problem|outcome|reason)$`)

// jsonFacts lists the path and the type of everything in a value.
func jsonFacts(path string, value json.RawMessage) (facts []string) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case string(value) == "null":
		return nil
	case json.Unmarshal(value, &object) == nil:
		for key, member := range object {
			facts = append(facts, jsonFacts(path+"."+key, member)...)
		}
		return facts
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			facts = append(facts, jsonFacts(path+"[]", item)...)
		}
		return append(facts, path+" is a list")
	case wordsForPrograms.MatchString(path):
		return []string{path + " is " + string(value)}
	case value[0] == '"':
		return []string{path + " is a string"}
	case value[0] == 't' || value[0] == 'f':
		return []string{path + " is a boolean"}
	default:
		return []string{path + " is a number"}
	}
}
