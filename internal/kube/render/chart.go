package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// chart does what helm template does.
func (o Options) chart(at string) ([]manifest.Rendering, manifest.Problems) {
	c, err := loader.Load(at)
	if err != nil {
		return nil, problem(at, "Helm cannot load this chart: "+err.Error(), "see what helm lint says of it.")
	}
	o.OnFile(at)
	for _, f := range c.Raw {
		o.OnFile(filepath.Join(at, f.Name))
	}
	values, problems := o.values()
	if problems = append(problems, missingDependencies(c, at)...); len(problems) > 0 {
		return nil, problems
	}
	capabilities, err := o.capabilities()
	switch wanted := c.Metadata.KubeVersion; {
	case err != nil:
		return nil, problem(at, err.Error(), "")
	case c.Metadata.Type == "library":
		return nil, nil
	case wanted != "" && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()):
		return nil, problem(at, fmt.Sprintf("the chart needs Kubernetes %s, and the cluster has %s", wanted, capabilities.KubeVersion.Version),
			"state your cluster's version as kubernetes in an Environment.")
	}
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, problem(at, err.Error(), "")
	}
	templates := map[string]template{}
	survey(c, at, templates)
	release := common.ReleaseOptions{
		Name: cmp.Or(o.Release, DefaultRelease), Namespace: cmp.Or(o.Namespace, "default"), Revision: 1, IsInstall: true,
	}
	whole, err := commonutil.ToRenderValues(c, values, release, capabilities)
	if err != nil {
		return nil, problem(at, oneLine(err.Error()), "correct the values that -f and --set give.")
	}
	rendered, err := engine.Engine{CustomTemplateFuncs: boundedFunctions()}.RenderWithContext(context.Background(), c, whole)
	if err != nil {
		return nil, placeError(err, at, templates)
	}
	var all []manifest.Rendering
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if text := rendered[name]; !strings.HasSuffix(name, "NOTES.txt") && strings.TrimSpace(text) != "" {
			all = append(all, manifest.Rendering{File: templates[name].file, Text: text, Line: templates[name].lines(text)})
		}
	}
	return all, nil
}

// values merges them in Helm's order.
func (o Options) values() (values map[string]any, problems manifest.Problems) {
	values = map[string]any{}
	for _, file := range o.Values {
		data, err := manifest.ReadFile(file)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			problems = append(problems, problem(file, pathError.Err.Error(), "name a file of values; URLs are not fetched.")...)
			continue
		}
		o.OnFile(file)
		more, loadErr := loader.LoadValues(bytes.NewReader(data))
		if err = cmp.Or(err, loadErr); err != nil {
			line, _ := strconv.Atoi(strings.TrimPrefix(yamlLine.FindString(err.Error()), "line "))
			problems = append(problems, manifest.Problem{File: file, Line: line, Message: err.Error(), Fix: "write the values as a YAML map."})
		}
		values = loader.MergeMaps(values, more)
	}
	set := func(flag string, texts []string, parse func(string, map[string]any) error) {
		for _, text := range texts {
			if err := parse(text, values); err != nil {
				problems = append(problems, problem(flag, err.Error(), "write it as key=value, as for helm.")...)
			}
		}
	}
	set("--set", o.Set, strvals.ParseInto)
	set("--set-string", o.SetString, strvals.ParseIntoString)
	return values, problems
}

var yamlLine = regexp.MustCompile(`line \d+`)

func missingDependencies(c *chart.Chart, at string) (problems manifest.Problems) {
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(has *chart.Chart) bool { return has.Name() == wanted.Name }) {
			p := manifest.Problem{
				File: at, Message: fmt.Sprintf("the chart depends on %q, which is not in its charts folder, and lbsim fetches nothing", wanted.Name),
				Fix: "run: helm dependency build " + shellescape.Quote(at),
			}
			if data, err := os.ReadFile(filepath.Join(at, "Chart.yaml")); err == nil {
				p.File, p.Line = filepath.Join(at, "Chart.yaml"), lineWith(string(data), "name: "+wanted.Name)
			}
			problems = append(problems, p)
		}
	}
	return problems
}

func (o Options) capabilities() (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(cmp.Or(o.Kubernetes, "1."+strconv.Itoa(apiserver.DefaultMinor)))
	if err != nil {
		return nil, err
	}
	if strings.Count(version.Version, ".") == 1 {
		version, _ = common.ParseKubeVersion(version.Version + ".0")
	}
	c := common.DefaultCapabilities.Copy()
	c.KubeVersion, c.APIVersions = *version, append(common.VersionSet{"apiextensions.k8s.io/v1"}, o.APIVersions...)
	// A cluster serves no alpha or beta version of a built-in kind unless it is told to (KEP-3136).
	for _, kind := range kinds.BuiltIn() {
		if !strings.Contains(kind.Version, "alpha") && !strings.Contains(kind.Version, "beta") {
			c.APIVersions = append(c.APIVersions, kind.GroupVersion().String(), path.Join(kind.GroupVersion().String(), kind.Kind))
		}
	}
	for _, kind := range o.Kinds {
		for _, version := range kind.Versions {
			c.APIVersions = append(c.APIVersions, path.Join(kind.Group, version), path.Join(kind.Group, version, kind.Kind))
		}
	}
	return c, nil
}

// outsideReference finds a schema's reference to another document, which Helm would fetch.
var outsideReference = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]|\\u00[2-7]`)

// foreignDialect finds a meta-schema, which is fetched too unless it is one of the standard's.
var foreignDialect = regexp.MustCompile(`"\$schema"\s*:\s*"([^"]*)"`)

var standardDialect = regexp.MustCompile(`^https?://json-schema\.org/(schema|draft-0[467]/schema|draft/(2019-09|2020-12)/schema)#?$`)

// survey finds the file of each template, and drops each schema that Helm could not read offline.
func survey(c *chart.Chart, dir string, templates map[string]template) {
	foreign := func(match [][]byte) bool { return !standardDialect.Match(match[1]) }
	if outsideReference.Match(c.Schema) || slices.ContainsFunc(foreignDialect.FindAllSubmatch(c.Schema, -1), foreign) {
		c.Schema = nil
	}
	info, err := os.Stat(dir)
	packed := err != nil || !info.IsDir()
	for _, f := range c.Templates {
		t := template{file: dir}
		if !packed {
			t = template{filepath.Join(dir, f.Name), string(f.Data)}
		}
		templates[path.Join(c.ChartFullPath(), f.Name)] = t
	}
	for _, sub := range c.Dependencies() {
		if packed {
			survey(sub, dir, templates)
		} else {
			survey(sub, placeOf(sub, dir), templates)
		}
	}
}

// placeOf returns the folder or the archive of a dependency, or else the Chart.yaml that names it.
func placeOf(sub *chart.Chart, dir string) string {
	name := sub.Name()
	// An alias has replaced the dependency's own name in both places.
	if original, err := chartutil.LoadChartfile(filepath.Join(dir, "Chart.yaml")); err == nil {
		if i := slices.IndexFunc(original.Dependencies, func(d *chart.Dependency) bool { return d.Alias == name }); i >= 0 {
			name = original.Dependencies[i].Name
		}
	}
	for _, entry := range []string{name, name + "-" + sub.Metadata.Version + ".tgz"} {
		if _, err := os.Stat(filepath.Join(dir, "charts", entry)); err == nil {
			return filepath.Join(dir, "charts", entry)
		}
	}
	return filepath.Join(dir, "Chart.yaml")
}

var templatePlace = regexp.MustCompile(`([^\s(":]+/templates/[^\s:]+):(\d+)`)

// placeError puts an error of the engine at the innermost template that it names.
func placeError(err error, at string, templates map[string]template) manifest.Problems {
	p := manifest.Problem{
		File: at, Message: oneLine(err.Error()), Fix: "correct the template, or give the value that it needs with -f or --set.",
	}
	for _, match := range templatePlace.FindAllStringSubmatch(err.Error(), -1) {
		if t := templates[match[1]]; t.text != "" {
			p.File = t.file
			p.Line, _ = strconv.Atoi(match[2])
		}
	}
	return manifest.Problems{p}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// lineWith returns the first that holds some text, or 1.
func lineWith(text, part string) int {
	return strings.Count(text[:max(strings.Index(text, part), 0)], "\n") + 1
}
