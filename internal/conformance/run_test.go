package conformance_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/conformance"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/scenario/runner"
	"github.com/lbsim/lbsim/internal/scenario/steps"
	"github.com/lbsim/lbsim/internal/scenario/suite"
)

// inMemory is the embedded API on the real clock. Its kubeconfig names a server that knows nothing.
type inMemory struct{ server string }

func (c inMemory) Lend(context.Context, cluster.Want) (cluster.Loan, error) {
	const kubeconfig = "{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}"
	api := apiserver.New(apiserver.Config{})
	return cluster.Loan{
		Client: api.Client(), Dynamic: api.Dynamic(), Kubeconfig: fmt.Appendf(nil, kubeconfig, c.server),
		Return: func() error { api.Close(); return nil },
	}, nil
}

func (inMemory) Close() error { return nil }

// own plans a feature file of the user's own, with a scenario for each last step.
func own(t *testing.T, lastSteps ...string) ([]suite.Job, runner.Options) {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	options := runner.Options{
		Clouds: all.Clouds(), Library: steps.NewLibrary(all.Clouds()), Concurrency: 1, Cluster: inMemory{server.URL}, Speed: 20,
	}
	text, file := "Feature: own\n", filepath.Join(t.TempDir(), "own.feature")
	for i, step := range lastSteps {
		text += fmt.Sprintf("Scenario: %d\nGiven a cluster on AWS with 1 node\nThen %s\n", i, step)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	jobs, err := conformance.Plan(options.Clouds[0], options.Library, []string{file}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return jobs, options
}

const holds = "the cloud holds nothing that the cluster created"

func TestARetriedScenarioIsToldOnce(t *testing.T) {
	t.Parallel()
	jobs, options := own(t, `service "missing" has an address`, holds)
	told := map[string][]report.Status{}
	options.OnResult = func(r *report.Result) error {
		told[r.Name] = append(told[r.Name], r.Status)
		return nil
	}
	outcome, err := conformance.Run(t.Context(), t, jobs, options, nil, 2)
	if err != nil || len(outcome.Retried) != 1 {
		t.Fatalf("retried %v: %v", outcome.Retried, err)
	}
	if diff := cmp.Diff(map[string][]report.Status{"0": {report.Failed}, "1": {report.Passed}}, told); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARunIsGivenUpOnAControllerThatNeverWorks(t *testing.T) {
	t.Parallel()
	jobs, options := own(t, holds, holds, holds, holds)
	// This test's own program ends at once, and says why.
	controller, err := conformance.NewController(all.Clouds(), all.Clouds()[0], "", []string{os.Args[0], "-no-such-flag"}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := conformance.Run(t.Context(), t, jobs, options, controller, 1)
	if err != nil {
		t.Fatal(err)
	}
	r := outcome.Report()
	if core := r.Profiles[0]; core.Statistics != (conformance.Statistics{Failed: 3, Skipped: 1}) ||
		!strings.Contains(core.Skipped[0].Reason, "given up") {
		t.Errorf("the core profile is %+v", core)
	}
	if !strings.Contains(r.Fault, "has crashed (exit status 2)") ||
		!strings.Contains(outcome.Logs[conformance.Place(jobs[0].Scenario)], "no-such-flag") {
		t.Errorf("the fault is %q, and the logs are %q", r.Fault, outcome.Logs)
	}
}
