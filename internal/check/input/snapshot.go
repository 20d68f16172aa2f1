package input

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// readNodes keeps a snapshot's Nodes, and makes up those that only its pods name.
func (p *preparer) readNodes(all []manifest.Object) {
	if !p.Snapshot {
		return
	}
	index := map[string]int{}
	for _, o := range all {
		if !is(o, "Node") {
			continue
		}
		if _, seen := index[o.GetName()]; !seen {
			index[o.GetName()], p.Input.Nodes = len(index), append(p.Input.Nodes, nil)
		}
		p.Input.Nodes[index[o.GetName()]] = as[corev1.Node](o)
	}
	for _, o := range all {
		name := text(o, "spec", "nodeName")
		if _, seen := index[name]; is(o, "Pod") && !isOver(o) && name != "" && !seen {
			node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "assumed"}}
			if node.Name = name; len(p.Input.Nodes) > 0 {
				node.Labels = map[string]string{corev1.LabelTopologyZone: p.Input.Nodes[0].Labels[corev1.LabelTopologyZone]}
			}
			index[name], p.Input.Nodes = len(index), append(p.Input.Nodes, node)
			p.assume(o, "The nodes that the snapshot's pods name and that it lacks are Ready, and there are no others.",
				"add nodes to the kinds that kubectl get dumps.", "spec", "nodeName")
		}
	}
}

// isOver reports whether a pod has finished, was evicted or is being deleted.
func isOver(pod manifest.Object) bool {
	phase := text(pod, "status", "phase")
	return phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed) || pod.GetDeletionTimestamp() != nil
}

// pinned returns a snapshot's pod without what has already decided its place and its readiness.
func (p *preparer) pinned(o manifest.Object) manifest.Object {
	pod := as[corev1.Pod](o)
	if why, _ := whyUnready(pod); why != "" {
		p.Unready = append(p.Unready, pod.Namespace+"/"+pod.Name)
	}
	for _, field := range []string{"nodeSelector", "affinity", "topologySpreadConstraints", "readinessGates", "ephemeralContainers"} {
		unstructured.RemoveNestedField(o.Object, "spec", field)
	}
	return o
}

// readReadiness is for a snapshot without pods, where only a workload's status can say that none is ready.
func (p *preparer) readReadiness(o manifest.Object) {
	pods, _ := number(o, "status", "replicas")
	scheduled, _ := number(o, "status", "desiredNumberScheduled")
	ready, _ := number(o, "status", "readyReplicas")
	running, _ := number(o, "status", "numberReady")
	if pods+scheduled > 0 && ready+running == 0 {
		p.Unready = append(p.Unready, o.GetNamespace()+"/"+o.GetName())
	}
}
