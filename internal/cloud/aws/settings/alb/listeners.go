package alb

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The protocols of listeners and target groups.
const (
	HTTP  = "HTTP"
	HTTPS = "HTTPS"
)

// A Listener is one port of a model.
type Listener struct {
	Port     int32
	Protocol string
	// Certificates, Policy and Mutual are for HTTPS. The first certificate is the default.
	Certificates []string
	Policy       string
	Mutual       *types.MutualAuthenticationAttributes
	// ALPN is for a Network Load Balancer's TLS.
	ALPN []string
	// Sources, of both address families, and PrefixLists are the clients to admit.
	Sources, PrefixLists []string
	Attributes, Tags     map[string]string
	// Rules have the priorities 1, 2 and so on.
	Rules   []Rule
	Default Rule
	// Members are those that listen here.
	Members []*Member
	// policyStated tells an empty ssl-policy, which leaves the choice to AWS and conflicts with any other, from none.
	policyStated bool
}

// Ports returns the protocol of each port that the member listens on. spec.tls has no part in that.
func (m *Member) Ports() (map[int32]string, error) {
	switch {
	case m.Settings.Has(ListenPorts):
	case len(m.List(Certificates)) > 0:
		return map[int32]string{443: HTTPS}, nil
	default:
		return map[int32]string{80: HTTP}, nil
	}
	text, ports := m.Settings.Get(ListenPorts), map[int32]string{}
	var entries []map[string]int32
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, fmt.Errorf("failed to parse listen-ports configuration: `%s`: %w", text, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("empty listen-ports configuration: `%s`", text)
	}
	for _, entry := range entries {
		for _, protocol := range slices.Sorted(maps.Keys(entry)) {
			switch port := entry[protocol]; {
			case port < 1 || port > 65535:
				return nil, fmt.Errorf("listen port must be within [1, 65535]: %d", port)
			case protocol != HTTP && protocol != HTTPS:
				return nil, fmt.Errorf("listen protocol must be within [HTTP, HTTPS]: %s", protocol)
			default:
				ports[port] = protocol
			}
		}
	}
	return ports, nil
}

// Hosts returns those of its rules and of spec.tls, sorted. Each needs a certificate if they are discovered.
func (m *Member) Hosts() []string {
	hosts := sets.New[string]()
	for _, rule := range m.Spec.Rules {
		hosts.Insert(rule.Host)
	}
	for _, entry := range m.Spec.TLS {
		hosts.Insert(entry.Hosts...)
	}
	return sets.List(hosts.Delete(""))
}

// Discovers reports whether the controller searches ACM for the member's certificates.
func (m *Member) Discovers() bool {
	ports, _ := m.Ports()
	return len(m.List(Certificates)) == 0 && slices.Contains(slices.Collect(maps.Values(ports)), HTTPS)
}

// Covers reports whether discovery takes a certificate's name for a host. A wildcard stands for one label.
func Covers(name, host string) bool {
	_, rest, _ := strings.Cut(host, ".")
	return name == host || name == "*."+rest
}

func (m *Member) sources() ([]string, error) {
	sources := sets.New[string]()
	for _, cidr := range m.List(InboundCIDRs) {
		_, network, err := net.ParseCIDR(cidr)
		if err != nil {
			return nil, fmt.Errorf("invalid inbound-cidrs settings on Ingress: %s: %w", m.Key(), err)
		}
		sources.Insert(network.String())
	}
	return sets.List(sources), nil
}

// wishes returns what one member asks of each of its ports.
func (b *builder) wishes(m *Member) (wishes []*Listener, err error) {
	sources, badSources := m.sources()
	mutual, badMutual := m.mutual()
	ports, badPorts := m.Ports()
	certificates := m.List(Certificates)
	if err = cmp.Or(badSources, badMutual, badPorts); err == nil && m.Discovers() && b.Certificates != nil {
		certificates, err = b.Certificates(m.Hosts())
	}
	if err != nil {
		return nil, fmt.Errorf("ingress: %s: %w", m.Key(), err)
	}
	for port, protocol := range ports {
		l := &Listener{
			Port: port, Protocol: protocol, Sources: sources, PrefixLists: sets.List(sets.New(m.List(PrefixLists)...)), Members: []*Member{m},
		}
		if protocol == HTTPS {
			l.Certificates, l.Mutual = certificates, mutual[port]
			l.Policy, l.policyStated = m.Text(TLSPolicy)
		}
		wishes = append(wishes, l)
	}
	return wishes, nil
}

func (b *builder) listeners() {
	byPort := map[int32][]*Listener{}
	for _, m := range b.Members {
		wishes, err := b.wishes(m)
		b.check(m, err)
		for _, w := range wishes {
			byPort[w.Port] = append(byPort[w.Port], w)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(byPort)) {
		b.model.Listeners = append(b.model.Listeners, b.merge(byPort[port]))
	}
}

// merge joins the members' wishes for one port. One member's sources hold for all.
func (b *builder) merge(wishes []*Listener) *Listener {
	shared := func(what string, show func(*Listener) string) *Listener {
		stated := slices.DeleteFunc(slices.Clone(wishes), func(w *Listener) bool { return show(w) == "" })
		for _, w := range stated {
			if first, m := stated[0].Members[0], w.Members[0]; show(w) != show(stated[0]) {
				b.check(newer(first, m), fmt.Errorf("failed to merge listenPort config for port: %d: conflicting %s, %s: %s | %s: %s",
					w.Port, what, first.Key(), show(stated[0]), m.Key(), show(w)))
			}
		}
		return cmp.Or(cmp.Or(stated...), &Listener{})
	}
	l := &Listener{
		Port:        wishes[0].Port,
		Protocol:    shared("protocol", func(w *Listener) string { return w.Protocol }).Protocol,
		Sources:     shared("inbound-cidrs", showSources).Sources,
		PrefixLists: shared("inbound-prefix-lists", func(w *Listener) string { return showList(w.PrefixLists) }).PrefixLists,
		Policy:      shared("sslPolicy", showPolicy).Policy,
		Mutual:      shared("mTLS Attributes", showMutual).Mutual,
	}
	for _, w := range wishes {
		l.Members = append(l.Members, w.Members[0])
		for _, arn := range w.Certificates {
			// Upstream leaves the default out when it looks for repeats.
			if len(l.Certificates) == 0 || !slices.Contains(l.Certificates[1:], arn) {
				l.Certificates = append(l.Certificates, arn)
			}
		}
	}
	if len(l.Sources)+len(l.PrefixLists) == 0 {
		l.Sources = []string{"0.0.0.0/0", "::/0"}
	}
	if l.Protocol == HTTPS && !slices.ContainsFunc(wishes, func(w *Listener) bool { return w.policyStated }) {
		l.Policy = "ELBSecurityPolicy-2016-08"
	}
	return l
}

func showPolicy(l *Listener) string {
	if !l.policyStated {
		return ""
	}
	return cmp.Or(l.Policy, `""`)
}

func showList(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprint(items)
}

func showSources(l *Listener) string {
	if len(l.Sources) == 0 {
		return ""
	}
	family := func(v6 bool) []string {
		return slices.DeleteFunc(slices.Clone(l.Sources), func(cidr string) bool { return strings.Contains(cidr, ":") != v6 })
	}
	return fmt.Sprintf("%v, %v", family(false), family(true))
}

func (b *builder) tlsRedirect() {
	text, by := b.agree(func(m *Member) (string, bool) {
		if m.Params.TLSRedirect != "" {
			return m.Params.TLSRedirect, true
		}
		port, err := m.Settings.Number(TLSRedirect, 0)
		b.check(m, m.own(err))
		return strconv.Itoa(int(port)), m.Settings.Has(TLSRedirect)
	}, asList("sslRedirect port"))
	// Upstream passes over a class's port that is no number.
	port, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return
	}
	b.redirect = int32(port)
	switch i := slices.IndexFunc(b.model.Listeners, func(l *Listener) bool { return l.Port == b.redirect }); {
	case i < 0:
		b.check(by, errors.New("listener does not exist for SSLRedirect port: "+text))
	case b.model.Listeners[i].Protocol != HTTPS:
		b.check(by, errors.New("listener protocol non-SSL for SSLRedirect port: "+text))
	}
}

// own names the member in an error. Nil stays nil.
func (m *Member) own(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("ingress: %s: %w", m.Key(), err)
}

func (b *builder) listenerAttributes(l *Listener) map[string]string {
	var over map[string]string
	for _, given := range slices.Backward(l.Members[0].Params.Listeners) {
		if given.Port == l.Port && given.Protocol == l.Protocol {
			over = asMap(given.Attributes)
		}
	}
	key := ListenerAttributes + Key(fmt.Sprintf("%s-%d", l.Protocol, l.Port))
	return b.merged(l.Members, "listener attributes", over, func(m *Member) (map[string]string, error) { return m.Settings.Pairs(key) })
}
