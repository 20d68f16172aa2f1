package rules

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const keptRevisions = 10

func defaultDeployment(d *appsv1.Deployment) {
	defaultTo(&d.Spec.Replicas, 1)
	defaultTo(&d.Spec.RevisionHistoryLimit, keptRevisions)
	defaultTo(&d.Spec.ProgressDeadlineSeconds, 600)
	strategy := &d.Spec.Strategy
	defaultZero(&strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		defaultTo(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		defaultTo(&strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		defaultTo(&strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
	}
	defaultPodSpec(&d.Spec.Template.Spec)
}

func defaultDaemonSet(d *appsv1.DaemonSet) {
	defaultTo(&d.Spec.RevisionHistoryLimit, keptRevisions)
	strategy := &d.Spec.UpdateStrategy
	defaultZero(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		defaultTo(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		defaultTo(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		defaultTo(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
	defaultPodSpec(&d.Spec.Template.Spec)
}

func defaultStatefulSet(s *appsv1.StatefulSet) {
	defaultTo(&s.Spec.Replicas, 1)
	defaultTo(&s.Spec.RevisionHistoryLimit, keptRevisions)
	defaultZero(&s.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	strategy := &s.Spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		defaultTo(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil {
		defaultTo(&strategy.RollingUpdate.Partition, 0)
	}
	defaultPodSpec(&s.Spec.Template.Spec)
}

// workload checks what all the kinds in apps/v1 share.
func (r *report) workload(kind string, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	r.requiredIf(selector == nil, spec("selector"), "")
	r.selector(selector)
	r.invalidIf(selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0,
		spec("selector"), selector, "empty selector is invalid for "+kind)
	at := spec("template")
	if s, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		r.invalidIf(!s.Matches(labels.Set(template.Labels)), at.Child("metadata", "labels"), template.Labels,
			"`selector` does not match template `labels`")
	}
	r.add(metavalidation.ValidateLabels(template.Labels, at.Child("labels"))...)
	r.add(apivalidation.ValidateAnnotations(template.Annotations, at.Child("annotations"))...)
	r.podSpec(at.Child("spec"), &template.Spec)
	oneOf(r, at.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
}

func (r *report) selector(selector *metav1.LabelSelector) {
	r.labelSelector(spec("selector"), selector)
}

// amount checks a count or a percentage, and returns its number.
func (r *report) amount(at *field.Path, amount *intstr.IntOrString, mostPercent int) int {
	if amount.Type == intstr.Int {
		r.notNegative(at, amount.IntVal)
		return amount.IntValue()
	}
	r.invalid(at, amount, validation.IsValidPercent(amount.StrVal)...)
	percent, _ := intstr.GetScaledValueFromIntOrPercent(amount, 100, false)
	r.invalidIf(percent > mostPercent, at, amount, "must not be greater than 100%")
	return percent
}

func (r *report) deployment(d, old *appsv1.Deployment) {
	r.notNegative(spec("replicas"), *d.Spec.Replicas)
	r.workload("deployment", d.Spec.Selector, &d.Spec.Template)
	strategy, at := d.Spec.Strategy, spec("strategy", "rollingUpdate")
	oneOf(r, spec("strategy"), strategy.Type, appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)
	if rolling := strategy.RollingUpdate; strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		unavailable := r.amount(at.Child("maxUnavailable"), rolling.MaxUnavailable, 100)
		surge := r.amount(at.Child("maxSurge"), rolling.MaxSurge, math.MaxInt)
		r.invalidIf(unavailable == 0 && surge == 0, at.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
	} else {
		r.forbiddenIf(rolling != nil && strategy.Type == appsv1.RecreateDeploymentStrategyType, at,
			"may not be specified when strategy `type` is 'Recreate'")
	}
	r.notNegative(spec("minReadySeconds"), d.Spec.MinReadySeconds)
	r.notNegative(spec("revisionHistoryLimit"), *d.Spec.RevisionHistoryLimit)
	deadline := *d.Spec.ProgressDeadlineSeconds
	r.invalidIf(deadline <= d.Spec.MinReadySeconds, spec("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds")
	if old != nil {
		r.immutable(spec("selector"), d.Spec.Selector, old.Spec.Selector)
	}
}

func (r *report) daemonSet(d, old *appsv1.DaemonSet) {
	r.workload("daemonset", d.Spec.Selector, &d.Spec.Template)
	r.notNegative(spec("minReadySeconds"), d.Spec.MinReadySeconds)
	strategy, at := d.Spec.UpdateStrategy, spec("updateStrategy", "rollingUpdate")
	oneOf(r, spec("updateStrategy"), strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
	if rolling := strategy.RollingUpdate; strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		unavailable := r.amount(at.Child("maxUnavailable"), rolling.MaxUnavailable, 100)
		surge := r.amount(at.Child("maxSurge"), rolling.MaxSurge, 100)
		r.invalidIf(unavailable != 0 && surge != 0, at.Child("maxSurge"), rolling.MaxSurge, "may not be set when maxUnavailable is non-zero")
		r.requiredIf(unavailable == 0 && surge == 0, at.Child("maxUnavailable"), "cannot be 0 when maxSurge is 0")
	}
	if old != nil {
		r.immutable(spec("selector"), d.Spec.Selector, old.Spec.Selector)
	}
}

func (r *report) statefulSet(s, old *appsv1.StatefulSet) {
	r.notNegative(spec("replicas"), *s.Spec.Replicas)
	r.notNegative(spec("minReadySeconds"), s.Spec.MinReadySeconds)
	r.workload("statefulset", s.Spec.Selector, &s.Spec.Template)
	policy := s.Spec.PodManagementPolicy
	r.invalidIf(policy != appsv1.OrderedReadyPodManagement && policy != appsv1.ParallelPodManagement, spec("podManagementPolicy"), policy,
		"must be 'OrderedReady' or 'Parallel'")
	switch strategy, at := s.Spec.UpdateStrategy, spec("updateStrategy"); strategy.Type {
	case appsv1.RollingUpdateStatefulSetStrategyType:
		if strategy.RollingUpdate != nil {
			r.notNegative(at.Child("rollingUpdate", "partition"), *strategy.RollingUpdate.Partition)
		}
	case appsv1.OnDeleteStatefulSetStrategyType:
		r.invalidIf(strategy.RollingUpdate != nil, at.Child("rollingUpdate"), strategy.RollingUpdate,
			"only allowed for updateStrategy 'RollingUpdate'")
	default:
		r.invalid(at, strategy, "must be 'RollingUpdate' or 'OnDelete'")
	}
	if old != nil {
		fixed := func(s appsv1.StatefulSetSpec) appsv1.StatefulSetSpec {
			return appsv1.StatefulSetSpec{
				Selector:             s.Selector,
				ServiceName:          s.ServiceName,
				PodManagementPolicy:  s.PodManagementPolicy,
				VolumeClaimTemplates: s.VolumeClaimTemplates,
			}
		}
		r.forbiddenIf(!equality.Semantic.DeepEqual(fixed(s.Spec), fixed(old.Spec)), spec(),
			"updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
				"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")
	}
}

func (r *report) disruptionBudget(b *policyv1.PodDisruptionBudget) {
	s := b.Spec
	r.invalidIf(s.MinAvailable != nil && s.MaxUnavailable != nil, spec(), s, "minAvailable and maxUnavailable cannot be both set")
	if s.MinAvailable != nil {
		r.amount(spec("minAvailable"), s.MinAvailable, 100)
	}
	if s.MaxUnavailable != nil {
		r.amount(spec("maxUnavailable"), s.MaxUnavailable, 100)
	}
	r.selector(s.Selector)
	if policy := s.UnhealthyPodEvictionPolicy; policy != nil {
		oneOf(r, spec("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	}
}
