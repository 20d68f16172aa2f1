package world_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/lbsim/lbsim/internal/world"
)

// A phase is a change, and what must hold once it has settled.
type phase struct {
	name          string
	change, check func(*world.World) error
}

func applying(text string) func(*world.World) error {
	return func(w *world.World) error { return apply(w, text) }
}

func serving(kind string, ports ...int) func(*world.World) error {
	return func(w *world.World) error { return serves(w, kind, "web", ports...) }
}

func addingNode(w *world.World) error {
	_, err := w.AddNode(false)
	return err
}

func serviceLife(c controller) []phase {
	return []phase{
		{"create", applying(c.service("web", "type: LoadBalancer,", 80, 81)), serving("service", 80, 81)},
		{"update", applying(c.service("web", "type: LoadBalancer, loadBalancerSourceRanges: [203.0.113.0/24, 10.0.0.0/8],", 80, 82)),
			serving("service", 80, 82)},
		{"a new node", addingNode, serving("service", 80, 82)},
		{"delete", func(w *world.World) error { return w.Delete("service", "web") }, c.nothingIsLeft},
	}
}

func ingressLife() []phase {
	ingress := func(backend string) string {
		return controller{}.service(backend, "", 80) + `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  defaultBackend: {service: {name: ` + backend + `, port: {number: 80}}}
`
	}
	return []phase{
		{"create", applying(ingress("old")), serving("ingress", 80)},
		{"update", applying(ingress("new")), serving("ingress", 80)},
		{"a new node", addingNode, serving("ingress", 80)},
		{"delete", func(w *world.World) error {
			return errors.Join(w.Delete("ingress", "web"), w.Delete("service", "old"), w.Delete("service", "new"))
		}, controller{}.nothingIsLeft},
	}
}

func TestAControllerMayDieAfterAnyCall(t *testing.T) {
	t.Parallel()
	for _, c := range controllers() {
		t.Run(c.name, func(t *testing.T) { killAtEveryCall(t, c.cloud, serviceLife(c)) })
	}
	t.Run("gce-ingress", func(t *testing.T) { killAtEveryCall(t, "gce", ingressLife()) })
}

// killAtEveryCall lives the life again and again, with a death after the n-th call of each phase, until no phase makes so many.
func killAtEveryCall(t *testing.T, cloud string, life []phase) {
	t.Parallel()
	total := 0
	for n, deaths := 1, 1; deaths > 0; n++ {
		err := inWorld(t, cloud, 1, func(w *world.World) error {
			defer func() { deaths = w.Deaths() }()
			for _, p := range life {
				w.Doom(world.Death{Calls: n, Down: world.RestartDelay})
				err := w.Change(true, func() error { return p.change(w) })
				if w.Doom(world.Death{}); err == nil {
					err = p.check(w)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", p.name, err)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatalf("dying after call %d of %v", n, err)
		}
		total += deaths
	}
	if t.Logf("%d deaths", total); total < len(life) {
		t.Errorf("only %d deaths in %d phases", total, len(life))
	}
}
