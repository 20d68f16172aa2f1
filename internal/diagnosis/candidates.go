package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/manifest/patch"
	"github.com/lbsim/lbsim/internal/kube/policy"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// A proposer returns changes that a finding's fix offers in words, for lbsim check to try.
type proposer func(*subject, finding.Finding) []finding.Fix

var proposers = map[finding.Code][]proposer{
	finding.BackendMissing:            {(*subject).otherPort, (*subject).otherHost},
	finding.ProvisioningFailed:        {(*subject).otherPort, (*subject).withoutStars, (*subject).slashedProbes},
	finding.ErrorResponse:             {(*subject).withoutStars},
	finding.RouteShadowed:             {(*subject).ruleFirst, (*subject).withoutStars},
	finding.FirewallBlocksHealthCheck: {(*subject).openTargetPort},
	finding.FirewallBlocksProxy:       {(*subject).openTargetPort},
	finding.RedirectLoop:              {(*subject).oneListener},
	finding.NoEndpoints: {(*subject).otherTargetPort, (*subject).otherProbePort,
		(*subject).shorterSelector, (*subject).oneReplica},
	finding.NothingListening:        {(*subject).otherTargetPort},
	finding.NoLocalEndpoints:        {(*subject).otherTrafficPolicy},
	finding.HealthCheckStatus:       {(*subject).localPolicy},
	finding.PolicyBlocksClient:      {(*subject).localPolicy},
	finding.SourceRangeNotEnforced:  {(*subject).localPolicy},
	finding.SourceRangeBlocksClient: {(*subject).internalBalancer},
	finding.ProxyProtocolMismatch:   {(*subject).withoutProxyHeader},
	finding.TLSMismatch:             {(*subject).otherBackendProtocol, (*subject).plainListener},
	finding.AnnotationUnknown:       {(*subject).otherKey},
}

func (d *diagnoser) proposeCandidates() {
	for _, s := range d.subjects {
		for _, i := range d.findingsOn[s.ID.String()] {
			for _, propose := range proposers[d.Findings[i].Code] {
				if f := &d.Findings[i]; f.Severity != finding.Note && s.written(s.ID) != nil {
					f.Candidates = append(f.Candidates, slices.DeleteFunc(propose(s, *f), func(fix finding.Fix) bool { return len(fix.Edits) == 0 })...)
				}
			}
		}
	}
}

// written returns an object as its manifest has it, or nil.
func (d *diagnoser) written(id provider.Object) map[string]any {
	if source, found := d.world.Source(id); found {
		return source.Object
	}
	return nil
}

// eachMap visits the maps under an object's spec, with their paths.
func eachMap(object map[string]any, visit func(path finding.Path, m map[string]any)) {
	var walk func(value any, path finding.Path)
	walk = func(value any, path finding.Path) {
		switch v := value.(type) {
		case map[string]any:
			visit(path, v)
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(v[key], under(path, key))
			}
		case []any:
			for i, item := range v {
				walk(item, under(path, strconv.Itoa(i)))
			}
		}
	}
	walk(object["spec"], finding.Path{"spec"})
}

func textAt(m map[string]any, key string) string {
	if m[key] == nil {
		return ""
	}
	return fmt.Sprint(m[key])
}

func under(path finding.Path, more ...string) finding.Path { return slices.Concat(path, more) }

func setIn[T any](id provider.Object, path finding.Path, value T) finding.Edit {
	edit := finding.Set(path, value)
	edit.Object = id.String()
	return edit
}

func removeIn(id provider.Object, path finding.Path) finding.Edit {
	return finding.Edit{Object: id.String(), Path: path, Remove: true}
}

// otherPort has routes name the Service's port that leads to the one that they name, or its only one.
func (s *subject) otherPort(finding.Finding) []finding.Fix {
	var fix finding.Fix
	for _, r := range s.Routes {
		for _, b := range r.Backends {
			svc := s.world.FrontDoor(b.Service).Service()
			if svc == nil || hasPort(svc, b, r.Protocol) {
				continue
			}
			i := slices.IndexFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.TargetPort == b.Port || len(svc.Spec.Ports) == 1 })
			eachMap(s.written(s.ID), func(path finding.Path, m map[string]any) {
				name, _, _ := strings.Cut(cmp.Or(textAt(m, "name"), textAt(m, "host")), ".")
				port, isMap := m["port"].(map[string]any)
				if i < 0 || name != svc.Name || cmp.Or(textAt(port, "number"), textAt(port, "name"), textAt(m, "port")) != b.Port.String() {
					return
				}
				edit := setIn(s.ID, under(path, "port"), svc.Spec.Ports[i].Port)
				if isMap {
					edit = setIn(s.ID, under(path, "port"), map[string]int32{"number": svc.Spec.Ports[i].Port})
				}
				fix.Text, fix.Edits = fmt.Sprintf("name port %d of Service %q.", svc.Spec.Ports[i].Port, svc.Name), append(fix.Edits, edit)
			})
		}
	}
	return []finding.Fix{fix}
}

// otherHost is for kinds that name a Service as DNS does.
func (s *subject) otherHost(finding.Finding) []finding.Fix {
	var fix finding.Fix
	eachMap(s.written(s.ID), func(path finding.Path, m map[string]any) {
		host, _ := m["host"].(string)
		if path[len(path)-1] != "destination" || host == "" {
			return
		}
		parts, meant := strings.Split(host, "."), ""
		id := provider.Object{Kind: "service", Namespace: append(parts, s.ID.Namespace)[1], Name: parts[0]}
		if s.world.FrontDoor(id).Object != nil && len(parts) > 1 {
			meant = id.Name + "." + id.Namespace + ".svc.cluster.local"
		} else if near, found := NearService(id, s.doors); found && s.world.FrontDoor(id).Object == nil {
			meant = near + strings.TrimPrefix(host, parts[0])
		}
		if meant != "" && meant != host {
			fix.Text, fix.Edits = fmt.Sprintf("write %s for %s.", meant, host), append(fix.Edits, setIn(s.ID, under(path, "host"), meant))
		}
	})
	return []finding.Fix{fix}
}

var anyRest = regexp.MustCompile(`/?(\.?\*|\(\.\*\))$`)

// withoutStars is for a prefix that is written as a pattern.
func (s *subject) withoutStars(finding.Finding) []finding.Fix {
	fix := finding.Fix{Text: "leave the * out of the path, and match it as a prefix."}
	eachMap(s.written(s.ID), func(path finding.Path, m map[string]any) {
		for _, key := range []string{"path", "value", "prefix"} {
			if text, _ := m[key].(string); strings.HasPrefix(text, "/") && anyRest.MatchString(text) {
				fix.Edits = append(fix.Edits, setIn(s.ID, under(path, key), cmp.Or(anyRest.ReplaceAllString(text, ""), "/")))
				if m["pathType"] != nil && m["pathType"] != "Prefix" {
					fix.Edits = append(fix.Edits, setIn(s.ID, under(path, "pathType"), "Prefix"))
				}
			}
		}
	})
	return []finding.Fix{fix}
}

// ruleFirst moves a rule to the front of each list that it is in, the innermost first.
func (s *subject) ruleFirst(f finding.Finding) (fixes []finding.Fix) {
	for depth := len(f.Field) - 1; depth > 0; depth-- {
		list, _ := patch.At(s.written(s.ID), f.Field[:depth]).([]any)
		if i, err := strconv.Atoi(f.Field[depth]); err == nil && i > 0 && i < len(list) {
			moved := setIn(s.ID, f.Field[:depth], slices.Concat(list[i:i+1], list[:i], list[i+1:]))
			fixes = append(fixes, finding.Fix{
				Text: "put this rule first in " + strings.Join(f.Field[:depth], ".") + ".", Edits: []finding.Edit{moved},
			})
		}
	}
	return fixes
}

// oneListener attaches a route that redirects to its Gateway's plain listener alone.
func (s *subject) oneListener(finding.Finding) (fixes []finding.Fix) {
	if parents := s.parents(); len(parents) == 1 && len(s.Backends()) == 0 {
		eachMap(s.written(parents[0]), func(_ finding.Path, m map[string]any) {
			if m["protocol"] == "HTTP" {
				edit := setIn(s.ID, finding.Path{"spec", "parentRefs", "0", "sectionName"}, m["name"])
				fixes = append(fixes, finding.Fix{
					Text: fmt.Sprintf("give the route the sectionName %s, so that it redirects only plain HTTP.", m["name"]), Edits: []finding.Edit{edit},
				})
			}
		})
	}
	return fixes
}

// entryService names the Service that has the load balancer, if a manifest has made it.
func (s *subject) entryService() (provider.Object, *corev1.Service) {
	id := cmp.Or(s.Entry, s.ID)
	if s.written(id) == nil {
		return id, nil
	}
	return id, s.world.FrontDoor(id).Service()
}

func (s *subject) localPolicy(f finding.Finding) []finding.Fix {
	// A failing probe of the application is not to be hidden behind kube-proxy's.
	if _, svc := s.entryService(); svc == nil || svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal ||
		f.Code == finding.HealthCheckStatus && s.Proxy == nil {
		return nil
	}
	return s.otherTrafficPolicy(f)
}

func (s *subject) otherTrafficPolicy(finding.Finding) []finding.Fix {
	id, svc := s.entryService()
	if svc == nil {
		return nil
	}
	other, effect := corev1.ServiceExternalTrafficPolicyLocal, ""
	if svc.Spec.ExternalTrafficPolicy == other {
		other, effect = corev1.ServiceExternalTrafficPolicyCluster, " The pods then see a node's address."
	}
	edit := setIn(id, finding.Path{"spec", "externalTrafficPolicy"}, other)
	return []finding.Fix{{Text: fmt.Sprintf("set externalTrafficPolicy: %s on %s.%s", other, id, effect), Edits: []finding.Edit{edit}}}
}

// internalBalancer is for a public one that admits only private ranges.
func (s *subject) internalBalancer(finding.Finding) []finding.Fix {
	id, _ := s.entryService()
	fix := s.Intent.Fix(cloud.MakePrivate, "")
	if len(s.Intent.Sources) == 0 || slices.ContainsFunc(s.Intent.Sources, func(r netip.Prefix) bool { return !policy.IsPrivate(r) }) {
		return nil
	}
	fix.Edits = slices.Clone(fix.Edits)
	for i := range fix.Edits {
		fix.Edits[i].Object = id.String()
	}
	return []finding.Fix{fix}
}

// annotationsLike visits those whose keys end in some words, on the front door and on the Service in front of it.
func (s *subject) annotationsLike(suffix string, visit func(id provider.Object, key, value string)) {
	for _, id := range slices.Compact([]provider.Object{s.ID, cmp.Or(s.Entry, s.ID)}) {
		if source, found := s.world.Source(id); found {
			for _, key := range slices.Sorted(maps.Keys(source.GetAnnotations())) {
				if strings.HasSuffix(key, suffix) {
					visit(id, key, source.GetAnnotations()[key])
				}
			}
		}
	}
}

func (s *subject) withoutProxyHeader(finding.Finding) (fixes []finding.Fix) {
	s.annotationsLike("proxy-protocol", func(id provider.Object, key, _ string) {
		fixes = append(fixes, finding.Fix{
			Text: "remove " + key + ", so that no PROXY header is sent.", Edits: []finding.Edit{removeIn(id, finding.AnnotationField(key))},
		})
	})
	return fixes
}

func (s *subject) otherBackendProtocol(finding.Finding) (fixes []finding.Fix) {
	opposites := map[string]string{
		"http": "https ssl", "https": "http", "tcp": "ssl", "ssl": "tcp", "HTTP": "HTTPS", "HTTPS": "HTTP", "GRPC": "GRPCS", "GRPCS": "GRPC",
	}
	s.annotationsLike("backend-protocol", func(id provider.Object, key, value string) {
		for other := range strings.FieldsSeq(opposites[value]) {
			fixes = append(fixes, finding.Fix{
				Text: fmt.Sprintf("set %s to %q.", key, other), Edits: []finding.Edit{setIn(id, finding.AnnotationField(key), other)},
			})
		}
	})
	return fixes
}

// otherKey gives an annotation's value to the nearest key that a controller reads.
func (s *subject) otherKey(f finding.Finding) []finding.Fix {
	var keys []string
	for _, row := range s.world.Config.Cloud.Annotations {
		keys = append(keys, row.Key)
	}
	for i := 0; s.Proxy != nil && i < len(s.Proxy.Proxy.Settings); i++ {
		for _, prefix := range s.Proxy.Proxy.Prefixes {
			keys = append(keys, prefix+s.Proxy.Proxy.Settings[i].Key)
		}
	}
	value, isText := patch.At(s.written(s.ID), f.Field).(string)
	if !isText {
		return nil
	}
	nearest, near := suggest.Nearest(f.Field[len(f.Field)-1], keys)
	if !near || patch.At(s.written(s.ID), finding.AnnotationField(nearest)) != nil {
		return nil
	}
	return []finding.Fix{
		{Text: "call it " + nearest + ".", Edits: []finding.Edit{setIn(s.ID, finding.AnnotationField(nearest), value), removeIn(s.ID, f.Field)}},
	}
}
