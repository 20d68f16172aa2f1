package settings

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"
)

// A Service reads a Service as the controller does.
type Service struct {
	*corev1.Service
	// read, if not nil, collects the keys that are looked up and found.
	read map[string]bool
}

func (s Service) Lookup(key string) (string, bool) {
	text, found := s.Annotations[key]
	if found && s.read != nil {
		s.read[key] = true
	}
	return text, found
}

func (s Service) Flag(key string) bool {
	text, _ := s.Lookup(key)
	return strings.EqualFold(text, "true")
}

// list splits an annotation at its commas. An empty one is a list of one empty item, as upstream.
func (s Service) list(key string) []string {
	text, found := s.Lookup(key)
	if !found {
		return nil
	}
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

// Pairs reads an annotation of the form "a=b,c=d", and passes over anything else in it.
func (s Service) Pairs(key string) map[string]string {
	pairs := map[string]string{}
	for _, item := range s.list(key) {
		if k, v, ok := strings.Cut(item, "="); ok && k != "" && !strings.Contains(v, "=") {
			pairs[strings.TrimSpace(k)] = strings.TrimSpace(v)
		}
	}
	return pairs
}

// number reads a whole number, or returns fallback if the annotation is not there.
func (s Service) number(key string, fallback int32) (int32, error) {
	text, found := s.Lookup(key)
	if !found {
		return fallback, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("failed to parse annotation %s: %s value must be a whole number", key, text)
	}
	return int32(n), nil
}

func portKey(key string, port int32) string {
	return strings.Replace(key, "*", strconv.Itoa(int(port)), 1)
}

func isTCP(p corev1.ServicePort) bool { return p.Protocol == corev1.ProtocolTCP || p.Protocol == "" }

func (s Service) FullName() string { return s.Namespace + "/" + s.Name }

// BaseName begins the name of everything that is made for the Service.
func (s Service) BaseName() string { return cloudprovider.DefaultLoadBalancerName(s.Service) }

func (s Service) Owns(name *string) bool {
	return name != nil && strings.HasPrefix(strings.ToLower(*name), s.BaseName())
}

// Internal compares with case, unlike every other flag. Upstream's code for
// security rules and high availability ports uses Flag(KeyInternal) instead.
func (s Service) Internal() bool { return s.Annotations[KeyInternal] == "true" }

func (s Service) local() bool {
	return s.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func (s Service) allPorts() bool { return s.Flag(KeyInternal) && s.Flag(keyAllPorts) }

func (s Service) Subnet() string {
	if !s.Internal() {
		return ""
	}
	return strings.TrimSpace(s.Annotations[keySubnet])
}

func (s Service) Group() string { return strings.TrimSpace(s.Annotations[keyGroup]) }

// Address is the IPv4 address that the Service asks for. A spec.loadBalancerIP
// that is not one is taken upstream to be meant for an IPv6 frontend.
func (s Service) Address() string {
	if a, err := netip.ParseAddr(s.Spec.LoadBalancerIP); err != nil || !a.Is4() {
		return s.Annotations[keyIPv4]
	}
	return cmp.Or(s.Annotations[keyIPv4], s.Spec.LoadBalancerIP)
}

// MaxName leaves room in Azure's 80 characters for upstream's suffix "-IPv6".
const MaxName = 75

func (s Service) FrontendName() string {
	if s.Subnet() == "" {
		return s.BaseName()
	}
	return Shorten(s.BaseName()+"-"+s.Subnet(), MaxName)
}

func (s Service) ruleName(protocol corev1.Protocol, port int32) string {
	suffix := fmt.Sprintf("-%s-%d", cmp.Or(protocol, corev1.ProtocolTCP), port)
	return Shorten(s.FrontendName(), MaxName-len(suffix)) + suffix
}

func Shorten(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "-.")
}

func (s Service) AdditionalAddresses() ([]string, error) {
	addresses := s.list(KeyAdditional)
	for _, text := range addresses {
		if _, err := netip.ParseAddr(text); err != nil {
			return nil, fmt.Errorf("invalid service annotation %s:%s: invalid CIDR `%s`: %w",
				KeyAdditional, s.Annotations[KeyAdditional], text, err)
		}
	}
	return addresses, nil
}

var namePatterns = sync.OnceValues(func() (group, subnet *regexp.Regexp) {
	return regexp.MustCompile(`^[\pL\d_().-]{0,89}[\pL\d_()-]$`), regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,78}\w)?$`)
})

// Check refuses what no call to the cloud could make right.
func (s Service) Check() error {
	if len(s.Spec.IPFamilies) > 0 && !slices.Contains(s.Spec.IPFamilies, corev1.IPv4Protocol) {
		return fmt.Errorf("service %s is IPv6 only, and lbsim models IPv4 frontends only", s.FullName())
	}
	if name := s.Group(); name != "" {
		if valid, _ := namePatterns(); !valid.MatchString(name) {
			return fmt.Errorf("invalid resource group annotations (%q=%q): a resource group name must be 1-90 characters, contain only letters, "+
				"decimal digits, underscores, hyphens, periods, or parentheses, and not end with a period", keyGroup, name)
		}
	}
	if name := s.Subnet(); name != "" {
		if _, valid := namePatterns(); !valid.MatchString(name) {
			return fmt.Errorf("invalid subnet annotations (%q=%q): a subnet name must be 1-80 characters, start with an alphanumeric, "+
				"end with an alphanumeric or underscore, and contain only alphanumerics, underscores, periods, or hyphens", keySubnet, name)
		}
	}
	return nil
}

func (s Service) CheckPublicAddress() error {
	if s.Annotations[KeyAddressName] != "" {
		return nil
	}
	a, err := netip.ParseAddr(s.Address())
	switch {
	case err != nil:
		return fmt.Errorf("external Service %q has invalid LoadBalancer IP %q", s.FullName(), s.Address())
	case a.IsPrivate() || !a.IsGlobalUnicast():
		return fmt.Errorf("external Service %q cannot use non-public LoadBalancer IP %q; "+
			"use an internal LoadBalancer annotation or a valid Azure Public IP address", s.FullName(), s.Address())
	}
	return nil
}
