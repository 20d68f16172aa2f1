package fleet

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// A drain is a running kubectl drain --ignore-daemonsets --force.
type drain struct {
	node *node
	// left are the pods that it has yet to evict.
	left []*pod
	busy hold
}

// Drain cordons a node and evicts its pods, apart from DaemonSets', as fast as
// PodDisruptionBudgets allow. Uncordoning the node calls it off.
func (f *Fleet) Drain(name string) error {
	return f.changeNode(name, func(n *node) error {
		if err := f.editNode(n, func(obj *corev1.Node) { obj.Spec.Unschedulable = true }); err != nil {
			return fmt.Errorf("cordoning node %s: %w", name, err)
		}
		f.event(name, "is drained")
		left := slices.DeleteFunc(slices.Clone(n.pods), func(p *pod) bool { return p.owner != nil && p.owner.kind == daemonSet })
		f.drains = append(f.drains, &drain{node: n, left: left})
		return nil
	})
}

func (f *Fleet) syncDrains() {
	f.drains = slices.DeleteFunc(f.drains, func(d *drain) bool {
		if !d.node.obj.Spec.Unschedulable {
			d.left = nil
		}
		waiting := ""
		d.left = slices.DeleteFunc(d.left, func(p *pod) bool {
			err := f.evict(p)
			if err != nil && waiting == "" {
				waiting = fmt.Sprintf("the drain of %s cannot evict pod %s: %v", d.node.name, p.name, err)
			}
			return err == nil
		})
		f.wait(&d.busy, waiting)
		return len(d.left) == 0
	})
}

type budget struct {
	obj      *policyv1.PodDisruptionBudget
	selector labels.Selector
}

func (f *Fleet) sawBudget(obj *policyv1.PodDisruptionBudget, gone bool) {
	delete(f.budgets, keyOf(obj))
	if selector, err := metav1.LabelSelectorAsSelector(obj.Spec.Selector); !gone && err == nil {
		f.budgets[keyOf(obj)] = &budget{obj, selector}
	}
}

func (b *budget) covers(p *pod) bool {
	return p.obj.Namespace == b.obj.Namespace && b.selector.Matches(labels.Set(p.obj.Labels))
}

// evict deletes a pod if the Eviction API would ("API-initiated Eviction").
func (f *Fleet) evict(p *pod) error {
	if p.gone || p.terminating() {
		return nil
	}
	var covering []*budget
	for _, k := range slices.SortedFunc(maps.Keys(f.budgets), compareKeys) {
		if b := f.budgets[k]; p.app != nil && b.covers(p) {
			covering = append(covering, b)
		}
	}
	if len(covering) > 1 {
		return fmt.Errorf("it has more than one PodDisruptionBudget (%s, %s), which eviction does not support",
			covering[0].obj.Name, covering[1].obj.Name)
	}
	for _, b := range covering {
		healthy, needed := f.tally(b)
		always := ptr.Deref(b.obj.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if p.ready() && healthy <= needed || !p.ready() && !always && healthy < needed {
			return fmt.Errorf("PodDisruptionBudget %s needs %s and has %d", b.obj.Name, count(needed, "ready pod"), healthy)
		}
	}
	f.event(p.name, "is evicted")
	return f.deletePod(p)
}

// tally counts a budget's healthy pods and those that it needs. Percentages
// are of the owners' replicas, rounded up.
func (f *Fleet) tally(b *budget) (healthy, needed int) {
	expected, owners := 0, map[*workload]bool{}
	for _, p := range f.pods {
		if !b.covers(p) {
			continue
		}
		if p.ready() && !p.terminating() {
			healthy++
		}
		if p.owner == nil {
			expected++
		} else if !owners[p.owner] {
			owners[p.owner] = true
			expected += p.owner.replicas
		}
	}
	switch spec := b.obj.Spec; {
	case spec.MaxUnavailable != nil:
		needed = max(expected-scaled(*spec.MaxUnavailable, expected, true), 0)
	case spec.MinAvailable != nil:
		needed = scaled(*spec.MinAvailable, expected, true)
	}
	return healthy, needed
}
