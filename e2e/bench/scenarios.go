//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const (
	basics = "scenarios/basics"
	// scenarioBudget is in milliseconds of CPU.
	scenarioBudget = 12
	nlb            = "service.beta.kubernetes.io/aws-load-balancer-type: nlb"
)

// A shape is the size of a scenario in which every Service leads to the same pods.
type shape struct {
	nodes, services, pods, requests, hours int
	annotations                            string
}

func (s shape) feature() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Feature: Bench\n  Scenario: Bench\n    Given a cluster with %d nodes\n    And I apply:\n      \"\"\"\n", s.nodes)
	fmt.Fprintf(&b, "      ---\n      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "+
		"{replicas: %d, selector: {matchLabels: {app: web}}, template: "+
		"{metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web, ports: [{containerPort: 8080}]}]}}}}\n", s.pods)
	for i := range s.services {
		fmt.Fprintf(&b, "      ---\n      {apiVersion: v1, kind: Service, metadata: {name: web-%d, annotations: {%s}}, "+
			"spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}\n", i+1, s.annotations)
	}
	b.WriteString("      \"\"\"\n")
	for i := range s.services {
		fmt.Fprintf(&b, "    Then service \"web-%d\" has an address\n", i+1)
	}
	if s.hours > 0 {
		fmt.Fprintf(&b, "    When %d hours pass\n", s.hours)
	}
	fmt.Fprintf(&b, "    When an internet client sends %d requests to service \"web-1\" on port 80\n    Then every request succeeds\n",
		max(s.requests, 10))
	return b.String()
}

func (b *bench) requests() error {
	const few, many = 20_000, 200_000
	small, err := b.run(1, "aws", shape{nodes: 3, services: 1, pods: 3, requests: few, annotations: nlb}.feature())
	if err != nil {
		return err
	}
	large, err := b.run(3, "aws", shape{nodes: 3, services: 1, pods: 3, requests: many, annotations: nlb}.feature())
	if err != nil {
		return err
	}
	b.note("20,000 requests", "%s", small)
	b.note("200,000 requests", "%s; %.0f connections a CPU-second", large, many/large.cpu)
	b.atMost("memory for ten times the requests", large.peak/small.peak, 1.25, "times")
	peer, err := b.ns3Rate()
	if err != nil {
		return err
	}
	b.note("ns-3, which also models congestion and queues", "%.0f connections a CPU-second", peer)
	b.atLeast("lbsim to ns-3", many/large.cpu/peer, 35, "times")
	return nil
}

// ns3Rate is the baseline's own figure, which leaves out its start-up.
func (b *bench) ns3Rate() (float64, error) {
	program := b.ns3
	if strings.HasSuffix(program, ".cc") {
		program = filepath.Join(b.dir, "ns3")
		compile := exec.Command("g++", "-O2", "-std=c++17", "-o", program, b.ns3, "-lns3-core",
			"-lns3-network", "-lns3-internet", "-lns3-point-to-point")
		if _, _, err := measure(compile); err != nil {
			return 0, fmt.Errorf("%w\nthe baseline needs g++ and Debian's libns3-dev", err)
		}
	}
	each, err := median(3, func() (cost, error) {
		_, out, err := measure(exec.Command(program, "--n=10000"))
		if err != nil {
			return cost{}, err
		}
		match := regexp.MustCompile(`closed=10000 failed=0 .* conns/cpu-s=(\d+)`).FindSubmatch(out)
		if match == nil {
			return cost{}, fmt.Errorf("ns-3 did not complete every connection: %s", out)
		}
		rate, err := strconv.ParseFloat(string(match[1]), 64)
		return cost{cpu: 1 / rate}, err
	})
	return 1 / each.cpu, err
}

// firstScenario returns a feature of the basics with its first scenario only.
func (b *bench) firstScenario(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(basics, name))
	if err != nil {
		return "", err
	}
	const heading = "\n  Scenario:"
	parts := strings.Split(string(text), heading)
	if len(parts) < 2 {
		return "", fmt.Errorf("%s has no scenario", name)
	}
	return parts[0] + heading + parts[1], b.copyManifests()
}

func (b *bench) copyManifests() error {
	to := filepath.Join(b.dir, "manifests")
	return errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(filepath.Join(basics, "manifests"))))
}

const ingress = `Feature: Bench
  Scenario: Bench
    Given a cluster on GCE with 3 nodes in 3 zones
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/hostname.yaml"
    And I apply "manifests/internal-ingress.yaml"
    When a VPC client sends 100 requests to ingress "demo" on port 80
    Then every request succeeds
`

const albIngress = `Feature: Bench
  Scenario: Bench
    Given a cluster on AWS with 3 nodes in 3 zones
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply:
      """
      {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: alb
          alb.ingress.kubernetes.io/scheme: internet-facing
          alb.ingress.kubernetes.io/target-type: ip
      spec:
        rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
      """
    When an internet client sends 100 requests to ingress "web" on port 80
    Then every request succeeds
`

const nginxIngress = `Feature: Bench
  Scenario: Bench
    Given a cluster on AWS with 3 nodes in 3 zones
    And ingress-nginx is installed
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply:
      """
      {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web}
      spec:
        ingressClassName: nginx
        rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
      """
    When an internet client sends 100 requests to ingress "web" on port 80
    Then every request succeeds
`

func (b *bench) scenarios() error {
	local, err := b.firstScenario("aws-nlb-local.feature")
	if err != nil {
		return err
	}
	service := shape{nodes: 3, services: 1, pods: 3, requests: 100}.feature()
	for _, s := range []struct {
		cloud, title, feature string
		budget                float64
	}{
		{"aws", "AWS, an NLB with Local policy", local, 50},
		{"aws", "AWS, an ALB and 100 requests", albIngress, 30},
		{"aws", "AWS, an ELB, ingress-nginx and 100 requests", nginxIngress, 40},
		{"azure", "Azure, 100 requests", service, 50},
		{"linode", "Linode, 100 requests", service, 50},
		{"gce", "GCE Ingress, 100 requests", ingress, 100},
	} {
		const more = 40
		one, err := b.run(5, s.cloud, s.feature)
		if err != nil {
			return err
		}
		scenario := s.feature[strings.Index(s.feature, "\n  Scenario:"):]
		many, err := b.run(1, s.cloud, s.feature+strings.Repeat(scenario, more))
		if err != nil {
			return err
		}
		b.note(s.title, "%s as a whole process", one)
		b.atMost("  CPU for each further one", (many.cpu-one.cpu)/more*1000, s.budget, "ms")
	}
	return nil
}

func (b *bench) suite() error {
	report := filepath.Join(b.dir, "report.json")
	var costs []cost
	for _, cores := range []string{"1", "2"} {
		cmd := exec.Command(b.lbsim, "run", "--cloud", "all", "--concurrency", cores, "--format",
			"progress", "--format", "cucumber:"+report, "features")
		cmd.Env = append(os.Environ(), "GOMAXPROCS="+cores)
		c, _, err := measure(cmd)
		if err != nil {
			return err
		}
		b.note("GOMAXPROCS="+cores, "%s", c)
		costs = append(costs, c)
	}
	passed, err := countPassed(report)
	if err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("CPU for each of %d scenarios that ran", passed), costs[0].cpu/float64(passed)*1000, scenarioBudget, "ms")
	b.atLeast("two cores to one", costs[0].wall/costs[1].wall, 1.6, "times")
	return nil
}

// countPassed counts the scenarios of a Cucumber report whose last step passed, which leaves out the skipped.
func countPassed(report string) (n int, err error) {
	var features []struct {
		Elements []struct {
			Steps []struct{ Result struct{ Status string } }
		}
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	if err := json.Unmarshal(text, &features); err != nil {
		return 0, err
	}
	for _, f := range features {
		for _, e := range f.Elements {
			if len(e.Steps) > 0 && e.Steps[len(e.Steps)-1].Result.Status == "passed" {
				n++
			}
		}
	}
	return n, nil
}

func (b *bench) nodes() error {
	return b.tenfold("100 nodes", shape{nodes: 100, services: 20, pods: 3}, func(s *shape) { s.nodes *= 10 })
}

// services stays within AWS's quota of 20 Classic Load Balancers.
func (b *bench) services() error {
	return b.tenfold("2 Services", shape{nodes: 100, services: 2, pods: 3}, func(s *shape) { s.services *= 10 })
}

func (b *bench) pods() error {
	return b.tenfold("200 pods", shape{nodes: 100, services: 2, pods: 200}, func(s *shape) { s.pods *= 10 })
}

func (b *bench) virtualTime() error {
	return b.tenfold("2 hours", shape{nodes: 10, services: 2, pods: 3, hours: 2}, func(s *shape) { s.hours *= 10 })
}

// tenfold compares a shape with ten times as much of one thing, on each cloud.
func (b *bench) tenfold(size string, small shape, grow func(*shape)) error {
	large := small
	grow(&large)
	var errs []error
	for _, cloud := range b.clouds {
		before, err := b.run(1, cloud, small.feature())
		if err != nil {
			errs = append(errs, err)
			continue
		}
		b.note(cloud+", "+size, "%s", before)
		after, err := b.run(1, cloud, large.feature())
		if err != nil {
			errs = append(errs, err)
			continue
		}
		b.note(cloud+", ten times that", "%s", after)
		b.atMost("  CPU", after.cpu/before.cpu, 13, "times")
		b.atMost("  memory", after.peak, 1024, "MiB")
	}
	return errors.Join(errs...)
}
