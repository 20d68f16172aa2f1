package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A seat is a group's place for one pod, on one node.
type seat struct {
	// name is a number, "@" and the node.
	name string
	// taken is set once it has had a pod.
	taken bool
}

// AddPods puts one pod on each of the nodes, which may repeat. They are called
// name-1, name-2 and so on, are labelled app: name, and listen on the port for
// TCP and UDP. Like bare Pods, they are not replaced when they are deleted or
// evicted. A later call for the same name takes the place of this one.
func (f *Fleet) AddPods(name string, nodes []string, port uint16) error {
	namespace, bare := splitName(name)
	id := workloadID{group, key{Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: bare}}
	if problems := validation.IsDNS1123Label(bare); len(problems) > 0 {
		return fmt.Errorf("%q cannot name pods: %s", bare, strings.Join(problems, "; "))
	}
	if len(nodes) == 0 || port == 0 {
		return errors.New("pods need at least one node, and a port from 1 to 65535")
	}
	return f.change(func() error {
		for _, node := range nodes {
			if n, err := f.member(node); err != nil {
				return err
			} else if n.failed {
				return fmt.Errorf("node %q has failed, and can start no pod", node)
			}
		}
		if err := f.disband(id); err != nil {
			return err
		}
		w := &workload{workloadID: id, homes: slices.Clone(nodes)}
		f.workloads[id] = w
		f.setDesired(w, desired{template: groupTemplate(bare, port), strategy: strategy{surge: quarter()}})
		for _, node := range nodes {
			w.addSeat(node)
		}
		return f.syncSlots(w)
	})
}

func groupTemplate(name string, port uint16) *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "echo", Image: "example.com/echo",
			Ports: []corev1.ContainerPort{
				{ContainerPort: int32(port), Protocol: corev1.ProtocolTCP},
				{ContainerPort: int32(port), Protocol: corev1.ProtocolUDP},
			},
		}}},
	}
}

// disband removes a group's pods at once, and frees their names.
func (f *Fleet) disband(id workloadID) error {
	w := f.workloads[id]
	if w == nil {
		return nil
	}
	w.deleted = true
	f.staleWorkloads.add(w)
	delete(f.workloads, id)
	delete(f.numbered, id.key)
	for _, p := range slices.Clone(w.pods) {
		if err := f.removePod(p); err != nil {
			return err
		}
	}
	return nil
}

// addSeat numbers seats with the cursor, which a group has no other use for.
func (w *workload) addSeat(node string) {
	w.cursor++
	w.seats = append(w.seats, seat{name: strconv.Itoa(w.cursor) + "@" + node})
}

// scaleGroup drops the last seats, or adds some where the group's step would have the most pods missing.
func (f *Fleet) scaleGroup(w *workload, replicas int) error {
	w.dropEmptiedSeats()
	w.seats = w.seats[:min(replicas, len(w.seats))]
	homes := slices.DeleteFunc(slices.Clone(w.homes), func(name string) bool {
		n := f.nodeByName[name]
		return n.deleted || n.failed || n.obj.Spec.Unschedulable
	})
	if len(homes) == 0 && replicas > len(w.seats) {
		return fmt.Errorf("pods %q belong on %s, and none of those can take a pod", w.Name, strings.Join(w.homes, ", "))
	}
	seated := map[string]int{}
	for _, s := range w.seats {
		seated[seatNode(s.name)]++
	}
	for i := 0; len(w.seats) < replicas; i++ {
		if home := homes[i%len(homes)]; seated[home] > 0 {
			seated[home]--
		} else {
			w.addSeat(home)
		}
	}
	f.staleWorkloads.add(w)
	return f.syncSlots(w)
}

func seatNode(name string) string {
	_, node, _ := strings.Cut(name, "@")
	return node
}

// dropEmptiedSeats gives up the seats whose pods something else has deleted.
func (w *workload) dropEmptiedSeats() {
	occupied := map[string]bool{}
	for _, p := range w.pods {
		occupied[p.slot] = occupied[p.slot] || !p.terminating()
	}
	w.seats = slices.DeleteFunc(w.seats, func(s seat) bool { return s.taken && !occupied[s.name] })
}

// markSeatsTaken is called after pods have been created.
func (w *workload) markSeatsTaken() {
	filled := map[string]bool{}
	for _, p := range w.pods {
		filled[p.slot] = true
	}
	for i, s := range w.seats {
		w.seats[i].taken = s.taken || filled[s.name]
	}
}
