package input

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/kube/proxies/istio"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// redactAnnotations keeps the values that a controller reads, and the keys that a finding could name.
func redactAnnotations(whole map[string]string, clouds []cloud.Definition) (kept map[string]string) {
	for key, value := range whole {
		ofProxy, meant := redactProxyAnnotation(key, value)
		switch read, noticed := classify(key, clouds); {
		case meant && !read:
			value = ofProxy
		case !read && !noticed:
			continue
		case !read:
			value = keepPlain(value)
		case redactorOf(key, clouds) != nil:
			value = redactorOf(key, clouds)(value)
		case strings.HasSuffix(key, "path"):
			value = redactQuery(value)
		case strings.HasSuffix(key, "-resource-tags") || strings.HasSuffix(key, "-pip-tags"):
			value = tagValue.ReplaceAllStringFunc(value, maskLetters)
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

func redactorOf(key string, clouds []cloud.Definition) func(string) string {
	for _, c := range clouds {
		if i := slices.IndexFunc(c.Annotations, func(row annotation.Row) bool { return row.Matches(key) }); i >= 0 {
			return c.Annotations[i].Redact
		}
	}
	return nil
}

// readInCluster are read by Kubernetes, or by a proxy's controller although they are not in its table.
var readInCluster = []string{corev1.AnnotationTopologyMode, corev1.DeprecatedAnnotationTopologyAwareHints,
	corev1.PodDeletionCost, istio.ServiceTypeAnnotation}

var tagValue = regexp.MustCompile(`=[^,]*`)

// maskLetters keeps the length and the punctuation of a tag's value, for which a cloud may refuse it.
func maskLetters(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return 'x'
		}
		return r
	}, value)
}

func classify(key string, clouds []cloud.Definition) (read, noticed bool) {
	domain, name, _ := strings.Cut(key, "/")
	if domain == "lbsim.io" || slices.Contains(readInCluster, key) {
		return true, true
	}
	var keys, names []string
	for _, c := range clouds {
		for _, row := range c.Annotations {
			// A family of keys that nothing here reads may hold anything, such as a login's settings.
			read = read || row.Matches(key) && (row.Effect != annotation.NotModelled || row.Key == key)
			keys, names = append(keys, row.Key), append(names, row.Key[strings.IndexByte(row.Key, '/')+1:])
		}
		noticed = noticed || c.HasPrefix(key)
	}
	if read || noticed {
		return read, true
	}
	_, nearKey := suggest.Nearest(key, keys)
	_, nearName := suggest.Nearest(key[strings.IndexByte(key, '/')+1:], names)
	kubernetes := strings.HasSuffix(domain, "kubernetes.io") && name != "" &&
		domain != "kubectl.kubernetes.io" && domain != "deployment.kubernetes.io"
	return false, nearKey || nearName || kubernetes
}

// keepPlain keeps a switch, or the ranges in a list, which is all that is read from a key that no controller knows.
func keepPlain(value string) string {
	words := []string{"", "true", "false", "yes", "no", "on", "off", "0", "1", "auto", "internal",
		"internet-facing", "external", "intranet", "private"}
	if slices.Contains(words, strings.ToLower(strings.TrimSpace(value))) {
		return value
	}
	items := strings.Split(value, ",")
	for i, item := range items {
		if _, err := netip.ParsePrefix(strings.TrimSpace(item)); err != nil {
			items[i] = Redacted
		}
	}
	return strings.Join(slices.Compact(items), ",")
}
