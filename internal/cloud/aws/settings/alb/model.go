package alb

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A Model is the load balancer that a group asks for: upstream's stack, which it writes into dry-run-plan.
type Model struct {
	Name, Scheme, AddressType string
	// Subnets are IDs or Name tags. Without them or a Selector, subnets are discovered.
	Subnets  []string
	Selector *SubnetSelector
	// SecurityGroups are the user's. Without them the balancer gets one called GroupName, which admits each listener's Sources.
	SecurityGroups []string
	GroupName      string
	// NodeRules is true if the controller opens the targets' security groups to the balancer.
	NodeRules        bool
	Attributes, Tags map[string]string
	// WebACL is an ARN, "none" to detach one, or "" to leave it be.
	WebACL string
	// Listeners are in order of port.
	Listeners    []*Listener
	TargetGroups []*TargetGroup
}

// Lookups answer what a model needs to know besides its cluster. One that is nil takes all to exist.
type Lookups struct {
	// Certificates returns the ARNs of those that cover some hosts.
	Certificates func(hosts []string) ([]string, error)
	// Network checks the subnets and the security groups of a model that has nothing else yet.
	Network func(*Model) error
	// TargetGroup returns the ARN for a name.
	TargetGroup func(name string) (string, error)
	Secret      func(namespace, name string) (*corev1.Secret, error)
}

// A builder keeps the first error, and goes on with zero values.
type builder struct {
	Cluster
	Lookups
	*Group
	model Model
	// redirect is the port of ssl-redirect, or 0.
	redirect int32
	err      error
}

// Build returns nil for a group without members. Its error is a [*Fault], in the controller's words.
func (c Cluster) Build(g *Group, lookups Lookups) (*Model, error) {
	if g.Err != nil {
		return nil, g.Err
	}
	for _, ing := range g.Leaving {
		attributes, err := Annotations(ing.Annotations).Pairs(Attributes)
		if protected, _ := strconv.ParseBool(attributes["deletion_protection.enabled"]); protected {
			err = fmt.Errorf("deletion_protection is enabled, cannot delete the ingress: %s", ing.Name)
		}
		if err != nil && ing.DeletionTimestamp != nil {
			return nil, &Fault{err, ing}
		}
	}
	if len(g.Members) == 0 {
		return nil, nil
	}
	b := &builder{Cluster: c, Lookups: lookups, Group: g}
	b.Flags = c.Flags.For(g.Members[0].Auto)
	for _, stage := range []func(){b.listeners, b.balancer, b.tlsRedirect, b.rules, b.addOns} {
		if stage(); b.err != nil {
			return nil, b.err
		}
	}
	return &b.model, nil
}

// check keeps an error that a member causes, or that all do if it is nil.
func (b *builder) check(m *Member, err error) {
	if err != nil && b.err == nil {
		f := &Fault{Err: err}
		if m != nil {
			f.Ingress = m.Ingress
		}
		b.err = f
	}
}

// newer picks the culprit of a conflict: the one that came later, or else the second.
func newer(first, second *Member) *Member {
	if first.CreationTimestamp.After(second.CreationTimestamp.Time) {
		return first
	}
	return second
}

// Text returns a setting as the member states it: in its class's parameters, or else in an annotation.
func (m *Member) Text(k Key) (value string, stated bool) {
	p := m.Params
	switch k {
	case Name:
		value = p.Name
	case Scheme:
		value = p.Scheme
	case AddressType:
		value = p.AddressType
	case TargetType:
		value = p.TargetType
	case TLSPolicy:
		value = p.TLSPolicy
	case TLSRedirect:
		value = p.TLSRedirect
	case WebACL:
		value = p.WebACL
	case WebACLName:
		value = p.WebACLName
	case InboundCIDRs:
		value = strings.Join(p.InboundCIDRs, ",")
	case PrefixLists:
		value = strings.Join(p.PrefixLists, ",")
	case Certificates:
		value = strings.Join(p.Certificates, ",")
	default:
	}
	return cmp.Or(value, m.Settings.Get(k)), value != "" || m.Settings.Has(k)
}

// List is like Text, for a setting with several items.
func (m *Member) List(k Key) []string {
	text, _ := m.Text(k)
	return Annotations{string(k): text}.List(k)
}

// agree returns the one value that the members state, and the first that does. Conflict words the error for several.
func (b *builder) agree(read func(*Member) (string, bool), conflict func(sorted []string) string) (value string, by *Member) {
	var culprit *Member
	values := sets.New[string]()
	for _, m := range b.Members {
		stated, ok := read(m)
		if !ok {
			continue
		}
		if values.Insert(stated); by == nil {
			value, by = stated, m
		} else if stated != value && culprit == nil {
			culprit = newer(by, m)
		}
	}
	if culprit != nil {
		b.check(culprit, errors.New(conflict(sets.List(values))))
	}
	return value, by
}

func textOf(k Key) func(*Member) (string, bool) {
	return func(m *Member) (string, bool) { return m.Text(k) }
}

func (b *builder) flagOf(k Key) func(*Member) (string, bool) {
	return func(m *Member) (string, bool) {
		value, err := m.Settings.Flag(k)
		b.check(m, err)
		return strconv.FormatBool(value), m.Settings.Has(k)
	}
}

func asList(what string) func([]string) string {
	return func(values []string) string { return fmt.Sprintf("conflicting %s: %v", what, values) }
}

// asSet prints the values as upstream's sets are printed.
func asSet(what string) func([]string) string {
	return func(values []string) string { return fmt.Sprintf("conflicting %s: %v", what, sets.New(values...)) }
}

func plainly(what string) func([]string) string {
	return func([]string) string { return "conflicting " + what }
}

// merged joins the members' pairs. Those of over win, and settle conflicts.
func (b *builder) merged(
	members []*Member, what string, over map[string]string, read func(*Member) (map[string]string, error),
) map[string]string {
	all, from := map[string]string{}, map[string]*Member{}
	for _, m := range members {
		pairs, err := read(m)
		b.check(m, err)
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if _, settled := over[key]; from[key] != nil && all[key] != pairs[key] && !settled {
				b.check(newer(from[key], m), fmt.Errorf("conflicting %s %s: %s | %s", what, key, all[key], pairs[key]))
			}
			all[key], from[key] = pairs[key], m
		}
	}
	maps.Copy(all, over)
	return all
}

func (m *Member) tags() (map[string]string, error) {
	tags, err := m.Settings.Pairs(Tags)
	if err == nil {
		maps.Copy(tags, asMap(m.Params.Tags))
	}
	return tags, err
}

var notAlphanumeric = regexp.MustCompile(`[[:^alnum:]]`)

// GeneratedName ends in a hash of the parts.
func GeneratedName(namespace, name string, hashed ...string) string {
	plain := func(s string) string { return notAlphanumeric.ReplaceAllString(s, "") }
	sum := sha256.Sum256([]byte(strings.Join(hashed, "")))
	if namespace == "" {
		return fmt.Sprintf("k8s-%.17s-%x", plain(name), sum[:5])
	}
	return fmt.Sprintf("k8s-%.8s-%.8s-%x", plain(namespace), plain(name), sum[:5])
}
