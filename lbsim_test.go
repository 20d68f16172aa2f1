package lbsim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cucumber/godog"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lbsim/lbsim"
	"github.com/lbsim/lbsim/features"
)

func TestFeatures(t *testing.T) {
	t.Parallel()
	lbsim.Suite{FS: features.FS, Paths: []string{"."}}.Run(t)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	lbsim.Suite{Paths: []string{"scenarios"}}.Run(t)
}

const webService = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
`

// inline returns a suite of one feature on AWS, beside web.yaml.
func inline(feature string) lbsim.Suite {
	files := fstest.MapFS{"test.feature": {Data: []byte("Feature: test\n" + feature)}, "web.yaml": {Data: []byte(webService)}}
	return lbsim.Suite{FS: files, Paths: []string{"test.feature"}, Clouds: []string{"aws"}}
}

func results(t *testing.T, s lbsim.Suite) []lbsim.Result {
	t.Helper()
	all, err := s.Results(t)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantFailure(t *testing.T, r lbsim.Result, text string) {
	t.Helper()
	if r.Err == nil || !strings.Contains(strings.Join(strings.Fields(r.Err.Error()), " "), text) {
		t.Errorf("%s: want a failure that says %q, got: %v %s", r.Name, text, r.Err, r.Skipped)
	}
}

func TestCustomStepsMixWithBuiltInOnes(t *testing.T) {
	s := inline(`
  Scenario: a shop
    Given a shop with 2 pods:
      """
      hello | \ "world"
      """
    When I fetch "/cart?id=7"
    Then every request succeeds
    And the shop has 1 LoadBalancer`)
	s.Steps = func(s *lbsim.Steps, w *lbsim.World) {
		s.Define(`^a shop with (\d+) pods:$`, func(pods int, note *godog.DocString) error {
			if note.Content != `hello | \ "world"` {
				return fmt.Errorf("the doc string is %q", note.Content)
			}
			return errors.Join(w.Step(fmt.Sprintf(`pods "web" on %q listening on port 8080`, strings.Repeat("node-1,", pods))), w.Apply(webService))
		})
		s.Define(`^I fetch "(.*)"$`, func(path string) error {
			req, _ := http.NewRequest(http.MethodDelete, "http://shop.example.com"+path, nil)
			e, err := w.Send(lbsim.InternetClient, lbsim.Service("web"), req)
			if err != nil {
				return err
			}
			body, _ := io.ReadAll(e.Response.Body)
			if got := e.Received.Method + " " + e.Received.Host + e.Received.RequestURI; got != "DELETE shop.example.com/cart?id=7" ||
				string(body) != e.Pod+"\n" {
				return fmt.Errorf("%s saw %q and answered %q", e.Pod, got, body)
			}
			return nil
		})
		s.Define(`^the shop has (\d+) LoadBalancer$`, func(want int) error {
			return w.Kubernetes(func(ctx context.Context, client kubernetes.Interface) error {
				list, err := client.CoreV1().Services("default").List(ctx, metav1.ListOptions{})
				if err == nil && len(list.Items) != want {
					err = fmt.Errorf("there are %d", len(list.Items))
				}
				return err
			})
		})
	}
	s.Run(t)
}

func TestAPanicFailsOnlyItsScenario(t *testing.T) {
	s := inline(`
  Scenario: outside the bubble
    Given a step panics
  Scenario: inside the bubble
    Given the cluster panics
  Scenario: a goroutine is left behind
    Given a goroutine blocks for ever
  Scenario: afterwards
    Given I apply "web.yaml"
    Then service "web" has an address`)
	s.Steps = func(s *lbsim.Steps, w *lbsim.World) {
		s.Define(`^a step panics$`, func() error { panic("outer oops") })
		s.Define(`^the cluster panics$`, func() error {
			return w.Kubernetes(func(context.Context, kubernetes.Interface) error { panic("inner oops") })
		})
		s.Define(`^a goroutine blocks for ever$`, func() error {
			return w.Kubernetes(func(context.Context, kubernetes.Interface) error {
				go func() { <-make(chan struct{}) }()
				return nil
			})
		})
	}
	all := results(t, s)
	wantFailure(t, all[0], "Outer oops")
	wantFailure(t, all[1], "inner oops")
	wantFailure(t, all[2], "did not close cleanly")
	if all[3].Err != nil {
		t.Error(all[3].Err)
	}
}

func TestAnUndefinedStepStopsTheSuiteBeforeItRuns(t *testing.T) {
	s := inline("Scenario: a\nGiven I am ready\nAnd I am reddy")
	s.Steps = func(s *lbsim.Steps, _ *lbsim.World) {
		s.Define(`^I am ready$`, func() error { t.Error("a step ran"); return nil })
	}
	if _, err := s.Results(t); err == nil || !strings.Contains(err.Error(), "test.feature:4: undefined step: I am reddy") {
		t.Errorf("got %v", err)
	}
}
