package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// In these, controllers work side by side, poll until a limit, or meet an SDK's retries.
func TestOneSeedGivesOneReport(t *testing.T) {
	t.Parallel()
	report := func(concurrency string) []string {
		dir := t.TempDir()
		cmd := exec.CommandContext(t.Context(), "lbsim", "run", "--seed", "3", "--concurrency", concurrency, "--artifacts", dir,
			"aws/alb-groups.feature", "aws/readiness-gates.feature", "gce/negs.feature", "portable/api-faults.feature")
		cmd.Dir = "../../features"
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		page, err := os.ReadFile(filepath.Join(dir, "report.html"))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(page), "<tr")
	}
	if diff := cmp.Diff(report("1"), report("4")); diff != "" {
		t.Errorf("%.4000s", diff)
	}
}
