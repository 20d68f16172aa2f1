package render

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// kustomizing admits one build at a time, since kustomize keeps its schema in a global.
var kustomizing sync.Mutex

// kustomization does what kubectl kustomize does.
func (o Options) kustomization(dir string) ([]manifest.Rendering, manifest.Problems) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	// An absolute path cannot be taken for a repository.
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, problem(dir, err.Error(), "")
	}
	disk := &localFiles{FileSystem: filesys.MakeFsOnDisk(), dir: dir, root: root, onFile: o.OnFile, parsed: map[string][]*kyaml.RNode{}}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, root)
	if len(disk.refused) > 0 {
		return nil, disk.refused
	} else if err != nil {
		return nil, problem(cmp.Or(disk.top, dir), "kustomize cannot build this: "+oneLine(strings.ReplaceAll(err.Error(), root, dir)), "")
	}
	var all []manifest.Rendering
	for _, r := range built.Resources() {
		rendering, err := disk.rendering(r)
		if err != nil {
			return nil, problem(disk.top, err.Error(), "")
		}
		all = append(all, rendering)
	}
	return all, nil
}

// localFiles is the disk as kustomize sees it. It withholds each file that would have it download something.
type localFiles struct {
	filesys.FileSystem
	// dir is the root as the user names it, and top its kustomization.
	dir, root, top string
	onFile         func(string)
	refused        manifest.Problems
	parsed         map[string][]*kyaml.RNode
}

// shown returns a path as the user would write it.
func (f *localFiles) shown(path string) string {
	relative, _ := filepath.Rel(f.root, path) // both are absolute
	return filepath.Join(f.dir, relative)
}

func (f *localFiles) ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	data, err := manifest.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.onFile(path)
	var k types.Kustomization
	isKustomization := slices.Contains(manifest.KustomizationNames, filepath.Base(path)) && k.Unmarshal(data) == nil
	if isKustomization {
		f.refuseRemote(&k, path, string(data))
	} else {
		f.refusePlugins(path, data)
	}
	if len(f.refused) > 0 {
		return nil, f.refused
	}
	if !isKustomization || f.top != "" {
		return data, nil
	}
	f.top = f.shown(path)
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(k)
}

// remote fits all that kustomize takes for a URL or a repository (its internal/git/repospec.go).
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*:/|[a-z][a-z0-9-]*@|github\.com[/:])`)

func (f *localFiles) refuseRemote(k *types.Kustomization, path, text string) {
	k.FixKustomization()
	named := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, k.Generators,
		k.Transformers, k.Validators, []string{k.OpenAPI["path"]})
	for _, p := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Users' files still have the older fields.
		named = append(named, p.Path)
	}
	for _, p := range k.PatchesStrategicMerge { //nolint:staticcheck // The same.
		named = append(named, string(p))
	}
	for _, r := range k.Replacements {
		named = append(named, r.Path)
	}
	var generated []types.GeneratorArgs
	for _, g := range k.ConfigMapGenerator {
		generated = append(generated, g.GeneratorArgs)
	}
	for _, g := range k.SecretGenerator {
		generated = append(generated, g.GeneratorArgs)
	}
	for _, g := range generated {
		for _, source := range slices.Concat(g.FileSources, g.EnvSources) {
			named = append(named, source, source[strings.Index(source, "=")+1:])
		}
	}
	for _, name := range slices.Compact(named) {
		if strings.Contains(name, "\n") || strings.HasPrefix(name, "{") {
			f.refusePlugins(path, []byte(name))
		} else if remote.MatchString(name) {
			f.refuse(path, lineWith(text, name), name)
		}
	}
	if len(k.HelmCharts) > 0 {
		f.refused = append(f.refused, manifest.Problem{
			File: f.shown(path), Line: lineWith(text, "helmChart"), Message: "helmCharts runs the helm program, and lbsim runs none",
			Fix: "pipe in the output of: kubectl kustomize --enable-helm " + shellescape.Quote(f.dir),
		})
	}
}

// refusePlugins looks at the configurations of kustomize's built-in plugins, which name files too.
func (f *localFiles) refusePlugins(path string, data []byte) {
	documents, _ := kio.FromBytes(data) // kustomize refuses what this cannot read
	for _, d := range documents {
		if d.GetApiVersion() == "builtin" {
			if url := firstURL(d.YNode()); url != "" {
				f.refuse(path, lineWith(string(data), url), url)
			}
		}
	}
}

var download = regexp.MustCompile(`(?i)^([^=\s]*=)?https?:\S*$`)

func firstURL(n *kyaml.Node) string {
	if download.MatchString(n.Value) {
		return n.Value
	}
	for i, child := range n.Content {
		if key := n.Content[max(i-1, 0)].Value; n.Kind != kyaml.MappingNode || key != "annotations" && key != "literals" {
			if url := firstURL(child); url != "" {
				return url
			}
		}
	}
	return ""
}

func (f *localFiles) refuse(path string, line int, name string) {
	f.refused = append(f.refused, manifest.Problem{
		File: f.shown(path), Line: line, Message: name + " is remote, and lbsim fetches nothing",
		Fix: "run kustomize localize " + shellescape.Quote(f.dir) + " COPY and check the copy, or pipe in the output of kubectl kustomize.",
	})
}

// rendering places an object in the file that first defines it. One that a generator made stands at the top of its kustomization.
func (f *localFiles) rendering(r *resource.Resource) (manifest.Rendering, error) {
	origin, err := r.GetOrigin()
	if err = cmp.Or(err, r.SetOrigin(nil)); err != nil {
		return manifest.Rendering{}, err
	}
	text, err := r.AsYAML()
	made := manifest.Rendering{File: f.top, Text: string(text), Line: func(int) int { return 1 }}
	switch {
	case origin == nil:
	case origin.Path == "":
		made.File = filepath.Join(f.dir, origin.ConfiguredIn)
	default:
		made.File = filepath.Join(f.dir, origin.Path)
		if base, parsed := f.definition(origin.Path, r), new(kyaml.Node); base != nil && kyaml.Unmarshal(text, parsed) == nil {
			lines := map[int]int{}
			pair(parsed.Content[0], base, base.Line, lines)
			made.Line = func(line int) int { return cmp.Or(lines[line], base.Line) }
		}
	}
	return made, err
}

// definition finds an object in a file. Overlays may have added to its name.
func (f *localFiles) definition(path string, r *resource.Resource) (found *kyaml.Node) {
	if _, read := f.parsed[path]; !read {
		data, _ := manifest.ReadFile(filepath.Join(f.root, path)) // kustomize has just read it
		for decoder, n := kyaml.NewDecoder(bytes.NewReader(data)), new(kyaml.Node); decoder.Decode(n) == nil; n = new(kyaml.Node) {
			f.parsed[path] = append(f.parsed[path], kyaml.NewRNode(n.Content[0]))
		}
	}
	best := -1
	for _, d := range f.parsed[path] {
		if name := d.GetName(); d.GetKind() == r.GetKind() && strings.Contains(r.GetName(), name) && len(name) > best {
			found, best = d.YNode(), len(name)
		}
	}
	return found
}

// pair gives each line of a built value that of the same field in its base, or of the nearest parent that the base has.
func pair(built, base *kyaml.Node, parent int, lines map[int]int) {
	for i, child := range built.Content {
		var same *kyaml.Node
		line := parent
		switch {
		case built.Kind == kyaml.MappingNode && i%2 == 0:
			continue
		case base == nil || base.Kind != built.Kind:
		case built.Kind == kyaml.MappingNode:
			for k := 0; k+1 < len(base.Content); k += 2 {
				if base.Content[k].Value == built.Content[i-1].Value {
					same, line = base.Content[k+1], base.Content[k].Line
				}
			}
		case i < len(base.Content):
			same, line = base.Content[i], base.Content[i].Line
		}
		if built.Kind == kyaml.MappingNode {
			lines[built.Content[i-1].Line] = line
		} else {
			lines[child.Line] = line
		}
		pair(child, same, line, lines)
	}
}
