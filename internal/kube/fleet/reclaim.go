package fleet

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reclaim gives a spot machine notice. Its node is drained at once, as a termination handler does. When the notice
// runs out the machine drops every packet, gone is called on the fleet's goroutine, and the Node is deleted.
func (f *Fleet) Reclaim(name string, notice time.Duration, gone func()) error {
	if err := f.modelOnly("reclaim the machine"); err != nil {
		return err
	}
	if err := f.Drain(name); err != nil {
		return err
	}
	return f.changeNode(name, func(n *node) error {
		f.wait(&n.notice, fmt.Sprintf("node %s is to be reclaimed after %v", name, notice))
		f.alarms.set("notice/"+name, f.now.Add(notice), func() {
			if n.deleted {
				return
			}
			if !n.failed {
				n.failed, n.failedAt = true, f.now
			}
			f.config.Network.Do(func() { n.machine.SetDown(true) })
			f.event(name, "is reclaimed")
			gone()
			f.deleteNode(n)
		})
		return nil
	})
}

func (f *Fleet) deleteNode(n *node) {
	err := f.config.Client.CoreV1().Nodes().Delete(f.ctx, n.name, metav1.DeleteOptions{})
	f.wrote = true
	f.attempt("node/"+n.name, unlessGone(err), func() { f.deleteNode(n) })
	f.nodeChanged(n)
}
