//go:build e2e

package plans

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/conformance/lbc"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/internal/world"
)

const planAnnotation = alb.Prefix + "dry-run-plan"

// The fates of an object. Any other is the reason of a Warning event.
const (
	admitted = "admitted"
	denied   = "refused by the API server or a webhook"
	deployed = "deployed"
	// untold is that of an Ingress with no address and no event.
	untold = "left without an event"
)

// An outcome is what became of one object.
type outcome struct {
	fate, message string
	// group is the ID in the finalizer of an Ingress, if it has one.
	group string
}

// A trial is some samples in one world, after its controller has done all it can.
type trial struct {
	*world.World
	outcomes map[string]outcome
	stacks   map[string]facts
}

func keyOf(kind string, o metav1.Object) string {
	return kind + " " + o.GetNamespace() + "/" + o.GetName()
}

// try shows the Ingresses to the webhooks first, and stores them while the controller is stopped.
// It then sees each group whole, and what it makes does not depend on how far it had come when a member arrived.
func try(w *world.World, samples []sample) *trial {
	t := &trial{World: w, outcomes: map[string]outcome{}}
	t.furnish(samples)
	var accepted []*unstructured.Unstructured
	for _, s := range samples {
		for _, u := range s.others {
			_, err := w.Kubectl.Apply(w.Context(), u.DeepCopy())
			t.admit(u, err)
		}
	}
	check(w.Settle())
	for _, s := range samples {
		for _, u := range s.ingresses {
			if t.admit(u, t.review(u)) {
				accepted = append(accepted, u)
			}
		}
	}
	w.StopControllers()
	for _, u := range accepted {
		_, err := w.Kubectl.Apply(w.Context(), u.DeepCopy())
		t.admit(u, err)
	}
	check(w.StartControllers())
	check(w.Settle())
	t.readIngresses()
	t.stacks = newReader(w).stacks()
	return t
}

// furnish also takes the nodes out of load balancers, since probes would only cost time.
func (t *trial) furnish(samples []sample) {
	for _, node := range must(t.Nodes()) {
		check(t.LabelNode(node.Name, corev1.LabelNodeExcludeBalancers, "true"))
	}
	for arn, names := range certificates {
		check(t.Cloud.AddCertificate(arn, must(certs.New(names...))))
	}
	steps := slices.Clone(account)
	for _, s := range samples {
		steps = append(steps, fmt.Sprintf("a target group %q for ip targets over HTTP", s.name))
	}
	for _, text := range steps {
		err := fmt.Errorf("there is no step %s", text)
		for _, step := range t.Config.Cloud.Steps {
			if m := regexp.MustCompile("^" + step.Pattern + "$").FindStringSubmatch(text); m != nil {
				err = step.Run(t.Cloud, m[1:])
			}
		}
		check(err)
	}
}

func (t *trial) admit(u *unstructured.Unstructured, err error) bool {
	o := outcome{fate: admitted}
	if err != nil {
		o = outcome{fate: denied, message: err.Error()}
	}
	t.outcomes[keyOf(u.GetKind(), u)] = o
	return err == nil
}

func (t *trial) review(u *unstructured.Unstructured) error {
	ing := &networkingv1.Ingress{}
	check(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, ing))
	if t.Config.External[lbc.Name] == nil {
		return t.Kubectl.Review(t.Context(), ing, nil)
	}
	_, err := t.Client.NetworkingV1().Ingresses(ing.Namespace).Create(t.Context(), ing,
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func (t *trial) ingresses() []networkingv1.Ingress {
	return must(t.Client.NetworkingV1().Ingresses("").List(t.Context(), metav1.ListOptions{})).Items
}

func (t *trial) readIngresses() {
	events := must(t.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{})).Items
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	for _, ing := range t.ingresses() {
		o := outcome{fate: untold}
		for _, e := range events {
			if e.InvolvedObject.UID == ing.UID && e.Type == corev1.EventTypeWarning {
				o = outcome{fate: e.Reason, message: strings.TrimPrefix(e.Message, "(combined from similar events): ")}
			}
		}
		if len(ing.Status.LoadBalancer.Ingress) > 0 {
			o = outcome{fate: deployed}
		}
		for _, id := range alb.HeldBy(&ing) {
			o.group += id.String()
		}
		t.outcomes[keyOf("Ingress", &ing)] = o
	}
}

// built returns the IDs of the groups of which the controller made a model.
func (t *trial) built() map[string]bool {
	ids := map[string]bool{}
	for _, o := range t.outcomes {
		if o.fate == deployed || o.fate == "FailedDeployModel" {
			ids[o.group] = true
		}
	}
	return ids
}

// awaitPlans returns each group's annotation. The world would not settle: the controller
// writes some lists in a new order each time, and takes its own write for a change.
func (t *trial) awaitPlans() map[string]plan {
	const patience = 5 * time.Minute
	plans, built := map[string]plan{}, t.built()
	for began := time.Now(); len(plans) < len(built); time.Sleep(time.Second / 2) {
		if time.Since(began) > patience {
			panic(fmt.Errorf("after %v only %d of %d groups have a plan", patience, len(plans), len(built)))
		}
		for _, ing := range t.ingresses() {
			if text, has := ing.Annotations[planAnnotation]; has {
				p := must(readPlan(text))
				plans[p.ID] = p
			}
		}
	}
	return plans
}

// ownPlans has lbsim's model read the same stored objects, so that names which hash a UID can be compared too.
func (t *trial) ownPlans() map[string]plan {
	ctx, all := t.Context(), metav1.ListOptions{}
	var objects []runtime.Object
	for _, list := range []runtime.Object{
		must(t.Client.NetworkingV1().Ingresses("").List(ctx, all)), must(t.Client.NetworkingV1().IngressClasses().List(ctx, all)),
		must(t.Client.CoreV1().Services("").List(ctx, all)), must(t.Client.CoreV1().Namespaces().List(ctx, all)),
		must(t.Dynamic.Resource(settings.ClassParams(false)).List(ctx, all)),
	} {
		objects = append(objects, must(meta.ExtractList(list))...)
	}
	plans, cluster := map[string]plan{}, alb.NewCluster(settings.Cluster{}, t.Cloud.ClusterName(), objects)
	for id, g := range cluster.Groups() {
		if m, _ := cluster.Build(g, alb.Lookups{Certificates: discover, TargetGroup: newReader(t.World).targetGroup}); m != nil {
			plans[id.String()] = planOf(id, m)
		}
	}
	return plans
}
