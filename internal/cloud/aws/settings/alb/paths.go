package alb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
)

// The fields of conditions.
const (
	HostField   = "host-header"
	PathField   = "path-pattern"
	HeaderField = "http-header"
	MethodField = "http-request-method"
	QueryField  = "query-string"
	SourceField = "source-ip"
)

// A Path is one path of an Ingress, or its default backend.
type Path struct {
	Host, Path string
	Type       networkingv1.PathType
	Backend    networkingv1.IngressBackend
	// Field is where the Ingress declares it.
	Field []string
}

// Paths returns them in the order of their rules: spec.rules as written, and within
// one entry Exact, then Prefix with the longest first, then ImplementationSpecific.
func (m *Member) Paths() (all []Path) {
	rank := func(p Path) int {
		switch p.Type {
		case networkingv1.PathTypeExact:
			return -1 << 30
		case networkingv1.PathTypePrefix:
			return -1 - len(p.Path)
		default:
			return 0
		}
	}
	for i, rule := range m.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		first := len(all)
		for j, p := range rule.HTTP.Paths {
			all = append(all, Path{
				Host: rule.Host, Path: p.Path, Type: ptr.Deref(p.PathType, networkingv1.PathTypeImplementationSpecific), Backend: p.Backend,
				Field: []string{"spec", "rules", strconv.Itoa(i), "http", "paths", strconv.Itoa(j)},
			})
		}
		slices.SortStableFunc(all[first:], func(a, b Path) int { return cmp.Compare(rank(a), rank(b)) })
	}
	return all
}

// DefaultPath returns the default backend, if it has one.
func (m *Member) DefaultPath() (Path, bool) {
	return Path{
		Backend: ptr.Deref(m.Spec.DefaultBackend, networkingv1.IngressBackend{}), Field: []string{"spec", "defaultBackend"},
	}, m.Spec.DefaultBackend != nil
}

// AllPaths returns the paths, and then the default backend.
func (m *Member) AllPaths() []Path {
	if p, ok := m.DefaultPath(); ok {
		return append(m.Paths(), p)
	}
	return m.Paths()
}

func (m *Member) patterns(p Path) (plain, regex []string, err error) {
	wild := strings.ContainsAny(p.Path, "*?")
	switch {
	case p.Path == "":
		return nil, nil, nil
	case p.Type == networkingv1.PathTypeImplementationSpecific:
		if isRegex, err := m.Settings.Flag(RegexPaths); err != nil || isRegex {
			return nil, []string{p.Path[1:]}, err
		}
	case wild:
		return nil, nil, fmt.Errorf("%s path shouldn't contain wildcards: %s", strings.ToLower(string(p.Type)), p.Path)
	case p.Type == networkingv1.PathTypePrefix && p.Path == "/":
		return []string{"/*"}, nil, nil
	case p.Type == networkingv1.PathTypePrefix:
		trimmed := strings.TrimSuffix(p.Path, "/")
		return []string{trimmed, trimmed + "/*"}, nil, nil
	}
	return []string{p.Path}, nil, nil
}

// conditions reads an annotation. They are nil if it is no JSON, and not if one of them is invalid.
func (m *Member) conditions(key Key) (conditions []types.RuleCondition, err error) {
	if err := m.Settings.decode(key, &conditions); err != nil {
		return nil, err
	}
	for _, c := range conditions {
		err = cmp.Or(err, checkCondition(c))
	}
	return conditions, err
}

func checkCondition(c types.RuleCondition) error {
	either := func(values, regex []string) string {
		switch {
		case len(values)+len(regex) == 0:
			return "values or regexValues must be specified"
		case len(values) > 0 && len(regex) > 0:
			return "precisely one of values and regexValues can be specified"
		}
		return ""
	}
	some := func(n int) string { return map[bool]string{true: "values cannot be empty"}[n == 0] }
	var config, fault string
	var given bool
	switch ptr.Deref(c.Field, "") {
	case HostField:
		if config, given = "hostHeaderConfig", c.HostHeaderConfig != nil; given {
			fault = either(c.HostHeaderConfig.Values, c.HostHeaderConfig.RegexValues)
		}
	case PathField:
		if config, given = "pathPatternConfig", c.PathPatternConfig != nil; given {
			fault = either(c.PathPatternConfig.Values, c.PathPatternConfig.RegexValues)
		}
	case HeaderField:
		if config, given = "httpHeaderConfig", c.HttpHeaderConfig != nil; given {
			fault = either(c.HttpHeaderConfig.Values, c.HttpHeaderConfig.RegexValues)
		}
	case MethodField:
		if config, given = "httpRequestMethodConfig", c.HttpRequestMethodConfig != nil; given {
			fault = some(len(c.HttpRequestMethodConfig.Values))
		}
	case SourceField:
		if config, given = "sourceIPConfig", c.SourceIpConfig != nil; given {
			fault = some(len(c.SourceIpConfig.Values))
		}
	case QueryField:
		if config, given = "queryStringConfig", c.QueryStringConfig != nil; given {
			if len(c.QueryStringConfig.Values) == 0 {
				fault = "Values cannot be empty"
			}
			if slices.ContainsFunc(c.QueryStringConfig.Values, func(p types.QueryStringKeyValuePair) bool { return ptr.Deref(p.Value, "") == "" }) {
				fault = "value cannot be empty"
			}
		}
	default:
		return nil // upstream drops it without a word
	}
	switch {
	case !given:
		return errors.New("missing " + config)
	case fault != "":
		return fmt.Errorf("invalid %s: %s", config, fault)
	}
	return nil
}

// ConditionsOf returns a path's conditions. An annotation's hosts and paths are alternatives to the path's own.
func (m *Member) ConditionsOf(p Path) (all []types.RuleCondition, err error) {
	if p.Backend.Service == nil {
		return nil, errNoService
	}
	given, badGiven := m.conditions(Conditions + Key(p.Backend.Service.Name))
	paths, pathRegex, badPath := m.patterns(p)
	if err := cmp.Or(badGiven, badPath); err != nil {
		return nil, err
	}
	var hosts, hostRegex []string
	if p.Host != "" {
		hosts = []string{p.Host}
	}
	for _, c := range given {
		switch ptr.Deref(c.Field, "") {
		case HostField:
			hosts, hostRegex = append(hosts, c.HostHeaderConfig.Values...), append(hostRegex, c.HostHeaderConfig.RegexValues...)
		case PathField:
			paths, pathRegex = append(paths, c.PathPatternConfig.Values...), append(pathRegex, c.PathPatternConfig.RegexValues...)
		case HeaderField:
			all = append(all, types.RuleCondition{Field: c.Field, HttpHeaderConfig: c.HttpHeaderConfig})
		case MethodField:
			all = append(all, types.RuleCondition{Field: c.Field, HttpRequestMethodConfig: c.HttpRequestMethodConfig})
		case QueryField:
			all = append(all, types.RuleCondition{Field: c.Field, QueryStringConfig: c.QueryStringConfig})
		case SourceField:
			all = append(all, types.RuleCondition{Field: c.Field, SourceIpConfig: c.SourceIpConfig})
		}
	}
	const both = "%s condition must specify exactly one of Values and RegexValues, got both Values %s and RegexValues %s"
	switch {
	case len(hosts) > 0 && len(hostRegex) > 0:
		return nil, fmt.Errorf(both, "host", hosts, hostRegex)
	case len(paths) > 0 && len(pathRegex) > 0:
		return nil, fmt.Errorf(both, "path", paths, pathRegex)
	case len(hosts)+len(hostRegex) > 0:
		all = append(all, types.RuleCondition{
			Field: new(HostField), HostHeaderConfig: &types.HostHeaderConditionConfig{Values: hosts, RegexValues: hostRegex},
		})
	}
	if len(all)+len(paths)+len(pathRegex) == 0 {
		paths = []string{"/*"}
	}
	if len(paths)+len(pathRegex) > 0 {
		all = append(all, types.RuleCondition{
			Field: new(PathField), PathPatternConfig: &types.PathPatternConditionConfig{Values: paths, RegexValues: pathRegex},
		})
	}
	return all, nil
}

func (m *Member) transforms(name string) (transforms []types.RuleTransform, err error) {
	if err := m.Settings.decode(Transforms+Key(name), &transforms); err != nil {
		return nil, err
	}
	for i, t := range transforms {
		switch host, url := t.HostHeaderRewriteConfig, t.UrlRewriteConfig; {
		case t.Type == types.TransformTypeEnumHostHeaderRewrite && host == nil:
			return nil, errors.New("missing hostHeaderRewriteConfig")
		case t.Type == types.TransformTypeEnumHostHeaderRewrite && len(host.Rewrites) == 0:
			return nil, errors.New("hostHeaderRewriteConfig.rewrites cannot be empty")
		case t.Type == types.TransformTypeEnumHostHeaderRewrite:
			transforms[i].UrlRewriteConfig = nil
		case t.Type != types.TransformTypeEnumUrlRewrite:
			return nil, fmt.Errorf("unknown transform type: %s", t.Type)
		case url == nil:
			return nil, errors.New("missing urlRewriteConfig")
		case len(url.Rewrites) == 0:
			return nil, errors.New("urlRewriteConfig.rewrites cannot be empty")
		default:
			transforms[i].HostHeaderRewriteConfig = nil
		}
	}
	return transforms, nil
}
