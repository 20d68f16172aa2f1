package proxies

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/sim"
)

var patternSign = regexp.MustCompile(`[*(|\[^$?]|\.\+`)

// LooksLikePattern reports whether a path has what no author means as part of one.
func LooksLikePattern(path string) bool { return patternSign.MatchString(path) }

// Meant returns the pattern that the author of an Ingress's prefix seems to mean.
func Meant(path string) sim.Pattern {
	switch stem, starred := strings.CutSuffix(path, "/*"); {
	case !LooksLikePattern(path):
		return sim.Pattern{Kind: sim.PathPrefix, Text: path}
	case starred && !LooksLikePattern(stem):
		return sim.Pattern{Kind: sim.Glob, Text: path}
	}
	return sim.Pattern{Kind: sim.Search, Text: "^" + path}
}

// Samples returns paths that a pattern matches, the most telling first.
// There are none for an expression that is not RE2, or matches no path.
func Samples(p sim.Pattern) (paths []string) {
	under := strings.TrimSuffix(p.Text, "/") + "/" + frontdoor.MadeUp
	switch p.Kind {
	case sim.Exact:
		return []string{cmp.Or(p.Text, "/")}
	case sim.Prefix, sim.PathPrefix:
		return []string{cmp.Or(p.Text, "/"), under, under + "/" + frontdoor.MadeUp}
	case sim.Suffix:
		return []string{"/" + frontdoor.MadeUp + p.Text}
	case sim.Glob:
		return []string{strings.NewReplacer("*", frontdoor.MadeUp, "?", "x").Replace(p.Text)}
	}
	text := p.Text
	if p.Kind == sim.Regexp {
		text = "^(?:" + text + ")$"
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil
	}
	expression, err := regexp.Compile(text)
	for _, style := range []speller{{full: true}, {}, {full: true, last: true}, {last: true}} {
		style.spell(tree)
		made := string(style.text)
		for _, path := range []string{made, "/" + made, strings.TrimSuffix(made, "/") + "/" + frontdoor.MadeUp} {
			if err == nil && strings.HasPrefix(path, "/") && !unclean.MatchString(path) &&
				expression.MatchString(path) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// unclean finds what a proxy would take out of a path before it compares that.
var unclean = regexp.MustCompile(`//|/\.\.?(/|$)`)

// A speller writes one text that an expression matches.
type speller struct {
	// full takes each optional part once, and last the last of each choice.
	full, last bool
	text       []rune
}

// longestSample keeps nested repeats from filling memory.
const longestSample = 2048

func (s *speller) spell(re *syntax.Regexp) {
	if len(s.text) > longestSample {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		literal := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 {
			literal = strings.ToLower(literal)
		}
		s.text = append(s.text, []rune(literal)...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		// In a path, a lone dot is most often meant as itself.
		s.text = append(s.text, '.')
	case syntax.OpCharClass:
		s.text = append(s.text, pick(re.Rune))
	case syntax.OpAlternate:
		if s.last {
			s.spell(re.Sub[len(re.Sub)-1])
		} else {
			s.spell(re.Sub[0])
		}
	case syntax.OpStar, syntax.OpQuest:
		s.repeat(re, 0)
	case syntax.OpPlus:
		s.repeat(re, 1)
	case syntax.OpRepeat:
		s.repeat(re, re.Min)
	default:
		for _, sub := range re.Sub {
			s.spell(sub)
		}
	}
}

func (s *speller) repeat(re *syntax.Regexp, least int) {
	if s.full && least == 0 && (re.Op != syntax.OpRepeat || re.Max != 0) {
		least = 1
	}
	anything := re.Sub[0].Op == syntax.OpAnyChar || re.Sub[0].Op == syntax.OpAnyCharNotNL
	if anything && least > 0 && (re.Op == syntax.OpStar || re.Op == syntax.OpPlus) {
		s.text = append(s.text, []rune(frontdoor.MadeUp)...)
		return
	}
	for range least {
		s.spell(re.Sub[0])
	}
}

// pick prefers a character that needs no escape. The class is pairs of bounds.
func pick(class []rune) rune {
	for _, r := range "a1A-_/." {
		for i := 0; i < len(class); i += 2 {
			if class[i] <= r && r <= class[i+1] {
				return r
			}
		}
	}
	if len(class) == 0 {
		return 'a'
	}
	return class[0]
}

// A Sampler chooses the request that tries each route of one instance.
type Sampler struct {
	config  *Config
	finders map[uint16]*sim.RouteFinder
}

// NewSampler returns one for a configuration that is complete.
func NewSampler(c *Config) *Sampler { return &Sampler{c, map[uint16]*sim.RouteFinder{}} }

// Routes returns a door's spare routes or its others, each with its sample, and the fields of those that can have none.
func (s *Sampler) Routes(door *Door, spare bool) (routes []frontdoor.Route, unsampled [][]string) {
	for _, route := range door.Routes {
		if route.Spare != spare {
			continue
		}
		sampled := !route.Untried
		if route.Protocol = cmp.Or(route.Protocol, corev1.ProtocolTCP); sampled && route.Rule != nil {
			route.Sample, sampled = s.sample(route)
		}
		if sampled {
			routes = append(routes, route.Route)
		} else if !slices.ContainsFunc(unsampled, func(field []string) bool { return slices.Equal(field, route.Field) }) {
			unsampled = append(unsampled, route.Field)
		}
	}
	return routes, unsampled
}

// sample reports false if no path fits the route's pattern.
func (s *Sampler) sample(r Route) (frontdoor.Rule, bool) {
	host, paths := cmp.Or(r.Sample.Host, strings.Replace(r.Rule.Host, "*", frontdoor.MadeUp, 1)), Samples(r.Path)
	if len(paths) == 0 {
		return frontdoor.Rule{}, false
	}
	best := max(slices.IndexFunc(paths, func(path string) bool { return s.reaches(r, host, path) }), 0)
	path := (&url.URL{Path: paths[best]}).EscapedPath()
	if r.Query != "" {
		path += "?" + r.Query
	}
	return frontdoor.Rule{Host: host, Path: path}, true
}

func (s *Sampler) reaches(r Route, host, path string) bool {
	l := s.config.Listener(r.Port)
	if l == nil || l.HTTP == nil {
		return false
	}
	if s.finders[r.Port] == nil {
		s.finders[r.Port] = sim.NewRouteFinder(l.HTTP)
	}
	req := &http.Request{
		Method: http.MethodGet, Host: host, URL: &url.URL{Scheme: "http", Path: path, RawQuery: r.Query}, Header: http.Header{},
	}
	if r.TLS {
		req.URL.Scheme = "https"
	}
	if r.Post {
		req.Method = http.MethodPost
	}
	if name, value, given := strings.Cut(r.Header, ": "); given {
		req.Header.Set(name, value)
	}
	taken := s.finders[r.Port].Find(req)
	return taken != nil && taken.Name == r.Name
}

// Example returns a header's or a parameter's value that fits a pattern, or "".
func Example(p sim.Pattern) string {
	if p.Kind != sim.Regexp && p.Kind != sim.Search {
		return cmp.Or(p.Text, frontdoor.MadeUp)
	}
	return strings.TrimPrefix(cmp.Or(Samples(sim.Pattern{Kind: sim.Regexp, Text: "/(?:" + strings.Trim(p.Text, "^$") + ")"})...), "/")
}

var plainHeader = regexp.MustCompile(`^[\w.~-]+: [!#-\[\]-~]([ !#-\[\]-~]*[!#-\[\]-~])?$`)

// IsPlainHeader reports whether a step can quote "Name: value".
func IsPlainHeader(header string) bool { return plainHeader.MatchString(header) }
