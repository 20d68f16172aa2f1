package azure

import (
	"cmp"
	"crypto/tls"
	"net/netip"
	"strconv"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/lbsim/lbsim/sim"
)

// The refusals of probes' paths and protocols, of path rules, of listeners on one port and of a missing priority have
// Azure's codes, as its users have quoted them. The other codes that begin with ApplicationGateway are lbsim's own.

var (
	rulePath  = pattern(`^/[A-Za-z0-9\-._~!$()*'+,;=:@/]*$`)
	probePath = pattern(`^/[^\s#]*$`)
	hostName  = pattern(`^[A-Za-z0-9*?]([A-Za-z0-9.*?-]*[A-Za-z0-9*?])?$`)
)

// mustHave refuses a reference that is not to one of the children.
func mustHave[C any](children []child[C], ref *reference, from string) *refusal {
	switch {
	case ref == nil:
		return invalid("InvalidRequestFormat", "Cannot parse the request. Resource %s lacks a reference that it needs.", from)
	case childAt(children, ref.ID) == nil:
		return badReference(ref.ID, from)
	}
	return nil
}

func mayHave[C any](children []child[C], ref *reference, from string) *refusal {
	if ref == nil {
		return nil
	}
	return mustHave(children, ref, from)
}

func inRange(id, field string, value, lowest, highest int) *refusal {
	if value >= lowest && value <= highest {
		return nil
	}
	return invalid("ApplicationGatewayValueIsOutOfRange", "Resource %s has invalid value of %s (%d). The value must be between %d and %d.",
		id, field, value, lowest, highest)
}

func atMost(limit, count int, things string) *refusal {
	if count <= limit {
		return nil
	}
	return invalid("ApplicationGatewayLimitReached",
		"An Application Gateway cannot have more than %d %s. This one would have %d.", limit, things, count)
}

// admitSize follows "Azure subscription and service limits".
func (g *gateway) admitSize() *refusal {
	if len(g.Rules) == 0 {
		return invalid("ApplicationGatewayMustHaveAtleastOneResourceOfType", "At least one RequestRoutingRule must be specified.")
	}
	return first(
		atMost(100, len(g.Ports), "frontend ports"), atMost(200, len(g.Listeners), "listeners"),
		atMost(100, len(g.Certificates), "certificates"),
		atMost(100, len(g.Pools), "backend address pools"), atMost(100, len(g.Settings), "backend HTTP settings"),
	)
}

// admitCertificates keeps the certificate of an entry that comes without data.
func (g *gateway) admitCertificates(before gateway) *refusal {
	for i := range g.Certificates {
		id, p := g.Certificates[i].ID, &g.Certificates[i].Properties
		switch was := childAt(before.Certificates, id); {
		case len(p.Data) > 0:
			key, leaf, chain, err := pkcs12.DecodeChain(p.Data, p.Password)
			if err != nil {
				return invalid("ApplicationGatewaySslCertificateInvalidData", "Data or Password for certificate %s is invalid.", id)
			}
			p.parsed = &tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf}
			for _, issuer := range chain {
				p.parsed.Certificate = append(p.parsed.Certificate, issuer.Raw)
			}
		case p.parsed != nil:
		case was != nil:
			p.parsed = was.Properties.parsed
		default:
			return invalid("ApplicationGatewaySslCertificateDataMustBeSpecified", "Data must be specified for certificate %s.", id)
		}
		p.Data, p.Password = nil, ""
	}
	return nil
}

// admitProbes takes its ranges from the REST reference.
func (g *gateway) admitProbes() *refusal {
	for i := range g.Probes {
		id, p := g.Probes[i].ID, &g.Probes[i].Properties
		if !probePath().MatchString(p.Path) {
			return invalid("ApplicationGatewayProbePathIsInvalid",
				"Path specified for Probe %s is not valid. Path must start with a forward slash (/) and meet the format requirements.", id)
		}
		if err := first(
			need("protocol", &p.Protocol, "Http", "Https"), inRange(id, "port", *cmp.Or(p.Port, new(1)), 1, 65535),
			inRange(id, "interval", p.Interval, 1, 86400), inRange(id, "timeout", p.Timeout, 1, 86400),
			inRange(id, "unhealthyThreshold", p.Threshold, 1, 20),
		); err != nil {
			return err
		}
		p.statuses = nil
		for _, text := range p.Match.Statuses {
			low, high, isRange := strings.Cut(text, "-")
			if !isRange {
				high = low
			}
			from, _ := strconv.Atoi(low)
			to, _ := strconv.Atoi(high)
			if from < 100 || to < from || to > 599 {
				return invalid("ApplicationGatewayProbeStatusCodeIsInvalid",
					"Probe %s has the status code '%s', which is neither a status nor a range.", id, text)
			}
			p.statuses = append(p.statuses, sim.StatusRange{From: from, To: to})
		}
	}
	return nil
}

func (g *gateway) admitBackends() *refusal {
	for _, p := range g.Pools {
		for _, a := range p.Properties.Addresses {
			if _, err := netip.ParseAddr(a.Address); err != nil && a.Name == "" {
				return invalid("InvalidIPAddressFormat", "The backend address '%s' of %s is not a valid IP address.", a.Address, p.ID)
			}
		}
		if err := atMost(1200, len(p.Properties.Addresses), "addresses in backend address pool "+p.ID); err != nil {
			return err
		}
	}
	for i := range g.Settings {
		if err := g.admitSettings(g.Settings[i].ID, &g.Settings[i].Properties); err != nil {
			return err
		}
	}
	return nil
}

func (g *gateway) admitSettings(id string, s *backendSettings) *refusal {
	s.Timeout = cmp.Or(s.Timeout, new(30))
	checks := []*refusal{
		need("protocol", &s.Protocol, "Http", "Https"), choose("cookieBasedAffinity", &s.Affinity, "Disabled", "Enabled"),
		inRange(id, "port", s.Port, 1, 65535), inRange(id, "requestTimeout", *s.Timeout, 1, 86400), mayHave(g.Probes, s.Probe, id),
	}
	if s.Draining != nil {
		checks = append(checks, inRange(id, "drainTimeoutInSec", s.Draining.Seconds, 1, 3600))
	}
	for _, root := range s.Roots {
		checks = append(checks, mustHave(g.Roots, &root, id))
	}
	if err := first(checks...); err != nil {
		return err
	}
	if s.Path != "" && !probePath().MatchString(s.Path) {
		return invalid("ApplicationGatewayBackendPathIsInvalid",
			"Path specified for Backend Http Setting %s must start with a forward slash (/).", id)
	}
	if s.Probe == nil {
		return nil
	}
	if p := childAt(g.Probes, s.Probe.ID); p.Properties.Protocol != s.Protocol {
		// The spelling is Azure's.
		return invalid("ApplicationGatewayProbeProtocolMustMatchBackendHttpSettinsProtocol",
			"Probe %s protocol (%s) does not match Backend Http Setting %s protocol (%s).", p.ID, p.Properties.Protocol, id, s.Protocol)
	}
	return nil
}

func (g *gateway) portOf(l gatewayListener) int { return childAt(g.Ports, l.Port.ID).Properties.Port }

// admitListeners follows "Application Gateway listener configuration" and "Application Gateway multiple site hosting".
func (g *gateway) admitListeners() *refusal {
	type socket struct {
		frontend string
		port     int
	}
	type site struct {
		socket
		host string
	}
	firstOn, taken := map[socket]*child[gatewayListener]{}, map[site]string{}
	for i := range g.Listeners {
		id, l := g.Listeners[i].ID, &g.Listeners[i].Properties
		if err := first(need("protocol", &l.Protocol, "Http", "Https"), mustHave(g.Frontends, l.Frontend, id),
			mustHave(g.Ports, l.Port, id)); err != nil {
			return err
		}
		at, hosts := socket{l.Frontend.key(), g.portOf(*l)}, oneOrMany(l.Host, l.Hosts)
		if err := first(inRange(id, "port", at.port, 1, 64999), atMost(5, len(hosts), "host names in listener "+id)); err != nil {
			return err
		}
		if l.Protocol == "Https" {
			if err := mustHave(g.Certificates, l.Certificate, id); err != nil {
				return err
			}
		}
		if firstOn[at] = cmp.Or(firstOn[at], &g.Listeners[i]); firstOn[at].Properties.Protocol != l.Protocol {
			return invalid("ApplicationGatewayListenersOnOnePortMustHaveOneProtocol",
				"Listeners %s and %s use port %d for both HTTP and HTTPS.", firstOn[at].ID, id, at.port)
		}
		if len(hosts) == 0 {
			hosts = []string{""}
		} else if bad := firstInvalidHost(hosts); bad != nil {
			return invalid("ApplicationGatewayListenerHostNameIsInvalid", "Listener %s has the invalid host name '%s'.", id, *bad)
		}
		for _, host := range hosts {
			key := site{at, strings.ToLower(host)}
			if taken[key] = cmp.Or(taken[key], id); taken[key] != id {
				return invalid("ApplicationGatewayHttpListenersUsingSameFrontendPort",
					"Two Http Listeners of Application Gateway %s and %s are using the same Frontend Port %s.",
					taken[key], id, l.Port.ID)
			}
		}
	}
	return nil
}

func firstInvalidHost(hosts []string) *string {
	for _, host := range hosts {
		if !hostName().MatchString(host) || strings.Count(host, "*") > 2 {
			return &host
		}
	}
	return nil
}

func (g *gateway) checkDestination(d destination, from string) *refusal {
	if d.Redirect == nil {
		return first(mustHave(g.Pools, d.Pool, from), mustHave(g.Settings, d.Settings, from))
	}
	if d.Pool != nil || d.Settings != nil {
		return invalid("InvalidRequestFormat", "Cannot parse the request. Resource %s has both a redirect and a backend.", from)
	}
	return mustHave(g.Redirects, d.Redirect, from)
}

func (g *gateway) admitPathMaps() *refusal {
	for _, m := range g.PathMaps {
		rules, seen := m.Properties.Rules, map[string]bool{}
		if err := first(g.checkDestination(m.Properties.fallback(), m.ID),
			atMost(100, len(rules), "path rules in URL path map "+m.ID)); err != nil {
			return err
		}
		for i := range rules {
			r := &rules[i]
			r.ID = m.ID + "/pathRules/" + r.Name
			if err := first(checkName(r.Name), g.checkDestination(r.Properties.destination, r.ID)); err != nil {
				return err
			}
			for _, path := range r.Properties.Paths {
				switch {
				case !rulePath().MatchString(path):
					return invalid("ApplicationGatewayPathRuleInvalidCharacter", "The given path %s in the path rule %s contains an invalid character. "+
						"A path starts with / and may hold letters, digits and - . _ ~ ! $ ( ) * ' + , ; = : @ /", path, r.ID)
				case seen[path]:
					return invalid("ApplicationGatewayPathsWithinUrlPathMapMustBeUnique", "Path %s of %s is in URL path map %s twice.", path, r.ID, m.ID)
				}
				seen[path] = true
			}
		}
	}
	return nil
}

func (g *gateway) admitRules() *refusal {
	for i := range g.Redirects {
		id, r := g.Redirects[i].ID, &g.Redirects[i].Properties
		if err := need("redirectType", &r.Type, "Permanent", "Found", "SeeOther", "Temporary"); err != nil {
			return err
		}
		if err := mustHave(g.Listeners, r.Listener, id); err != nil && r.URL == "" {
			return err
		}
	}
	priorities, listeners := map[int]string{}, map[string]string{}
	for i := range g.Rules {
		id, r := g.Rules[i].ID, &g.Rules[i].Properties
		if r.Priority == nil {
			return invalid("ApplicationGatewayRequestRoutingRulePriorityCannotBeEmpty",
				"Priority for the request routing rule %s cannot be empty.", id)
		}
		err := first(choose("ruleType", &r.Type, "Basic", "PathBasedRouting"), inRange(id, "priority", *r.Priority, 1, 20000),
			mustHave(g.Listeners, r.Listener, id))
		if r.Type == "Basic" {
			r.PathMap, err = nil, first(err, g.checkDestination(r.destination, id))
		} else {
			err = first(err, mustHave(g.PathMaps, r.PathMap, id))
		}
		switch {
		case err != nil:
			return err
		case priorities[*r.Priority] != "":
			return invalid("ApplicationGatewayRequestRoutingRulePriorityMustBeUnique",
				"Request routing rules %s and %s both have priority %d.", priorities[*r.Priority], id, *r.Priority)
		case listeners[r.Listener.key()] != "":
			return invalid("ApplicationGatewayListenerCannotBeUsedByMultipleRules",
				"Rules %s and %s use one listener.", listeners[r.Listener.key()], id)
		}
		priorities[*r.Priority], listeners[r.Listener.key()] = id, id
	}
	return nil
}
