//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A growth is one kind of correct input, at a size and at ten times that.
type growth struct {
	what  string
	size  int
	flags string
	write func(n int) []string
}

func growths() []growth {
	return []growth{
		{"LoadBalancer Services on Azure", 20, "--cloud azure", each(func(name string) []string { return app(name, "LoadBalancer") })},
		{"paths of an Ingress on GCE", 200, "--cloud gce", paths("gce")},
		{"nodes of a snapshot on AWS", 30, "--cloud aws --snapshot", snapshot},
		{"workloads on AWS", 100, "--cloud aws", func(n int) []string {
			return append(each(func(name string) []string { return app(name, "ClusterIP") })(n), app("edge", "LoadBalancer")...)
		}},
		{"Ingresses in ALB groups of ten", 20, "--cloud aws", albGroups(10)},
		{"Ingresses in one ALB group", 9, "--cloud aws", albGroups(100)},
		{"paths through ingress-nginx", 200, "--cloud aws", paths("nginx")},
		{"Ingresses through ingress-nginx", 50, "--cloud aws", each(routed("nginx", ""))},
		{"Ingresses through Traefik", 50, "--cloud aws", each(routed("traefik", ""))},
		{"HTTPRoutes through Envoy Gateway", 50, "--cloud aws", httpRoutes},
		{"NetworkPolicies, each with an Ingress", 50, "--cloud aws", each(func(name string) []string {
			return append(routed("nginx", "")(name), fmt.Sprintf(networkPolicy, name))
		})},
	}
}

func (b *bench) check() error {
	var errs []error
	for _, g := range growths() {
		small, err := b.checkOnce(3, g, g.size)
		large, largeErr := b.checkOnce(1, g, 10*g.size)
		if err = errors.Join(err, largeErr); err != nil {
			errs = append(errs, err)
			continue
		}
		b.note(fmt.Sprintf("%d %s", g.size, g.what), "%s; ten times as many: %s", small, large)
		b.atMost("  CPU", large.cpu/small.cpu, 13, "times")
		b.atMost("  memory", large.peak, 600, "MiB")
	}
	return errors.Join(errs...)
}

func (b *bench) checkOnce(times int, g growth, size int) (cost, error) {
	file := filepath.Join(b.dir, "manifests.json")
	list := `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(g.write(size), ",\n") + "]}\n"
	if err := os.WriteFile(file, []byte(list), 0o600); err != nil {
		return cost{}, err
	}
	return median(times, func() (cost, error) {
		c, _, err := measure(exec.Command(b.lbsim, append([]string{"check", file}, strings.Fields(g.flags)...)...))
		return c, err
	})
}

const (
	containers = `[{"name": "app", "image": "registry.example.com/app:1", "ports": [{"containerPort": 8080}],
		"readinessProbe": {"httpGet": {"path": "/", "port": 8080}}}]`
	ready      = `"conditions": [{"type": "Ready", "status": "True"}]`
	deployment = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %[1]q}, "spec": {"replicas": 2,
		"selector": {"matchLabels": {"app": %[1]q}},
		"template": {"metadata": {"labels": {"app": %[1]q}}, "spec": {"containers": ` + containers + `}}}}`
	service = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": %[1]q},
		"spec": {"type": %[2]q, "selector": {"app": %[1]q}, "ports": [{"port": 80, "targetPort": 8080}]}, "status": {%[3]s}}`
	ingressOfPaths = `{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
		"metadata": {"name": %[1]q, "annotations": {"kubernetes.io/ingress.class": %[2]q%[3]s}},
		"spec": {"rules": [{"host": "%[1]s.example.com", "http": {"paths": [%[4]s]}}]}}`
	path          = `{"path": %q, "pathType": "Prefix", "backend": {"service": {"name": %q, "port": {"number": 80}}}}`
	networkPolicy = `{"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": %[1]q}, "spec": {
		"podSelector": {"matchLabels": {"app": %[1]q}}, "ingress": [{"from": [{"namespaceSelector": {}}], "ports": [{"port": 8080}]}]}}`
	gatewayAPI = `"apiVersion": "gateway.networking.k8s.io/v1"`
	httpRoute  = `{` + gatewayAPI + `, "kind": "HTTPRoute", "metadata": {"name": %[1]q}, "spec": {"parentRefs": [{"name": "edge"}],
		"hostnames": ["%[1]s.example.com"], "rules": [{"backendRefs": [{"name": %[1]q, "port": 80}]}]}}`
	node = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n%[1]d", "labels": {"topology.kubernetes.io/zone": "us-east-1%[2]c"}},
		"spec": {"providerID": "aws:///us-east-1%[2]c/i-%017[1]x"}, "status": {` + ready + `}}`
	pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p%d", "labels": {"app": "s%d"}},
		"spec": {"nodeName": "n%d", "containers": ` + containers + `}, "status": {"phase": "Running", ` + ready + `}}`
)

func each(objects func(name string) []string) func(int) []string {
	return func(n int) (all []string) {
		for i := range n {
			all = append(all, objects(fmt.Sprintf("s%d", i))...)
		}
		return all
	}
}

func app(name, serviceType string) []string {
	return []string{fmt.Sprintf(deployment, name), fmt.Sprintf(service, name, serviceType, "")}
}

func routed(class, moreAnnotations string) func(string) []string {
	return func(name string) []string {
		return append(app(name, "ClusterIP"), fmt.Sprintf(ingressOfPaths, name, class, moreAnnotations, fmt.Sprintf(path, "/", name)))
	}
}

func paths(class string) func(int) []string {
	return func(n int) []string {
		all := each(func(name string) []string { return []string{fmt.Sprintf(path, "/"+name, "web")} })(n)
		return append(app("web", "ClusterIP"), fmt.Sprintf(ingressOfPaths, "web", class, "", strings.Join(all, ",")))
	}
}

func albGroups(members int) func(int) []string {
	const settings = `, "alb.ingress.kubernetes.io/scheme": "internet-facing", "alb.ingress.kubernetes.io/target-type": "ip",
		"alb.ingress.kubernetes.io/group.name": "g%d"`
	return func(n int) (all []string) {
		for i := range n {
			all = append(all, routed("alb", fmt.Sprintf(settings, i/members))(fmt.Sprintf("s%d", i))...)
		}
		return all
	}
}

func httpRoutes(n int) []string {
	return append(each(func(name string) []string { return append(app(name, "ClusterIP"), fmt.Sprintf(httpRoute, name)) })(n),
		`{`+gatewayAPI+`, "kind": "GatewayClass", "metadata": {"name": "eg"},
			"spec": {"controllerName": "gateway.envoyproxy.io/gatewayclass-controller"}}`,
		`{`+gatewayAPI+`, "kind": "Gateway", "metadata": {"name": "edge"},
			"spec": {"gatewayClassName": "eg", "listeners": [{"name": "http", "port": 80, "protocol": "HTTP"}]}}`)
}

// snapshot has 20 pods on each node, and a load balancer for one Service in 30.
func snapshot(nodes int) (all []string) {
	services := nodes * 5 / 3
	for i := range nodes {
		all = append(all, fmt.Sprintf(node, i, 'a'+i%3))
	}
	for i := range services {
		name, serviceType, status := fmt.Sprintf("s%d", i), "ClusterIP", ""
		if i%30 == 0 {
			serviceType, status = "LoadBalancer", `"loadBalancer": {"ingress": [{"hostname": "`+name+`.us-east-1.elb.amazonaws.com"}]}`
		}
		all = append(all, fmt.Sprintf(service, name, serviceType, status))
	}
	for i := range 20 * nodes {
		all = append(all, fmt.Sprintf(pod, i, i%services, i%nodes))
	}
	return all
}
