package lbc

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

// Upstream's docs/deploy/pod_readiness_gate.md.
const (
	gatePrefix = "target-health.elbv2.k8s.aws/"
	gatePoll   = 15 * time.Second
)

// A gateState is the least settled of a binding's readiness gates.
type gateState uint8

const (
	gatesOpen      gateState = iota
	gatesFailing             // a target is unhealthy or unused, perhaps for good
	gatesUndecided           // a target's first checks are under way
)

func gateOf(binding string) corev1.PodReadinessGate {
	return corev1.PodReadinessGate{ConditionType: corev1.PodConditionType(gatePrefix + binding)}
}

func selects(svc *corev1.Service, pod *corev1.Pod) bool {
	selector := svc.Spec.Selector
	return svc.Namespace == pod.Namespace && len(selector) > 0 && labels.SelectorFromValidatedSet(selector).Matches(labels.Set(pod.Labels))
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (b *binding) gated(pod *corev1.Pod) bool {
	return pod != nil && slices.Contains(pod.Spec.ReadinessGates, gateOf(b.Name))
}

func (b *binding) gateShut(e endpoint) bool {
	return b.gated(e.pod) && conditionOf(e.pod, gateOf(b.Name).ConditionType).Status != corev1.ConditionTrue
}

// setGates copies each target's health to its pod's gate.
func (c *Controller) setGates(ctx context.Context, b *binding, endpoints []endpoint, known map[api.Target]types.TargetHealth) error {
	for _, e := range endpoints {
		if !b.gated(e.pod) {
			continue
		}
		health, registered := known[e.Target]
		if !registered {
			health = types.TargetHealth{
				State: types.TargetHealthStateEnumInitial, Reason: types.TargetHealthReasonEnumRegistrationInProgress,
				Description: new("Target registration is in progress"),
			}
		}
		switch health.State {
		case types.TargetHealthStateEnumHealthy:
		case types.TargetHealthStateEnumInitial:
			b.gates = gatesUndecided
		default:
			b.gates = max(b.gates, gatesFailing)
		}
		if err := c.setGate(ctx, b, e.pod, health); err != nil {
			return err
		}
	}
	return nil
}

// releaseGates opens the gates of a binding that is going, which nothing would open later.
func (c *Controller) releaseGates(ctx context.Context, b *binding) error {
	pods, _ := c.pods.Pods(b.Namespace).List(labels.Everything()) // a lister cannot fail
	for _, pod := range pods {
		if !b.gated(pod) {
			continue
		}
		if err := c.setGate(ctx, b, pod, types.TargetHealth{State: types.TargetHealthStateEnumHealthy,
			Description: new("Target Group Binding is deleted")}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) setGate(ctx context.Context, b *binding, pod *corev1.Pod, health types.TargetHealth) error {
	have := conditionOf(pod, gateOf(b.Name).ConditionType)
	want := have
	want.Type, want.Status = gateOf(b.Name).ConditionType, corev1.ConditionFalse
	want.Reason, want.Message = string(health.Reason), aws.ToString(health.Description)
	if health.State == types.TargetHealthStateEnumHealthy {
		want.Status = corev1.ConditionTrue
	}
	if want == have {
		return nil
	}
	if want.Status != have.Status {
		want.LastTransitionTime = metav1.Now()
	}
	// Every field is written out: an omitted reason would keep the old one.
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []map[string]any{{
		"type": want.Type, "status": want.Status, "reason": want.Reason, "message": want.Message, "lastTransitionTime": want.LastTransitionTime,
	}}}})
	if err != nil {
		return err
	}
	_, err = c.env.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, k8stypes.StrategicMergePatchType,
		patch, metav1.PatchOptions{}, "status")
	return ignoreNotFound(err)
}

// pollGates asks for another look while any gate is shut. While one is
// undecided, the wait itself is reported as work in progress.
func (c *Controller) pollGates(b *binding) {
	if b.gates != gatesOpen {
		c.queue.AddAfter(b.id(), gatePoll)
	}
	if b.gates != gatesUndecided {
		b.stopWaiting()
	} else if b.waiting == nil {
		b.waiting = c.env.Working(b.work(b.id(), " readiness gates"))
	}
}

func (b *binding) stopWaiting() {
	if b.waiting != nil {
		b.waiting(nil)
		b.waiting = nil
	}
}
