package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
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
