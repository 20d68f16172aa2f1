package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/check/input"
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// warnOfIdle names each flag and exemption that made no difference to the check.
func (f *checkFlags) warnOfIdle(cmd *cobra.Command, objects []manifest.Object, report *check.Report) {
	o := f.options
	all := slices.Concat(o.From, objects)
	switch {
	case o.Snapshot && slices.ContainsFunc(all, namesNode):
		warnIfGiven(cmd, "the snapshot brings its own nodes", "nodes", "zones")
	case len(o.Environment.NodePools) > 0:
		warnIfGiven(cmd, "the Environment has node pools", "nodes", "zones")
	case !slices.ContainsFunc(o.Clouds, func(c cloud.Definition) bool { return c.MaxZones > 1 }):
		warnIfGiven(cmd, "lbsim has no zones on "+prose.List(titlesOf(o.Clouds)), "zones")
	}
	if o.Snapshot && !slices.ContainsFunc(all,
		func(o manifest.Object) bool { return namesNode(o) || hasLiveStatus(o) || input.IsDumped(o) }) {
		warnIfGiven(cmd, "the input has no Node, and no pod or workload with a status, as a dump from kubectl get -o yaml does", "snapshot")
	}
	if !o.Snapshot && slices.ContainsFunc(objects, input.IsDumped) {
		warn(cmd, "this is a dump of a running cluster, and its status, Nodes and Events are left out: add --snapshot to keep them")
	}
	for _, name := range report.IdleApplications {
		warn(cmd, "the Environment's application "+name)
	}
	if !slices.ContainsFunc(all, takesNamespace) {
		warnIfGiven(cmd, "every object names its own namespace", "namespace")
	}
	if len(o.From) == 0 {
		warnIfGiven(cmd, "it holds no object to start from", "from")
	}
	if f.writesPatch() && len(report.Mends) == 0 {
		warn(cmd, "the patch is empty: no fix has been verified")
	}
	const nothingBehind = "no load balancer that works has a workload of these files behind it"
	// A fix is tried with them.
	if o.Rollout && !measured(report, "rollout") && report.Mends == nil {
		warnIfGiven(cmd, nothingBehind, "rollout")
	}
	if o.Drain && !measured(report, "drain") && report.Mends == nil {
		warnIfGiven(cmd, nothingBehind, "drain")
	}
	warnIfEmpty(cmd, "artifacts", "emit-feature")
	for _, e := range report.IdleIgnores() {
		warn(cmd, fmt.Sprintf("--ignore %s has no effect: %s", e, whyIdle(e, report)))
	}
	for _, object := range objects {
		warnOfUnknownCodes(cmd, object)
	}
}

func titlesOf(clouds []cloud.Definition) (titles []string) {
	for _, c := range clouds {
		titles = append(titles, c.Title)
	}
	return titles
}

func namesNode(o manifest.Object) bool {
	node, _, _ := unstructured.NestedString(o.Object, "spec", "nodeName")
	return o.GetAPIVersion() == "v1" && (o.GetKind() == "Node" || o.GetKind() == "Pod" && node != "")
}

func hasLiveStatus(o manifest.Object) bool {
	status, _ := o.Object["status"].(map[string]any)
	return len(status) > 0 && (input.IsWorkload(o) || status["replicas"] != nil)
}

func takesNamespace(o manifest.Object) bool {
	return o.GetNamespace() == "" && kinds.Of(o.GroupVersionKind()).Namespaced
}

func measured(report *check.Report, change string) bool {
	return slices.ContainsFunc(report.Clouds, func(o *check.Outcome) bool {
		return slices.ContainsFunc(o.Changes, func(c check.Change) bool { return c.Change == change })
	})
}

func whyIdle(e finding.Exemption, report *check.Report) string {
	var objects, spellings []string
	meant := map[string]string{}
	for _, o := range report.Clouds {
		for _, f := range o.Findings {
			if f.Code != e.Code || slices.Contains(objects, f.Object) {
				continue
			}
			objects = append(objects, f.Object)
			name := lastPart(f.Object)
			spellings, meant[name] = append(spellings, name), f.Object
		}
	}
	if len(objects) == 0 {
		return fmt.Sprintf("%s did not occur", e.Code)
	}
	if nearest, ok := suggest.Nearest(e.Object, objects); ok {
		return fmt.Sprintf("did you mean %s:%s?", e.Code, nearest)
	}
	if nearest, ok := suggest.Nearest(lastPart(e.Object), spellings); ok {
		return fmt.Sprintf("did you mean %s:%s?", e.Code, meant[nearest])
	}
	return fmt.Sprintf("%s occurred only on %s", e.Code, prose.List(objects))
}

func lastPart(object string) string { return object[strings.LastIndexByte(object, '/')+1:] }

func warnOfUnknownCodes(cmd *cobra.Command, o manifest.Object) {
	for item := range strings.SplitSeq(o.GetAnnotations()[finding.IgnoreAnnotation], ",") {
		item = strings.TrimSpace(item)
		if _, err := finding.ParseCode(item); err != nil && item != "" {
			line := o.LineOf(finding.AnnotationField(finding.IgnoreAnnotation)...)
			warn(cmd, fmt.Sprintf("%s:%d: a code in %s has no effect: %v", o.File, line, finding.IgnoreAnnotation, err))
		}
	}
}
