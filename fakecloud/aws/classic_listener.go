package aws

import (
	"cmp"
	"slices"
	"strings"
)

type classicListener struct {
	Protocol, InstanceProtocol     string
	LoadBalancerPort, InstancePort int
	SSLCertificateId               string `xml:",omitempty"`
}

func isHTTP(protocol string) bool { return protocol == "HTTP" || protocol == "HTTPS" }

func isSecure(protocol string) bool {
	return protocol == "SSL" || protocol == "HTTPS" || protocol == "TLS"
}

func isClassicProtocol(p string) bool { return p == "TCP" || p == "SSL" || isHTTP(p) }

func (c *Cloud) normalListener(l classicListener) (classicListener, error) {
	l.Protocol, l.InstanceProtocol = strings.ToUpper(l.Protocol), strings.ToUpper(l.InstanceProtocol)
	if isHTTP(l.Protocol) {
		l.InstanceProtocol = cmp.Or(l.InstanceProtocol, "HTTP")
	}
	l.InstanceProtocol = cmp.Or(l.InstanceProtocol, "TCP")
	switch err := firstError(within("loadBalancerPort", l.LoadBalancerPort, 1, 65535), within("instancePort", l.InstancePort, 1, 65535)); {
	case err != nil:
		return l, err
	case !isClassicProtocol(l.Protocol) || !isClassicProtocol(l.InstanceProtocol):
		return l, refuse("UnsupportedProtocol", "A listener's protocols must be HTTP, HTTPS, TCP or SSL, not %s and %s",
			l.Protocol, l.InstanceProtocol)
	case isHTTP(l.Protocol) != isHTTP(l.InstanceProtocol):
		return l, invalid("Listener protocol %s and instance protocol %s are not at the same layer", l.Protocol, l.InstanceProtocol)
	case !isSecure(l.Protocol):
		l.SSLCertificateId = ""
		return l, nil
	case l.SSLCertificateId == "":
		return l, invalid("Secure Listeners need to specify a SSLCertificateId")
	}
	return l, c.checkCertificate(l.SSLCertificateId)
}

// withListeners returns the listeners with more added. One that is there already is no error.
func (c *Cloud) withListeners(have, more []classicListener) ([]classicListener, error) {
	if len(more) == 0 {
		return nil, invalid("At least one listener must be specified")
	}
	all := slices.Clone(have)
	for _, l := range more {
		l, err := c.normalListener(l)
		if err != nil {
			return nil, err
		}
		if slices.Contains(all, l) {
			continue
		}
		for _, other := range all {
			if other.LoadBalancerPort == l.LoadBalancerPort {
				return nil, refuse("DuplicateListener", "A listener already exists with LoadBalancerPort %d, "+
					"but with a different InstancePort, Protocol, or SSLCertificateId", l.LoadBalancerPort)
			}
			if other.InstancePort == l.InstancePort && isSecure(other.InstanceProtocol) != isSecure(l.InstanceProtocol) {
				return nil, misconfigured("Listeners can't talk to InstancePort %d with secure and insecure protocols at the same time",
					l.InstancePort)
			}
		}
		all = append(all, l)
		if err := c.checkQuota(quotaClassicListeners, len(all), "InvalidConfigurationRequest", "listeners"); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b classicListener) int { return cmp.Compare(a.LoadBalancerPort, b.LoadBalancerPort) })
	return all, nil
}

func (c *Cloud) createClassicListeners(in *struct {
	classicRef
	Listeners []classicListener
}) (none, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return none{}, err
	}
	all, err := c.withListeners(b.listeners, in.Listeners)
	if err == nil {
		b.listeners = all
	}
	return none{}, err
}

func (c *Cloud) deleteClassicListeners(in *struct {
	classicRef
	LoadBalancerPorts []int
}) (none, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return none{}, err
	}
	for _, port := range in.LoadBalancerPorts {
		b.listeners = slices.DeleteFunc(b.listeners, func(l classicListener) bool { return l.LoadBalancerPort == port })
		delete(b.listenerPolicies, port)
	}
	return none{}, nil
}

func (c *Cloud) findClassicListener(name string, port int) (*classic, *classicListener, error) {
	b, err := c.findClassic(name)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(b.listeners, func(l classicListener) bool { return l.LoadBalancerPort == port })
	if i < 0 {
		return nil, nil, refuse("ListenerNotFound", "Unable to find a listener on LoadBalancerPort %d for LoadBalancer %s", port, name)
	}
	return b, &b.listeners[i], nil
}

func (c *Cloud) setClassicCertificate(in *struct {
	classicRef
	LoadBalancerPort int
	SSLCertificateId string
}) (none, error) {
	_, l, err := c.findClassicListener(in.LoadBalancerName, in.LoadBalancerPort)
	if err := firstError(err, c.checkCertificate(in.SSLCertificateId)); err != nil {
		return none{}, err
	}
	if !isSecure(l.Protocol) {
		return none{}, misconfigured("A %s listener cannot have a certificate", l.Protocol)
	}
	l.SSLCertificateId = in.SSLCertificateId
	return none{}, nil
}
