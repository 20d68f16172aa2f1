package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/kube/render"
)

// chartFlags are those of helm template.
type chartFlags struct {
	values, oldValues []string
	charts            render.Options
	metChart          bool
}

var chartFlagNames = []string{"values", "old-values", "set", "set-string", "release", "api-versions"}

func (f *chartFlags) defineCharts(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&f.values, "values", "f", nil, "a `FILE` of values for the charts")
	flags.StringSliceVar(&f.oldValues, "old-values", nil, "a `FILE` of values for the old charts, in place of --values")
	flags.StringArrayVar(&f.charts.Set, "set", nil, "set a value of the charts, as `KEY=VALUE`")
	flags.StringArrayVar(&f.charts.SetString, "set-string", nil, "set one as text, as `KEY=VALUE`")
	flags.StringVar(&f.charts.Release, "release", render.DefaultRelease, "the `name` of the charts' release")
	flags.StringSliceVar(&f.charts.APIVersions, "api-versions", nil, "more API `versions` that the charts are to find in the cluster")
}

// renderer tells charts of the Environment, which may stand among the plain files.
func (f *checkFlags) renderer(
	values []string,
) func(string, manifest.Packaging, []manifest.Object) ([]manifest.Rendering, manifest.Problems) {
	return func(path string, kind manifest.Packaging, beside []manifest.Object) ([]manifest.Rendering, manifest.Problems) {
		// What is wrong with either is reported in its turn.
		clouds, _ := all.Select(f.clouds...)
		env, spec := f.env, environment.Spec{}
		if env == nil {
			env, _ = load.Among(beside, all.Clouds())
		}
		if env != nil {
			clouds, spec = []cloud.Definition{env.Cloud}, env.Spec
		}
		how := f.charts
		how.Values, how.Namespace, how.OnFile = values, f.options.Namespace, f.protect
		how.Kubernetes, how.Kinds = cloud.Capabilities(clouds, spec)
		f.metChart = f.metChart || kind == manifest.Chart
		return how.Render(path, kind)
	}
}

// references returns the paths as the emitted scenario is to name them.
func (f *checkFlags) references(cmd *cobra.Command, paths []string) (*check.References, error) {
	if f.feature == "" {
		return nil, errors.New("--refer is about the scenario that --emit-feature writes: give that flag too")
	}
	for _, flag := range []string{"set", "set-string", "release", "api-versions", "namespace", "snapshot"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("a scenario cannot say --%s of the files that it refers to: leave that or --refer out", flag)
		}
	}
	var err error
	beside := func(paths []string) (names []string) {
		dir, _ := filepath.Abs(filepath.Dir(f.feature))
		for _, path := range paths {
			absolute, _ := filepath.Abs(path)
			name, relErr := filepath.Rel(dir, absolute)
			if relErr != nil || path == "-" || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == ',' }) {
				err = fmt.Errorf("a scenario cannot refer to %q: leave --refer out", path)
			}
			names = append(names, filepath.ToSlash(name))
		}
		return names
	}
	r := &check.References{New: check.Files{Paths: beside(paths), Values: beside(f.values)}}
	if r.Old = (check.Files{Paths: beside(f.from), Values: slices.Clone(r.New.Values)}); cmd.Flags().Changed("old-values") {
		r.Old.Values = beside(f.oldValues)
	}
	return r, err
}
