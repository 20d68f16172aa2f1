package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

func tableOutcomes() []*Definition {
	return []*Definition{{
		Group: Outcomes, Argument: Table,
		Usage: `the targets of {kinds} "name" are:`,
		Meaning: "Columns target, health and optionally port. The whole set, in any order, as the cloud reports it: nodes or pods; " +
			"healthy, unhealthy, initial, draining or unused. For an Ingress, the system's default backend is left out.",
		Example: `the targets of service "web" are:`,
		pattern: `the targets of {object} are:`,
		check:   columnsAmong("target", "health", "port"),
		run: inspect(func(w *world.World, c Call, e frontdoor.FrontDoor) error {
			return compare(c.Table, targetRows(w, e, must(balancerOf(w, e))), "targets")
		}),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has no targets`,
		Meaning: "It has a load balancer, with nothing behind it.",
		Example: `service "web" has no targets`,
		pattern: `{object} has no targets`,
		run: inspect(func(w *world.World, _ Call, e frontdoor.FrontDoor) error {
			return compare([][]string{{"target", "health"}}, targetRows(w, e, must(balancerOf(w, e))), "targets")
		}),
	}, {
		Group: Outcomes, Argument: Table,
		Usage: `the listeners of {kinds} "name" are:`,
		Meaning: "Any of the columns port, protocol, backend port and health check. Ports may be nodePort or healthCheckNodePort. " +
			"A check reads TCP nodePort, HTTP healthCheckNodePort /healthz or none.",
		Example: `the listeners of service "web" are:`,
		pattern: `the listeners of {object} are:`,
		check:   columnsAmong("port", "protocol", "backend port", "health check"),
		run: inspect(func(w *world.World, c Call, e frontdoor.FrontDoor) error {
			return compare(c.Table, listenerRows(e, must(balancerOf(w, e))), "listeners")
		}),
	}}
}

func columnsAmong(known ...string) func(Call) error {
	return func(c Call) error {
		if len(c.Table[0]) == 0 {
			return fmt.Errorf("the table has no columns: give it a heading such as | %s |", strings.Join(known, " | "))
		}
		for _, column := range c.Table[0] {
			if !slices.Contains(known, strings.ToLower(column)) {
				return fmt.Errorf("the table has no column %q: its first row names some of %s", column, prose.List(known))
			}
		}
		return nil
	}
}

func balancerOf(w *world.World, e frontdoor.FrontDoor) (world.Balancer, error) {
	p := w.Provision(e)
	b, ok := p.Balancer, p.Provisioned
	switch {
	case e.Address() == "":
		return b, errors.New("it has no load balancer: its status has no address")
	case !ok:
		return b, fmt.Errorf("the cloud has no load balancer at %s", e.Address())
	}
	return b, nil
}

// A row holds, for each column, the ways to write what is there. The first is exact and the last is for people.
type row map[string][]string

// portNames returns a port's number, and its role in the Services that have it.
func portNames(port uint16, services ...*corev1.Service) []string {
	return slices.DeleteFunc([]string{strconv.Itoa(int(port)), world.PortRole(port, services...)},
		func(name string) bool { return name == "" })
}

// targetRows leaves out the pools of the cloud's own default backend.
func targetRows(w *world.World, e frontdoor.FrontDoor, b world.Balancer) []row {
	services, behind := w.BackendServices(e), w.Behind(e)
	var system []*corev1.Service
	for _, other := range must(w.FrontDoors()) {
		if svc := other.Service(); svc != nil && svc.Namespace == metav1.NamespaceSystem && !slices.Contains(e.Backends(), other.ID) {
			system = append(system, svc)
		}
	}
	var rows []row
	for _, t := range b.Targets {
		pod, isPod := w.Fleet.PodAt(t.Address)
		if isPod && pod.Object.Annotations[cloud.DefaultStatusAnnotation] != "" && !behind(pod.Object) ||
			world.PortRole(t.Port, system...) != "" {
			continue
		}
		rows = append(rows, row{"target": {w.Fleet.NameOf(t.Address)}, "health": {string(t.Health)}, "port": portNames(t.Port, services...)})
	}
	return rows
}

func listenerRows(e frontdoor.FrontDoor, b world.Balancer) []row {
	var rows []row
	for _, l := range b.Listeners {
		rows = append(rows, row{
			"port": {strconv.Itoa(int(l.Port))}, "protocol": {l.Protocol},
			"backend port": portNames(l.BackendPort, e.Service()), "health check": checkNames(l.Check, e.Service()),
		})
	}
	return rows
}

func checkNames(check *fakecloud.Check, svc *corev1.Service) []string {
	if check == nil {
		return []string{"none"}
	}
	names := portNames(check.Port, svc)
	for i, port := range names {
		names[i] = strings.TrimSpace(check.Protocol + " " + port + " " + check.Path)
	}
	return names
}

// compare checks that a table holds exactly the rows there are. Targets that differ only in columns that it leaves out count once.
func compare(table [][]string, rows []row, what string) error {
	columns := make([]string, len(table[0]))
	for i, column := range table[0] {
		columns[i] = strings.ToLower(column)
	}
	if what == "targets" {
		seen := map[string]bool{}
		rows = slices.DeleteFunc(rows, func(r row) bool {
			key := r["target"][0] + " " + strings.Join(r.cells(columns, 0), " ")
			defer func() { seen[key] = true }()
			return seen[key]
		})
	}
	unmatched := slices.Clone(rows)
	complete := len(table)-1 == len(rows)
	for _, wanted := range table[1:] {
		i := slices.IndexFunc(unmatched, func(r row) bool { return r.reads(columns, wanted) })
		if complete = complete && i >= 0; complete {
			unmatched = slices.Delete(unmatched, i, i+1)
		}
	}
	switch {
	case complete:
		return nil
	case len(rows) == 0:
		return fmt.Errorf("it has no %s", what)
	}
	return fmt.Errorf("The %s are:\n%s", what, draw(columns, rows))
}

func (r row) reads(columns, cells []string) bool {
	for i, column := range columns {
		if !slices.Contains(r[column], strings.Join(strings.Fields(cells[i]), " ")) {
			return false
		}
	}
	return true
}

// cells returns each column's spelling with the given index, or its last.
func (r row) cells(columns []string, spelling int) []string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = r[column][min(spelling, len(r[column])-1)]
	}
	return cells
}

func draw(columns []string, rows []row) string {
	const most = 20
	var lines [][]string
	for _, r := range rows {
		lines = append(lines, r.cells(columns, 1))
	}
	slices.SortFunc(lines, func(a, b []string) int { return cmp.Or(len(a[0])-len(b[0]), slices.Compare(a, b)) })
	text := "  " + strings.Join(prose.Table(slices.Insert(lines[:min(len(lines), most)], 0, columns)), "\n  ")
	if len(rows) > most {
		text += fmt.Sprintf("\n  and %d more", len(rows)-most)
	}
	return text
}
