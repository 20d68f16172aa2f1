package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// TestTheGuideToLeavingIngressNginx runs each command, and looks for the output that follows it.
func TestTheGuideToLeavingIngressNginx(t *testing.T) {
	t.Parallel()
	const guide = "../../docs/leaving-ingress-nginx"
	text, err := os.ReadFile(guide + ".md")
	examples := regexp.MustCompile("(?s)```sh\n(.*?)```\n\n```\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if err != nil || len(examples) != strings.Count(string(text), "```sh") {
		t.Fatalf("a command has no output: %v", err)
	}
	for _, example := range examples {
		words := strings.Fields(strings.ReplaceAll(example[1], "\\\n", ""))
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Dir = guide
		out, err := cmd.CombinedOutput()
		for part := range strings.SplitSeq(example[2], "…\n") {
			if !strings.Contains(string(out), part) || (err == nil) != strings.HasPrefix(example[2], "Passed") ||
				strings.Contains(string(out), "no effect") {
				t.Errorf("%s ends with %v, and should show\n%s\nin\n%s", example[1], err, part, out)
			}
		}
	}
}

func inTheRepository(t *testing.T, command string) string {
	t.Helper()
	words := strings.Fields(command)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = "../.."
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() > 1 {
		t.Errorf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestTheREADMEShowsWhatItsCommandsPrint(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../README.md")
	examples := regexp.MustCompile("(?s)```console\n\\$ bin/(.*?)\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if err != nil || len(examples) == 0 || len(examples) != strings.Count(string(text), "```console") {
		t.Fatalf("an example is not one command and its output: %v", err)
	}
	for _, example := range examples {
		out := inTheRepository(t, example[1])
		for part := range strings.SplitSeq(example[2], "…\n") {
			if !strings.Contains(out, part) {
				t.Errorf("%s should show\n%s\nin\n%s", example[1], part, out)
			}
		}
	}
}

func TestEachCommandInTheListOfFindingsGivesItsFinding(t *testing.T) {
	t.Parallel()
	for _, entry := range finding.Catalogue() {
		if entry.Check == "" {
			continue
		}
		if out := inTheRepository(t, entry.Check+" --format json"); !strings.Contains(out, `"code": "`+string(entry.Code)+`"`) {
			t.Errorf("%s does not give %s:\n%s", entry.Check, entry.Code, out)
		}
	}
}
