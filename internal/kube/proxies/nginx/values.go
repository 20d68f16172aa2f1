package nginx

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// values are flags, a ConfigMap's settings or annotations. One that cannot be read counts as missing, as it does for the controller.
type values map[string]string

func (v values) on(key string, otherwise bool) bool {
	if on, err := strconv.ParseBool(v[key]); err == nil {
		return on
	}
	return otherwise
}

func (v values) number(key string, otherwise int) int {
	if n, err := strconv.ParseInt(v[key], 10, 32); err == nil {
		return int(n)
	}
	return otherwise
}

func (v values) seconds(key string, otherwise int) time.Duration {
	return time.Duration(max(v.number(key, otherwise), 0)) * time.Second
}

func (v values) duration(key string, otherwise time.Duration) time.Duration {
	if d, err := time.ParseDuration(v[key]); err == nil {
		return d
	}
	return v.seconds(key, int(otherwise/time.Second))
}

func (v values) port(key string, otherwise uint16) uint16 {
	if n, err := strconv.ParseUint(v[key], 10, 16); err == nil && n > 0 {
		return uint16(n)
	}
	return otherwise
}

var sizeForm = regexp.MustCompile(`^(?i)(\d{1,10})([bkmg]?)$`)

// size reads one of nginx's, such as 8m.
func (v values) size(key string, otherwise int64) int64 {
	parts := sizeForm.FindStringSubmatch(strings.TrimSpace(v[key]))
	if parts == nil {
		return otherwise
	}
	n, _ := strconv.ParseInt(parts[1], 10, 64)
	return min(n, math.MaxInt32) << (10 * strings.Index("bkmg", strings.ToLower(parts[2])))
}

// The characters that internal/ingress/annotations/parser/validators.go allows.
const plainCharacters = `\-._~a-zA-Z0-9/:`

var (
	rewriteForm = regexp.MustCompile(`^[` + plainCharacters + `$]*$`)
	urlForm     = regexp.MustCompile(`^[` + plainCharacters + `,?&=]*$`)
	strictPath  = regexp.MustCompile(`^/[[:alnum:]._\-/]*$`)
	// unsafeText is what internal/ingress/inspector refuses in a host, a path or a Secret's name.
	unsafeText = regexp.MustCompile(`(?s)(alias|root).*;|/etc/(passwd|shadow|group|nginx|ingress-controller)|/var/run/secrets|_by_lua`)
)

// expected says what an annotation's value must be, or returns "" if it is that.
func expected(key, value string) string {
	is := func(valid bool, what string) string {
		if valid {
			return ""
		}
		return what
	}
	switch key {
	case "ssl-redirect", "force-ssl-redirect", "preserve-trailing-slash", "use-regex", "canary", "service-upstream", "ssl-passthrough",
		"from-to-www-redirect", "use-port-in-redirects":
		_, err := strconv.ParseBool(value)
		return is(err == nil, `"true" or "false"`)
	case "proxy-connect-timeout", "proxy-read-timeout", "proxy-send-timeout", "proxy-next-upstream-tries",
		"canary-weight", "canary-weight-total",
		"permanent-redirect-code", "temporal-redirect-code":
		_, err := strconv.Atoi(value)
		return is(err == nil, "a whole number, with no unit")
	case "proxy-body-size", "proxy-buffer-size":
		return is(sizeForm.MatchString(strings.TrimSpace(value)), "a size such as 8m")
	case "backend-protocol":
		known := []string{"AUTO_HTTP", "HTTP", "HTTPS", "GRPC", "GRPCS", "FCGI"}
		return is(slices.Contains(known, strings.ToUpper(strings.TrimSpace(value))), "one of "+strings.Join(known, ", "))
	case "affinity":
		return is(value == "cookie", `"cookie"`)
	case "rewrite-target", "app-root", "x-forwarded-prefix":
		return is(rewriteForm.MatchString(value), "a path of letters, digits and -._~/:$")
	case "permanent-redirect", "temporal-redirect":
		return is(urlForm.MatchString(value), "a URL with no variable")
	}
	return ""
}

// A risk is how much an annotation lets its author do (annotations-risk-level).
type risk uint8

const (
	low risk = iota
	medium
	high
	critical
)

func riskOf(key string) risk {
	switch key {
	case "server-alias", "auth-url", "auth-signin", "auth-tls-error-page", "auth-tls-match-cn", "mirror-target", "mirror-host",
		"modsecurity-transaction-id", "proxy-ssl-name", "upstream-hash-by":
		return high
	case "rewrite-target", "app-root", "force-ssl-redirect", "preserve-trailing-slash", "proxy-body-size", "proxy-next-upstream",
		"allowlist-source-range", "whitelist-source-range", "denylist-source-range", "permanent-redirect", "temporal-redirect",
		"canary-by-header", "canary-by-header-value", "canary-by-header-pattern",
		"canary-by-cookie", "x-forwarded-prefix", "session-cookie-name":
		return medium
	case "configuration-snippet", "server-snippet", "stream-snippet", "auth-snippet", "modsecurity-snippet":
		return critical
	}
	return low
}

// The defaults that changed with releases 1.9 and 1.12.

func (c *controller) allowsSnippets() bool {
	return c.global.on("allow-snippet-annotations", c.minor < 9)
}
func (c *controller) strictPaths() bool {
	return c.global.on("strict-validate-path-type", c.minor >= 12)
}
func (c *controller) validates() bool {
	return c.flags.on("enable-annotation-validation", c.minor >= 12)
}

func (c *controller) mostRisk() risk {
	if i := slices.Index([]string{"low", "medium", "high", "critical"}, strings.ToLower(c.global["annotations-risk-level"])); i >= 0 {
		return risk(i)
	} else if c.minor < 12 {
		return critical
	}
	return high
}
