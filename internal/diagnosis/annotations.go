package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

func (s *subject) readAnnotations() {
	here := s.world.Config.Cloud
	foreign := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(s.Object.GetAnnotations())) {
		if s.isFitted(key) {
			continue
		} else if a, known := lookUp(here, key, s.ID.Kind); known {
			s.readAnnotation(key, a)
		} else if other, ok := s.ownerOf(key); ok {
			foreign[other.Title] = append(foreign[other.Title], key)
		} else {
			s.readUnknown(key)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(foreign)) {
		keys := foreign[title]
		s.say(finding.Note, finding.AnnotationIgnored,
			fmt.Sprintf("%s %s meant for %s. Nothing on %s reads %s.",
				prose.List(keys), prose.Pick(len(keys), "is", "are"), title, here.Title, prose.Pick(len(keys), "it", "them")),
			"nothing, if the manifest serves both clouds.", "metadata", "annotations", keys[0])
	}
}

// lookUp finds a key in a cloud's table, preferring a row for the given kind of object.
func lookUp(c cloud.Definition, key, kind string) (found annotation.Row, known bool) {
	for _, a := range c.Annotations {
		if a.Matches(key) {
			if cmp.Or(a.Kind, "service") == kind {
				return a, true
			}
			found, known = a, true
		}
	}
	return found, known
}

// ownerOf returns the other cloud that a key is meant for. An Ingress's class
// is in GCE's table, and belongs to Kubernetes.
func (s *subject) ownerOf(key string) (cloud.Definition, bool) {
	for _, other := range s.world.Config.Clouds {
		_, known := lookUp(other, key, s.ID.Kind)
		if other.Name != s.world.Config.Cloud.Name && other.HasPrefix(key) && key != frontdoor.ClassAnnotation &&
			(known || !s.world.Config.Cloud.HasPrefix(key)) {
			return other, true
		}
	}
	return cloud.Definition{}, false
}

func (s *subject) readAnnotation(key string, a annotation.Row) {
	field := finding.AnnotationField(key)
	thirdPartys := s.Exposed && !s.Intent.Claimed
	var unread annotation.Unread
	if kind := cmp.Or(a.Kind, "service"); kind != s.ID.Kind {
		unread = annotation.Unread{
			Why: fmt.Sprintf("It is read only on %s.", kindWithArticle(kind)), Fix: fmt.Sprintf("move it to the %s.", kindTitle(kind)),
		}
	} else if a.Unread != nil {
		unread = a.Unread(s.Object, s.world.Config.Legacy)
	} else if a.UnreadIn != nil {
		unread = a.UnreadIn(s.Object, s.world.Config.Environment)
	}
	switch {
	case a.Effect == annotation.Status || thirdPartys:
	case unread.Misread:
		s.say(finding.Warning, finding.AnnotationIgnored, key+" is not read as it is meant. "+prose.Sentence(unread.Why), unread.Fix, field...)
	case unread.Why != "":
		s.say(finding.Warning, finding.AnnotationIgnored, key+" has no effect. "+prose.Sentence(unread.Why),
			cmp.Or(unread.Fix, "remove it."), field...)
	case a.Effect == annotation.NotModelled:
		f := finding.Warn(finding.NotModelled, field, fmt.Sprintf("%s would act on %s, and lbsim does not.", s.world.Config.Cloud.Title, key),
			"try what it changes on the real cloud; these results leave it out.")
		f.Explains = a.Explains
		s.report(s.ID, f)
	}
}

func kindTitle(kind string) string { return strings.ToUpper(kind[:1]) + kind[1:] }

func kindWithArticle(kind string) string {
	if strings.ContainsAny(kind[:1], "aeiou") {
		return "an " + kindTitle(kind)
	}
	return "a " + kindTitle(kind)
}

// readUnknown reports a key that has the cloud's prefix or nearly spells one of its keys.
func (s *subject) readUnknown(key string) {
	here := s.world.Config.Cloud
	var keys []string
	for _, a := range here.Annotations {
		if a.Effect != annotation.Status {
			keys = append(keys, a.Key)
		}
	}
	fix := "check its spelling against the cloud's page in lbsim's manual, or remove it."
	nearest, near := suggest.Nearest(key, keys)
	if !near {
		// The name may be right and its domain wrong.
		_, name, _ := strings.Cut(key, "/")
		if i := slices.IndexFunc(keys, func(k string) bool { return len(name) > 16 && strings.HasSuffix(k, "/"+name) }); i >= 0 {
			nearest, near = keys[i], true
		}
	}
	if near {
		fix = fmt.Sprintf("did you mean %s?", nearest)
	}
	if near || here.HasPrefix(key) {
		s.say(finding.Warning, finding.AnnotationUnknown,
			fmt.Sprintf("No controller on %s knows the annotation %s, so it does nothing.", here.Title, key), fix, "metadata", "annotations", key)
	}
}
