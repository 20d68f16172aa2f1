//go:build e2e

// Package ingress_test runs the features of kubernetes-sigs/ingress-controller-conformance,
// unchanged, against GCE and ingress-nginx. It uses only lbsim's public API.
package ingress_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim"
)

// cases is the size of the suite at commit f91a799.
const cases = 30

// A deviation is a scenario that the real controller fails, and so must lbsim, in the same way.
type deviation struct {
	scenario, failure string
	// cases counts the scenario's examples.
	cases       int
	why, source string
}

func nginxDeviations() []deviation {
	return []deviation{{
		scenario: "An Ingress with a trailing slashes in an exact path rule should not match requests without a trailing slash",
		failure:  "status is 200, not 404",
		cases:    1,
		why:      "nginx answers /foo with a redirect to /foo/ for `location = /foo/`, and the suite's client follows it",
		source:   "buildLocation and getConfiguration in ingress-nginx 1.15.1; the entry for location in the manual of nginx",
	}, {
		scenario: "An Ingress with no rules should send all requests to the default backend",
		failure:  "response has no header Server",
		cases:    6,
		why:      "with server-tokens off, as it is by default, the template has `more_clear_headers Server`",
		source:   "rootfs/etc/nginx/template/nginx.tmpl in ingress-nginx 1.15.1, line 340",
	}}
}

func gceDeviations() []deviation {
	return []deviation{{
		scenario: "An Ingress with a wildcard host rule should not route traffic matching on more than a single dns label",
		failure:  "status is 200, not 404",
		cases:    1,
		why:      "the * of a URL map's host rule also matches dots",
		source:   "https://cloud.google.com/compute/docs/reference/rest/v1/urlMaps (hostRules[].hosts[], as in the API's discovery document)",
	}, {
		scenario: "An Ingress with no rules should send all requests to the default backend",
		failure:  "response has no header Server",
		cases:    6,
		why:      "the suite's backend sets no Server header, and the load balancer adds none",
		source: "https://github.com/GoogleCloudPlatform/reporting-api-forwarder/blob/de6cb7c1cca028791cccc586b4cd79fdc2f1c1c4/README.md " +
			"(curl -v through a GKE Ingress)",
	}}
}

// suiteOf runs the features at a path within the suite's folder. The waived response header is not asked for.
func suiteOf(t *testing.T, path, waived string, nginx bool) lbsim.Suite {
	folder := os.Getenv("LBSIM_INGRESS_SUITE")
	if folder == "" {
		t.Fatal("set LBSIM_INGRESS_SUITE to the features folder of kubernetes-sigs/ingress-controller-conformance, or run: " +
			"make e2e-ingress SUITE=DIR")
	}
	cloud := "gce"
	if nginx {
		cloud = "azure" // which has no controller of its own for these Ingresses
	}
	return lbsim.Suite{
		Paths: []string{filepath.Join(folder, path)}, Clouds: []string{cloud},
		Steps: func(s *lbsim.Steps, w *lbsim.World) {
			sc := &scenario{world: w, waived: waived, nginx: nginx}
			sc.defineSetup(s)
			sc.defineRequests(s)
		},
	}
}

func TestConformance(t *testing.T) {
	t.Run("GCE", func(t *testing.T) { conform(t, suiteOf(t, ".", "", false), gceDeviations()) })
	t.Run("ingress-nginx", func(t *testing.T) { conform(t, suiteOf(t, ".", "", true), nginxDeviations()) })
}

func conform(t *testing.T, suite lbsim.Suite, known []deviation) {
	results, err := suite.Results(t)
	if err != nil {
		t.Fatal(err)
	}
	if len(results) != cases {
		t.Errorf("%d cases ran, want %d", len(results), cases)
	}
	passed := 0
	seen := make([]int, len(known))
	for _, r := range results {
		where := fmt.Sprintf("%s:%d %s", filepath.Base(r.File), r.Line, r.Name)
		i := slices.IndexFunc(known, func(d deviation) bool { return d.scenario == r.Name })
		switch {
		case r.Skipped != "":
			t.Errorf("%s was skipped: %s", where, r.Skipped)
		case i < 0 && r.Err == nil:
			passed++
		case i < 0:
			t.Errorf("%s:\n%v", where, r.Err)
		case r.Err == nil:
			t.Errorf("%s passes, and the real one fails it: %s", where, known[i].why)
		case !strings.Contains(r.Err.Error(), known[i].failure):
			t.Errorf("%s should fail with %q:\n%v", where, known[i].failure, r.Err)
		default:
			seen[i]++
		}
	}
	t.Logf("%d of %d cases pass", passed, len(results))
	for i, d := range known {
		if seen[i] != d.cases {
			t.Errorf("%q: %d cases fail as listed, want %d", d.scenario, seen[i], d.cases)
		}
		t.Logf("%d fail as the real one does: %s\n  %s\n  %s", seen[i], d.scenario, d.why, d.source)
	}
}

// The missing header stops those cases half way. Their later steps must hold too.
func TestDefaultBackendApartFromTheServerHeader(t *testing.T) {
	t.Run("GCE", suiteOf(t, "default_backend.feature", "Server", false).Run)
	t.Run("ingress-nginx", suiteOf(t, "default_backend.feature", "Server", true).Run)
}
