package steps

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/render"
	"github.com/lbsim/lbsim/internal/world"
)

// A Location is a path that a step names.
type Location struct {
	// FS is nil for the operating system's.
	FS    fs.FS
	Name  string
	IsDir bool
}

func checkPath(c Call) error {
	for _, file := range c.names("values") {
		if _, _, err := c.ReadFile(file); err != nil {
			return err
		}
	}
	paths := c.names("paths")
	if paths == nil {
		paths = []string{c.text("path")}
	}
	for _, path := range paths {
		if c.Locate(path).IsDir && c.has("chart") {
			path += "/Chart.yaml"
		} else if c.Locate(path).IsDir {
			continue
		}
		if _, _, err := c.ReadFile(path); err != nil {
			return err
		}
	}
	return nil
}

func applyPath(w *world.World, c Call) error {
	at := c.Locate(c.text("path"))
	if !at.IsDir && !c.has("chart") {
		name, data, err := c.ReadFile(c.text("path"))
		if err != nil {
			return err
		}
		return w.Apply(must(parse(w, name, data, 0))...)
	}
	objects, err := c.load(w, []string{c.text("path")})
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("it holds no object to apply")
	}
	manifest.Sort(objects)
	return w.Apply(objects...)
}

// load reads what an installation from some paths leaves in the cluster.
// It copies an FS to the disk first, since Helm and kustomize read only that.
func (c Call) load(w *world.World, paths []string) ([]manifest.Object, error) {
	root := ""
	if tree := c.Locate(".").FS; tree != nil {
		dir, err := os.MkdirTemp("", "lbsim-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		if err := os.CopyFS(dir, tree); err != nil {
			return nil, err
		}
		root = dir + string(filepath.Separator)
	}
	onDisk := func(paths []string) (names []string) {
		for _, path := range paths {
			names = append(names, root+c.Locate(path).Name)
		}
		return names
	}
	reader, how := manifest.Options{Custom: w.Kubectl.Custom}, render.Options{Values: onDisk(c.names("values"))}
	how.Kubernetes, how.Kinds = cloud.Capabilities([]cloud.Definition{w.Config.Cloud}, w.Config.Environment)
	reader.Render = func(path string, kind manifest.Packaging, _ []manifest.Object) ([]manifest.Rendering, manifest.Problems) {
		return how.Render(path, kind)
	}
	objects, err := reader.Load(nil, onDisk(paths)...)
	for i := range objects {
		objects[i].File = strings.TrimPrefix(objects[i].File, root)
	}
	problems, _ := errors.AsType[manifest.Problems](err)
	for i := range problems {
		problems[i].File = strings.TrimPrefix(problems[i].File, root)
	}
	return slices.DeleteFunc(objects, func(o manifest.Object) bool { return o.IsOwn() || o.IsIdleHook() }), err
}
