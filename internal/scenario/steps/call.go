package steps

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/world"
)

// A Call is a step as one line of a feature file uses it.
type Call struct {
	*Definition
	// File is the feature file. DocLine is the line on which DocString begins.
	File      string
	DocString string
	DocLine   int
	Table     [][]string
	// Objects, if not nil, are what DocString would be read as. They keep their places in the files that they came from.
	Objects []manifest.Object
	// ReadFile reads a path that is relative to the feature file, and returns its name for messages.
	ReadFile func(path string) (name string, data []byte, err error)
	// Locate finds such a path.
	Locate func(path string) Location

	groups []string
	wait   bool
}

// Check says what is wrong with the call that can be known before anything runs.
func (c Call) Check() error {
	if c.check == nil {
		return nil
	}
	return c.check(c)
}

// text returns a named part of the step, or "" if it is absent.
func (c Call) text(name string) string {
	for i, group := range c.regexp.SubexpNames() {
		if group == name && c.groups[i] != "" {
			return c.groups[i]
		}
	}
	return ""
}

func (c Call) has(name string) bool { return c.text(name) != "" }

// names splits a part such as "node-1, node-2".
func (c Call) names(name string) []string {
	var names []string
	for item := range strings.SplitSeq(c.text(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			names = append(names, item)
		}
	}
	return names
}

// A badValue is raised by the readers below and caught in Scenario.Run, which
// spares every step a check after each of its numbers.
type badValue struct{ error }

func reject(format string, args ...any) { panic(badValue{fmt.Errorf(format, args...)}) }

// decimal returns a number that must lie from low to high; what names it in the error.
func (c Call) decimal(name, what string, low, high float64) float64 {
	n, err := strconv.ParseFloat(strings.ReplaceAll(c.text(name), ",", ""), 64)
	if err != nil || n < low || n > high {
		reject("%s must be from %s to %s, not %s", what, strconv.FormatFloat(low, 'f', -1, 64),
			strconv.FormatFloat(high, 'f', -1, 64), c.text(name))
	}
	return n
}

func (c Call) number(name, what string, low, high int) int {
	n := c.decimal(name, what, float64(low), float64(high))
	if n != float64(int(n)) {
		reject("%s must be a whole number, not %s", what, c.text(name))
	}
	return int(n)
}

// numberOr is number for a part that may be absent.
func (c Call) numberOr(absent int, name, what string, low, high int) int {
	if !c.has(name) {
		return absent
	}
	return c.number(name, what, low, high)
}

func (c Call) portNumber(name string) uint16 { return uint16(c.number(name, "a port", 1, 65535)) }

func (c Call) status() int { return c.number("status", "an HTTP status", 200, 599) }

// duration reads {duration}.
func (c Call) duration() time.Duration { return c.durationOf("amount", "unit") }

func (c Call) durationOf(amount, units string) time.Duration {
	const longest = 30 * 24 * time.Hour
	unit := map[string]time.Duration{
		"millisecond": time.Millisecond, "second": time.Second, "minute": time.Minute, "hour": time.Hour,
	}[c.text(units)]
	return time.Duration(c.decimal(amount, "the number of "+c.text(units)+"s", 0, float64(longest/unit)) * float64(unit))
}

// address returns an IP address, which is not valid if the part is absent.
func (c Call) address(name string) netip.Addr {
	a, err := netip.ParseAddr(c.text(name))
	if err != nil && c.has(name) {
		reject("%q is not an IP address, such as 198.51.100.7", c.text(name))
	}
	return a
}

// prefix returns a range; a single address will do.
func (c Call) prefix(name string) netip.Prefix {
	if a, err := netip.ParseAddr(c.text(name)); err == nil {
		return netip.PrefixFrom(a, a.BitLen())
	}
	p, err := netip.ParsePrefix(c.text(name))
	if err != nil {
		reject("%q is not an address range, such as 198.51.100.0/24", c.text(name))
	}
	return p.Masked()
}

// object reads {object}, or the Service in a step that names only one.
func (c Call) object(w *world.World) frontdoor.FrontDoor {
	kind := "service"
	if c.has("kind") {
		kind = c.text("kind")
	}
	return must(w.Find(kind, c.text("name")))
}

// port reads {port}.
func (c Call) port(w *world.World) uint16 {
	if c.has("port") {
		return c.portNumber("port")
	}
	svc := must(w.Find("service", c.text("portOf"))).Service()
	switch {
	case c.has("health") && svc.Spec.HealthCheckNodePort == 0:
		reject("service %q has no health check node port: only a LoadBalancer with externalTrafficPolicy: Local has one", svc.Name)
	case c.has("health"):
		return uint16(svc.Spec.HealthCheckNodePort)
	case len(svc.Spec.Ports) == 0 || svc.Spec.Ports[0].NodePort == 0:
		reject("service %q has no node port", svc.Name)
	}
	return uint16(svc.Spec.Ports[0].NodePort)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(badValue{err})
	}
	return value
}
