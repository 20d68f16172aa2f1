package control

import (
	"context"
	"fmt"
	"hash/fnv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Events writes events about objects of one kind. Unlike client-go's recorder
// it writes at once and drops none, so an event is there when its reconcile ends.
type Events struct {
	Client                      kubernetes.Interface
	Component, APIVersion, Kind string
}

// Normal records that something happened to o.
func (e Events) Normal(ctx context.Context, o metav1.Object, reason, format string, args ...any) {
	e.write(ctx, o, corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

// Warning records that something is wrong with o.
func (e Events) Warning(ctx context.Context, o metav1.Object, reason, format string, args ...any) {
	e.write(ctx, o, corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...))
}

// write is best effort, as events are. A repeat raises the first one's count.
func (e Events) write(ctx context.Context, o metav1.Object, severity, reason, message string) {
	if ctx.Err() != nil {
		return
	}
	h := fnv.New64a()
	_, _ = fmt.Fprintln(h, o.GetUID(), severity, reason, message)
	name := fmt.Sprintf("%.200s.%016x", o.GetName(), h.Sum64())
	events, now := e.Client.CoreV1().Events(o.GetNamespace()), metav1.Now()
	if earlier, err := events.Get(ctx, name, metav1.GetOptions{}); err == nil {
		earlier.Count++
		earlier.LastTimestamp = now
		_, _ = events.Update(ctx, earlier, metav1.UpdateOptions{})
		return
	}
	_, _ = events.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: o.GetNamespace()},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: e.APIVersion, Kind: e.Kind, Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(),
		},
		Type: severity, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: e.Component}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
}

// ServiceEvents writes a component's events about Services.
func ServiceEvents(client kubernetes.Interface, component string) Events {
	return Events{Client: client, Component: component, APIVersion: "v1", Kind: "Service"}
}
