package check_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	envload "github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// someOf joins some of the fields, each with one of its values, into a flow mapping.
func someOf(t *rapid.T, fields ...[]string) string {
	var chosen []string
	for _, field := range fields {
		if rapid.IntRange(0, 2).Draw(t, field[0]) == 0 {
			chosen = append(chosen, field[0]+": "+rapid.SampledFrom(field[1:]).Draw(t, field[0]))
		}
	}
	return strings.Join(chosen, ", ")
}

// drawEnvironment takes its values from the edges of what each field allows.
func drawEnvironment(t *rapid.T) string {
	start := rapid.SampledFrom([]string{"cloud: aws", "preset: eks", "preset: eks-auto", "preset: aks", "preset: gke", "preset: lke"}).
		Draw(t, "start")
	zone := ""
	if strings.Contains(start, "aws") || strings.Contains(start, "eks") {
		zone = ", zone: us-east-1a"
	}
	network := someOf(t,
		[]string{"cidr", "10.0.0.0/16", "10.0.0.0/8", "10.0.0.0/24", "10.0.0.0/28", "10.96.0.0/16",
			"10.240.0.0/16", "192.168.0.0/16", "0.0.0.0/0"},
		[]string{"pods", "100.64.0.0/16", "100.64.0.0/22", "100.64.0.0/24", "10.96.0.0/12", "203.0.0.0/16"},
		[]string{"subnets", "[{name: a, cidr: 10.0.0.0/28" + zone + "}]", "[{name: a, cidr: 10.0.0.0/16" + zone + "}]",
			"[{name: a, cidr: 10.0.0.0/24" + zone + "}]"},
		[]string{"firewalls", "[{name: shut, nodes: true}]", "[{name: open, nodes: true, rules: [{from: 0.0.0.0/0, ports: 1-65535}]}]"},
		[]string{"addresses", "[{name: a}]", "[{name: a, address: 10.0.0.4, internal: true}]", "[{name: a, address: 203.0.113.10}]"},
	)
	rest := someOf(t,
		[]string{"kubernetes", `"1.30"`, `"1.36"`, "1.4"},
		[]string{"nodePools", "[{name: a, count: 0}]", "[{name: a, count: 1}]", "[{name: a, count: 14}]",
			"[{name: a, taints: [{key: k, effect: NoExecute}]}]"},
		[]string{"lags", "{registration: 0s}", "{deregistration: 0s, endpoints: 0s}", "{registration: 20m}", "{endpoints: 5m}"},
		[]string{"applications", "[{name: web, startsIn: 0s, keepAlive: 0s}]", "[{name: web, answers: {/: 599}}]",
			"[{name: web, tls: [80], proxyProtocol: [80]}]"},
	)
	return fmt.Sprintf("apiVersion: lbsim.io/v1\nkind: Environment\nspec: {%s, network: {%s}, %s}\n", start, network, rest)
}

func TestAnEnvironmentIsRefusedWithItsLineOrGivesAnExplainedVerdict(t *testing.T) {
	objects := parse(t, []byte(service("web", "")+workload("")))
	rapid.Check(t, func(rt *rapid.T) {
		text := drawEnvironment(rt)
		e, err := envload.Parse("env.yaml", []byte(text), 0, all.Clouds())
		var r *check.Report
		if err == nil {
			r, err = check.Run(t.Context(), t, objects, check.Options{
				Known: all.Clouds(), Clouds: []cloud.Definition{e.Cloud}, Environment: e.Spec,
				Nodes: check.DefaultNodes, Zones: check.DefaultZones, Seed: 1,
			})
		}
		if problems, refused := errors.AsType[manifest.Problems](err); refused && problems[0].Line > 0 {
			return
		} else if err != nil {
			rt.Fatalf("%s%v", text, err)
		}
		o := r.Clouds[0]
		failed := slices.ContainsFunc(o.Results, func(r check.Result) bool { return !r.Provisioned || r.Succeeded < r.Sent })
		if failed && !slices.ContainsFunc(o.Findings, func(f finding.Finding) bool { return f.Severity != finding.Note }) {
			rt.Fatalf("%snothing explains %+v", text, o.Results)
		}
	})
}
