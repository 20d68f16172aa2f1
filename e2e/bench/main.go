//go:build unix

// Bench measures lbsim beside ns-3 and moto, and prints each figure with its
// target. Costs are the kernel's accounts of whole processes. Run it from the
// repository's root, as make bench does.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

type row struct {
	name, title string
	measure     func(*bench) error
}

func rows() []row {
	return []row{
		{"requests", "HTTP requests through an NLB, beside ns-3", (*bench).requests},
		{"api", "DescribeLoadBalancers on lbsim serve, beside moto", (*bench).api},
		{"start", "One scenario as a whole process, beside moto's first answer", (*bench).start},
		{"scenarios", "One scenario on each cloud", (*bench).scenarios},
		{"suite", "All of features/ on four clouds", (*bench).suite},
		{"nodes", "Ten times the nodes, with 20 Services", (*bench).nodes},
		{"services", "Ten times the Services", (*bench).services},
		{"pods", "Ten times the pods", (*bench).pods},
		{"time", "Ten times the virtual time", (*bench).virtualTime},
		{"check", "lbsim check on ten times the manifests", (*bench).check},
	}
}

type bench struct {
	lbsim, ns3, moto string
	clouds           []string
	dir              string
	missed           int
}

func main() {
	var b bench
	flag.StringVar(&b.lbsim, "lbsim", "bin/lbsim", "the program to measure")
	flag.StringVar(&b.ns3, "ns3", "e2e/bench/ns3/short-tcp.cc", "the ns-3 baseline: its source, or a built program")
	flag.StringVar(&b.moto, "moto", "moto_server", "moto's server")
	clouds := flag.String("clouds", "aws,azure,gce,linode", "the clouds of the rows about scale")
	flag.Parse()
	b.clouds = strings.Split(*clouds, ",")
	os.Exit(b.main(strings.Fields(strings.ReplaceAll(strings.Join(flag.Args(), " "), ",", " "))))
}

// main returns 1 if a target is missed, and 2 if something could not be measured.
func (b *bench) main(wanted []string) (status int) {
	var names []string
	for _, r := range rows() {
		names = append(names, r.name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "there is no row %q: choose from %s\n", name, strings.Join(names, ", "))
			return 2
		}
	}
	var err error
	if b.dir, err = os.MkdirTemp("", "lbsim-bench-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	for _, r := range rows() {
		if len(wanted) > 0 && !slices.Contains(wanted, r.name) {
			continue
		}
		fmt.Printf("%s: %s\n", r.name, r.title)
		if err := r.measure(b); err != nil {
			fmt.Printf("  NOT MEASURED: %v\n", err)
			status = 2
		}
	}
	return max(status, min(b.missed, 1))
}

func (*bench) note(what, format string, args ...any) {
	fmt.Printf("  %-44s %s\n", what, fmt.Sprintf(format, args...))
}

func (b *bench) atLeast(what string, got, target float64, unit string) {
	b.judge(what, got, "at least", target, unit, got >= target)
}

func (b *bench) atMost(what string, got, target float64, unit string) {
	b.judge(what, got, "at most", target, unit, got <= target)
}

func (b *bench) judge(what string, got float64, bound string, target float64, unit string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	b.note(what, "%-14s target %s %g: %s", fmt.Sprintf("%.2f %s", got, unit), bound, target, verdict)
}
