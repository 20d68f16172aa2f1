package fleet

import (
	"slices"
	"strconv"

	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
)

// A slot is a place for one pod: a DaemonSet's node, a StatefulSet's ordinal or a group's seat.
type slot struct {
	name string
	// old is a pod that a rollout is to replace; pod is any other that is not terminating.
	pod, old *pod
	// vacating is set while a terminating pod is still in it.
	vacating bool
}

func (s *slot) available() bool {
	return s.pod != nil && s.pod.available || s.old != nil && s.old.available
}

// slotNames lists the places that should have a pod, in the order of filling.
func (f *Fleet) slotNames(w *workload) (names []string) {
	switch w.kind {
	case statefulSet:
		for i := range w.replicas {
			names = append(names, strconv.Itoa(w.firstOrdinal+i))
		}
	case group:
		w.dropEmptiedSeats()
		for _, s := range w.seats {
			names = append(names, s.name)
		}
	case daemonSet:
		spec := &w.template.Spec
		for _, n := range f.nodes {
			// A NoSchedule taint keeps a new pod away, and lets one that is there stay.
			if !n.deleted && podspec.Mismatch(spec, n.obj) == "" && (podspec.Repelled(spec, n.obj) == "" ||
				slices.ContainsFunc(n.pods, func(p *pod) bool { return p.owner == w && !p.terminating() })) {
				names = append(names, n.name)
			}
		}
	}
	return names
}

// syncSlots does the work of the DaemonSet and StatefulSet controllers, and serves groups.
func (f *Fleet) syncSlots(w *workload) error {
	if err := w.checkSize(); err != nil {
		return err
	}
	if w.kind == group {
		defer w.markSeatsTaken()
	}
	names := f.slotNames(w)
	w.replicas = len(names)
	slots, byName := make([]*slot, len(names)), make(map[string]*slot, len(names))
	for i, name := range names {
		slots[i] = &slot{name: name}
		byName[name] = slots[i]
	}
	var surplus []*pod
	for _, p := range w.pods {
		switch s := byName[p.slot]; {
		case s == nil:
			surplus = append(surplus, p)
		case p.terminating():
			s.vacating = true
		case w.outdated(p) && s.old == nil:
			s.old, w.rolling = p, true
		case !w.outdated(p) && s.pod == nil:
			s.pod = p
		default:
			surplus = append(surplus, p)
		}
	}
	w.rolling = w.rolling && !w.strategy.manual

	if w.ordered && len(surplus) > 0 {
		ordinal := func(p *pod) int { n, _ := strconv.Atoi(p.slot); return n }
		surplus = []*pod{slices.MaxFunc(surplus, func(a, b *pod) int { return ordinal(a) - ordinal(b) })}
	}
	if err := f.deletePods(surplus); err != nil {
		return err
	}
	if err := f.fill(w, slots); err != nil {
		return err
	}
	if w.kind == statefulSet {
		slices.Reverse(slots)
	}
	surge, unavailable := w.strategy.limits(len(slots), w.kind == daemonSet)
	if surge > 0 {
		return f.replaceBeside(w, slots, surge)
	}
	return f.replaceInPlace(slots, unavailable)
}

// fill creates a pod in each empty slot: if ordered, only once all before it are available.
func (f *Fleet) fill(w *workload, slots []*slot) error {
	for _, s := range slots {
		if s.pod == nil && s.old == nil && !s.vacating {
			if err := f.createPod(w, s.name); err != nil {
				return err
			}
		}
		if w.ordered && !s.available() {
			break
		}
	}
	return nil
}

// replaceBeside starts each new pod beside the old, which goes when the new is available.
func (f *Fleet) replaceBeside(w *workload, slots []*slot, surge int) error {
	for _, s := range slots {
		switch {
		case s.old == nil || s.pod == nil:
		case s.pod.available || !s.old.ready():
			if err := f.deletePod(s.old); err != nil {
				return err
			}
		default:
			surge--
		}
	}
	for _, s := range slots {
		if s.old == nil || s.pod != nil || s.old.available && surge <= 0 {
			continue
		}
		if s.old.available {
			surge--
		}
		if err := f.createPod(w, s.name); err != nil {
			return err
		}
	}
	return nil
}

// replaceInPlace deletes old pods, whose slots are filled once they have gone.
func (f *Fleet) replaceInPlace(slots []*slot, unavailable int) error {
	for _, s := range slots {
		if !s.available() {
			unavailable--
		}
	}
	for _, s := range slots {
		if s.old == nil || s.old.available && unavailable <= 0 {
			continue
		}
		if s.old.available {
			unavailable--
		}
		if err := f.deletePod(s.old); err != nil {
			return err
		}
	}
	return nil
}
