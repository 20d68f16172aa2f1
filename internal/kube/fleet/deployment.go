package fleet

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// syncDeployment does the work of Kubernetes' Deployment and ReplicaSet
// controllers (pkg/controller/deployment/rolling.go), without ReplicaSet objects.
func (f *Fleet) syncDeployment(w *workload) error {
	if err := w.checkSize(); err != nil {
		return err
	}
	current, old := w.live()
	if w.strategy.manual {
		w.rolling = false
		return f.resize(w, append(old, current...), w.replicas)
	}
	w.rolling = w.rolling || len(old) > 0
	if w.strategy.recreate {
		if slices.ContainsFunc(w.pods, w.outdated) {
			return f.deletePods(old)
		}
		return f.resize(w, current, w.replicas)
	}

	surge, unavailable := w.strategy.limits(w.replicas, false)
	if err := f.retire(current, old, w.replicas-unavailable); err != nil {
		return err
	}
	// Terminating pods do not count against maxSurge.
	current, old = w.live()
	return f.resize(w, current, min(w.replicas, max(len(current), w.replicas+surge-len(old))))
}

// retire deletes as many old pods as the floor of available ones allows.
func (f *Fleet) retire(current, old []*pod, floor int) error {
	if len(old) == 0 {
		return nil
	}
	available, crowd := 0, map[*node]int{}
	for _, p := range slices.Concat(current, old) {
		crowd[p.node]++
		if p.available {
			available++
		}
	}
	// The ReplicaSet controller first picks pods that share a node with others of the Deployment.
	slices.SortStableFunc(old, func(a, b *pod) int { return cmp.Or(compareWorth(a, b), cmp.Compare(crowd[b.node], crowd[a.node])) })

	// An old pod that is not available may yet become so, and counts towards the floor until a new one is.
	spare := len(old) - floor
	for _, p := range current {
		if p.available {
			spare++
		}
	}
	for _, p := range old[:min(max(spare, 0), len(old))] {
		if p.available {
			if available <= floor {
				break
			}
			available--
		}
		if err := f.deletePod(p); err != nil {
			return err
		}
	}
	return nil
}

// resize creates or deletes pods until the given ones number n.
func (f *Fleet) resize(w *workload, pods []*pod, n int) error {
	if len(pods) > n {
		slices.SortFunc(pods, func(a, b *pod) int { return cmp.Or(compareWorth(a, b), comparePods(b, a)) })
		return f.deletePods(pods[:len(pods)-n])
	}
	for range n - len(pods) {
		if err := f.createPod(w, ""); err != nil {
			return err
		}
	}
	return nil
}

// compareWorth puts first the pod that costs least to lose.
func compareWorth(a, b *pod) int {
	cost := func(p *pod) int {
		text, ok := p.obj.Annotations[corev1.PodDeletionCost]
		if !ok {
			return 0
		}
		n, _ := strconv.Atoi(text)
		return n
	}
	return cmp.Or(
		compareBools(a.node != nil, b.node != nil),
		compareBools(a.app != nil, b.app != nil),
		compareBools(a.ready(), b.ready()),
		compareBools(a.available, b.available),
		cmp.Compare(cost(a), cost(b)))
}
