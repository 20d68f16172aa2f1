package steps

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

// inspect makes an outcome step of a test of the Service or Ingress that it names.
func inspect(test func(*world.World, Call, frontdoor.FrontDoor) error) func(*world.World, Call) error {
	return func(w *world.World, c Call) error { return test(w, c, c.object(w)) }
}

func objectOutcomes() []*Definition {
	return []*Definition{{
		Group:   Outcomes,
		Usage:   `{kinds} "name" has an address|no address|the address "name"`,
		Meaning: "In its status. The name is that of a reserved address, or an IP address.",
		Example: `service "web" has an address`,
		pattern: `{object} has (?:an address|(?P<none>no address)|the address Q(address))`,
		run:     inspect(hasAddress),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has the same address|node port as before; … has another address|node port than before`,
		Meaning: "Compared with the moment before the last change.",
		Example: `service "web" has the same address as before`,
		pattern: `{object} has (?:(?P<same>the same)|another) (?P<what>address|node port) (?:as|than) before`,
		run:     inspect(isAsBefore),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" is internal|public`,
		Meaning: "Public if the internet has a route to its load balancer, whatever firewalls then do.",
		Example: `service "web" is internal`,
		pattern: `{object} is (?:(?P<internal>internal)|public)`,
		run: inspect(func(w *world.World, c Call, e frontdoor.FrontDoor) error {
			switch b := must(balancerOf(w, e)); {
			case b.Internal == c.has("internal"):
				return nil
			case b.Internal:
				return fmt.Errorf("its %s is internal", b.Kind)
			default:
				return fmt.Errorf("its %s faces the internet", b.Kind)
			}
		}),
	}, {
		Group:   Outcomes,
		Usage:   `service "name" has a|no [health check] node port`,
		Meaning: "In its spec, where the API server allocates them.",
		Example: `service "web" has a health check node port`,
		pattern: `service Q(name) has (?:a|(?P<none>no)) (?P<health>health check )?node ports?`,
		run: inspect(func(_ *world.World, c Call, e frontdoor.FrontDoor) error {
			port := firstNodePort(e)
			if c.has("health") {
				port = e.Service().Spec.HealthCheckNodePort
			}
			switch {
			case port == 0 && !c.has("none"):
				return errors.New("it has none")
			case port != 0 && c.has("none"):
				return fmt.Errorf("it has port %d", port)
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has the annotation "key" containing "text"`,
		Meaning: "Controllers report some of their results so.",
		Example: `ingress "demo" has the annotation "ingress.kubernetes.io/backends" containing "HEALTHY"`,
		pattern: `{object} has the annotation Q(key) containing TEXT(text)`,
		run: inspect(func(_ *world.World, c Call, e frontdoor.FrontDoor) error {
			annotations := e.Object.GetAnnotations()
			value, ok := annotations[c.text("key")]
			switch {
			case !ok:
				return fmt.Errorf("it has no such annotation, only: %s", strings.Join(slices.Sorted(maps.Keys(annotations)), ", "))
			case !strings.Contains(value, c.text("text")):
				return fmt.Errorf("its value is %q", value)
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has the finalizer "name"|no finalizers`,
		Meaning: "A finalizer holds the object until its load balancer is gone.",
		Example: `service "web" has the finalizer "service.kubernetes.io/load-balancer-cleanup"`,
		pattern: `{object} has (?:the finalizer Q(finalizer)|(?P<none>no finalizers?))`,
		run: inspect(func(_ *world.World, c Call, e frontdoor.FrontDoor) error {
			finalizers := e.Object.GetFinalizers()
			if c.has("none") && len(finalizers) == 0 || slices.Contains(finalizers, c.text("finalizer")) {
				return nil
			}
			return fmt.Errorf("its finalizers are %q", finalizers)
		}),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" no longer exists`,
		Meaning: "It did, and its finalizers have let it go.",
		Example: `service "web" no longer exists`,
		pattern: `{object} no longer exists`,
		run: func(w *world.World, c Call) error {
			for _, e := range must(w.FrontDoors()) {
				if id := e.ID; id.Kind == c.text("kind") && (id.Name == c.text("name") || id.Namespace+"/"+id.Name == c.text("name")) {
					return fmt.Errorf("it still exists, with the finalizers %q", e.Object.GetFinalizers())
				}
			}
			former := w.FormerNames(c.text("kind"))
			if slices.Contains(former, c.text("name")) {
				return nil
			}
			if nearest, ok := suggest.Nearest(c.text("name"), former); ok {
				return fmt.Errorf("it never existed: did you mean %q?", nearest)
			}
			return errors.New("it never existed")
		},
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has a Warning|Normal event containing "text"`,
		Meaning: "In its reason or its message.",
		Example: `service "web" has a Warning event containing "SyncLoadBalancerFailed"`,
		pattern: `{object} has a (?P<type>Warning|Normal) event containing TEXT(text)`,
		run: inspect(func(w *world.World, c Call, e frontdoor.FrontDoor) error {
			events := slices.DeleteFunc(must(w.Events(e)), func(event corev1.Event) bool { return event.Type != c.text("type") })
			if slices.ContainsFunc(events, func(event corev1.Event) bool { return strings.Contains(describeEvent(event), c.text("text")) }) {
				return nil
			}
			return listEvents(c.text("type"), events)
		}),
	}, {
		Group:   Outcomes,
		Usage:   `{kinds} "name" has no Warning events`,
		Meaning: "None since the last change began.",
		Example: `service "web" has no Warning events`,
		pattern: `{object} has no Warning events?`,
		run: inspect(func(w *world.World, _ Call, e frontdoor.FrontDoor) error {
			if events := slices.DeleteFunc(must(w.Events(e)), func(event corev1.Event) bool { return !w.IsNewWarning(event) }); len(events) > 0 {
				return listEvents(corev1.EventTypeWarning, events)
			}
			return nil
		}),
	}}
}

func hasAddress(w *world.World, c Call, e frontdoor.FrontDoor) error {
	address := e.Address()
	switch {
	case address == "" && c.has("none"):
		return nil
	case address == "":
		return errors.New("its status has no address")
	case c.has("none"):
		return errors.New("it has the address " + address)
	case !c.has("address"):
		return nil
	}
	wanted := c.text("address")
	if reserved, ok := w.Cloud.ReservedAddress(wanted); ok {
		wanted = reserved.String()
	}
	b, _ := w.Balancer(address)
	if address == wanted || slices.ContainsFunc(b.Device.Frontends, func(f sim.Frontend) bool { return f.Address.String() == wanted }) {
		return nil
	}
	return fmt.Errorf("it has the address %s, not %s", address, wanted)
}

func firstNodePort(e frontdoor.FrontDoor) int32 {
	if e.Service() != nil {
		for _, p := range e.Service().Spec.Ports {
			if p.NodePort != 0 {
				return p.NodePort
			}
		}
	}
	return 0
}

func isAsBefore(w *world.World, c Call, e frontdoor.FrontDoor) error {
	read := func(e frontdoor.FrontDoor) string {
		if c.text("what") == "address" {
			return e.Address()
		}
		return strings.TrimPrefix(strconv.Itoa(int(firstNodePort(e))), "0")
	}
	before, _ := w.Before(e.ID)
	old, now := read(before), read(e)
	if old == "" && c.text("what") == "address" {
		// The object may have been deleted and made again.
		_, old, _ = w.FormerAddress(e.ID.Kind, e.ID.Namespace+"/"+e.ID.Name)
	}
	switch {
	case old == "":
		return fmt.Errorf("it had no %s before the last change", c.text("what"))
	case now == "":
		return fmt.Errorf("it had %s, and has no %s now", old, c.text("what"))
	case (old == now) != c.has("same"):
		return fmt.Errorf("its %s was %s and is %s", c.text("what"), old, now)
	}
	return nil
}

func describeEvent(e corev1.Event) string { return e.Reason + ": " + e.Message }

func listEvents(kind string, events []corev1.Event) error {
	var lines []string
	for _, e := range events {
		if line := "\n  " + describeEvent(e); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("it has no %s event", kind)
	}
	return fmt.Errorf("it has %s:%s", prose.Count(len(lines), kind+" event"), strings.Join(lines, ""))
}
