package input

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// redactAnnotations keeps the values that a controller reads, and the keys that a finding could name.
func redactAnnotations(whole map[string]string, clouds []cloud.Definition) (kept map[string]string) {
	for key, value := range whole {
		switch read, noticed := classify(key, clouds); {
		case !read && !noticed:
			continue
		case !read && !isPlain(value):
			value = redacted
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

func classify(key string, clouds []cloud.Definition) (read, noticed bool) {
	domain, name, _ := strings.Cut(key, "/")
	if domain == "lbsim.io" || domain == "service.kubernetes.io" || domain == "controller.kubernetes.io" {
		return true, true
	}
	var keys, names []string
	for _, c := range clouds {
		for _, row := range c.Annotations {
			// A family of keys that nothing here reads may hold anything, such as a login's settings.
			read = read || row.Matches(key) && (row.Effect != annotation.NotModelled || row.Key == key)
			keys, names = append(keys, row.Key), append(names, row.Key[strings.IndexByte(row.Key, '/')+1:])
		}
		noticed = noticed || slices.ContainsFunc(c.Prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	if read || noticed {
		return read, true
	}
	_, nearKey := suggest.Nearest(key, keys)
	_, nearName := suggest.Nearest(key[strings.IndexByte(key, '/')+1:], names)
	kubernetes := strings.HasSuffix(domain, "kubernetes.io") && name != "" && domain != "kubectl.kubernetes.io" && domain != "deployment.kubernetes.io"
	return false, nearKey || nearName || kubernetes
}

// isPlain is true of a switch or a list of ranges, which is all that is read from a key that no controller knows.
func isPlain(value string) bool {
	words := []string{"", "true", "false", "yes", "no", "on", "off", "0", "1", "auto", "internal", "internet-facing", "external", "intranet", "private"}
	notRange := func(item string) bool {
		_, err := netip.ParsePrefix(strings.TrimSpace(item))
		return err != nil
	}
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(value))) || !slices.ContainsFunc(strings.Split(value, ","), notRange)
}
