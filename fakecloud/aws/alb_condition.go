package aws

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// The checks in this file follow the API reference's RuleCondition and RuleTransform.

type condition struct {
	Field string
	// A host or a path can be given here instead of in its configuration. Replies have both.
	conditionValues

	HostHeaderConfig, PathPatternConfig, HttpHeaderConfig, HttpRequestMethodConfig, SourceIpConfig *conditionValues
	QueryStringConfig                                                                              *queryValues
}

type conditionValues struct {
	HttpHeaderName string   `xml:",omitempty"`
	Values         []string `xml:"Values>member"`
	RegexValues    []string `xml:"RegexValues>member"`
}

type queryValues struct {
	Values []queryPair `xml:"Values>member"`
}

type queryPair struct {
	Key   *string
	Value string
}

// config returns the condition's values, or nil if it has none. Each query parameter is one, as "key=value".
func (c *condition) config() *conditionValues {
	if q := c.QueryStringConfig; q != nil && c.Field == "query-string" {
		return &conditionValues{Values: mapSlice(q.Values, func(p queryPair) string { return valueOr(p.Key, "") + "=" + p.Value })}
	}
	return map[string]*conditionValues{
		"host-header": c.HostHeaderConfig, "path-pattern": c.PathPatternConfig, "http-header": c.HttpHeaderConfig,
		"http-request-method": c.HttpRequestMethodConfig, "source-ip": c.SourceIpConfig,
	}[c.Field]
}

func (c *Cloud) readConditions(conditions []condition) error {
	if len(conditions) == 0 {
		return invalid("A rule must have at least one condition")
	}
	values, wildcards := 0, 0
	for i := range conditions {
		one := &conditions[i]
		if err := one.complete(); err != nil {
			return err
		}
		again := slices.ContainsFunc(conditions[:i], func(o condition) bool { return o.Field == one.Field })
		if again && one.Field != "http-header" && one.Field != "query-string" {
			return invalid("A rule can only have one '%s' condition", one.Field)
		}
		config := one.config()
		text := strings.NewReplacer(`\*`, "", `\?`, "").Replace(strings.Join(config.Values, " "))
		values, wildcards = values+len(config.Values)+len(config.RegexValues), wildcards+strings.Count(text, "*")+strings.Count(text, "?")
	}
	switch {
	case values > c.quotas[quotaRuleValues]:
		return invalid("A rule can only have '%d' condition values and regex values", c.quotas[quotaRuleValues])
	case wildcards > c.quotas[quotaRuleWildcards]:
		return invalid("A rule can only have '%d' wildcard characters in its condition values", c.quotas[quotaRuleWildcards])
	}
	return nil
}

func (c *condition) complete() error {
	short := c.conditionValues
	if isShort := len(short.Values)+len(short.RegexValues) > 0; isShort && c.config() != nil {
		return invalid("You cannot provide both values and a configuration for a condition of type '%s'", c.Field)
	}
	switch c.Field {
	case "host-header":
		c.HostHeaderConfig = cmp.Or(c.HostHeaderConfig, &short)
		c.conditionValues = *c.HostHeaderConfig
	case "path-pattern":
		c.PathPatternConfig = cmp.Or(c.PathPatternConfig, &short)
		c.conditionValues = *c.PathPatternConfig
	case "http-header", "http-request-method", "query-string", "source-ip":
	default:
		return invalid("Condition field '%s' must be one of 'http-header, http-request-method, "+
			"host-header, query-string, source-ip, path-pattern'", c.Field)
	}
	config := valueOr(c.config(), conditionValues{})
	all := slices.Concat(config.Values, config.RegexValues)
	switch {
	case len(all) == 0:
		return invalid("A condition of type '%s' must have at least one value", c.Field)
	case len(config.Values) > 0 && len(config.RegexValues) > 0:
		return invalid("You cannot specify both values and regex values for a condition of type '%s'", c.Field)
	case len(slices.Compact(slices.Sorted(slices.Values(all)))) < len(all):
		return invalid("Condition values must be unique")
	case c.Field == "http-header" && (!headerName.MatchString(config.HttpHeaderName) || strings.EqualFold(config.HttpHeaderName, "Host")):
		return invalid("The HTTP header name '%s' is not valid in a condition", config.HttpHeaderName)
	}
	for _, value := range config.Values {
		if err := checkConditionValue(c.Field, value); err != nil {
			return err
		}
	}
	for _, expression := range config.RegexValues {
		if err := checkRegexp(expression, longestValue); err != nil {
			return err
		}
	}
	return nil
}

var (
	headerName  = regexp.MustCompile("^[A-Za-z0-9!#$%&'+.^_`|~-]{1,40}$")
	methodName  = regexp.MustCompile(`^[A-Z_-]{1,40}$`)
	hostPattern = regexp.MustCompile(`^[A-Za-z0-9*?.-]*\.[A-Za-z0-9*?-]*[A-Za-z*?][A-Za-z0-9*?-]*$`)
)

func checkConditionValue(field, value string) error {
	valid, longest := isVisible(value), longestValue
	switch field {
	case "host-header":
		valid = hostPattern.MatchString(value)
	case "http-request-method":
		valid = methodName.MatchString(value)
	case "query-string":
		longest = 2*longestValue + len("=")
	case "source-ip":
		if p, err := netip.ParsePrefix(value); err != nil || p.String() == "255.255.255.255/32" {
			return invalid("The specified value '%s' is not a valid CIDR block", value)
		}
	}
	switch {
	case value == "" || len(value) > longest:
		return invalid("Condition value '%s' must have between 1 and %d characters", value, longestValue)
	case !valid:
		return invalid("Condition value '%s' contains a character that is not valid", value)
	}
	return nil
}

// checkRegexp takes RE2, which runs in linear time. The user guide's "Transforms for listener
// rules" leaves out what RE2 does (lookarounds, backreferences and the like), and Unicode classes too.
func checkRegexp(expression string, longest int) error {
	if expression == "" || len(expression) > longest {
		return invalid("The regular expression '%s' must have between 1 and %d characters", expression, longest)
	}
	if _, err := regexp.Compile(expression); err != nil || strings.Contains(strings.ToLower(expression), `\p{`) {
		return invalid("The regular expression '%s' is not valid, or uses a feature that is not supported", expression)
	}
	return nil
}

type transform struct {
	Type                                      string
	HostHeaderRewriteConfig, UrlRewriteConfig *rewrites
}

type rewrites struct {
	Rewrites []struct{ Regex, Replace string } `xml:"Rewrites>member"`
}

const hostRewrite, urlRewrite = "host-header-rewrite", "url-rewrite"

func (t transform) config() *rewrites {
	return map[string]*rewrites{hostRewrite: t.HostHeaderRewriteConfig, urlRewrite: t.UrlRewriteConfig}[t.Type]
}

func checkTransforms(transforms []transform) error {
	const longest = 1024
	for i, t := range transforms {
		switch config := t.config(); {
		case t.Type != hostRewrite && t.Type != urlRewrite:
			return invalid("The transform type '%s' must be one of '%s, %s'", t.Type, hostRewrite, urlRewrite)
		case slices.ContainsFunc(transforms[:i], func(o transform) bool { return o.Type == t.Type }):
			return invalid("A rule can only have one '%s' transform", t.Type)
		case config == nil || len(config.Rewrites) != 1:
			return invalid("A transform of type '%s' must have exactly one rewrite", t.Type)
		case len(config.Rewrites[0].Replace) > longest:
			return invalid("The replacement of a transform cannot be longer than '%d' characters", longest)
		}
		if err := checkRegexp(t.config().Rewrites[0].Regex, longest); err != nil {
			return err
		}
	}
	return nil
}
