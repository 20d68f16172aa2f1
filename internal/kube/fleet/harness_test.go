package fleet_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/apiserver"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/world/settle"
	"github.com/lbsim/lbsim/sim"
)

// A cluster is a fleet on the embedded API, in virtual time.
type cluster struct {
	*fleet.Fleet
	t        testing.TB
	ctx      context.Context
	api      kubernetes.Interface
	network  *sim.Network
	client   *sim.Host
	activity settle.Activity

	mu     sync.Mutex
	events []event
}

type event struct {
	at   time.Time
	text string
}

func withCluster(t *testing.T, nodes int, test func(*cluster), options ...func(*fleet.Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(context.Background())
		c := &cluster{t: t, ctx: ctx, api: apiserver.New(apiserver.Config{Seed: 1}).Client()}
		began := time.Now()
		c.network = sim.NewNetwork(sim.Config{Seed: 1, Clock: func() time.Duration { return time.Since(began) }})
		factory := informers.NewSharedInformerFactory(c.api, 0)
		defer func() {
			cancel()
			factory.Shutdown()
			time.Sleep(time.Second)
			c.network.Close()
		}()
		go c.network.Run(ctx)
		config := fleet.Config{
			Client: c.api, Informers: factory, Network: c.network, Activity: &c.activity, Seed: 1,
			Pods: netip.MustParsePrefix("10.240.0.0/12"),
			OnEvent: func(name, what string) {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.events = append(c.events, event{time.Now(), name + " " + what})
			},
		}
		for _, option := range options {
			option(&config)
		}
		var err error
		c.network.Do(func() { c.client, err = c.network.AddHost("client", netip.MustParseAddr(client), sim.InRegion) })
		c.must(err)
		c.Fleet, err = fleet.Start(ctx, config)
		c.must(err)
		factory.Start(ctx.Done())
		for n := range nodes {
			c.addNode(n + 1)
		}
		c.settle()
		test(c)
	})
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// do checks that a change was accepted, and waits for its end.
func (c *cluster) do(err error) {
	c.t.Helper()
	c.must(err)
	c.settle()
}

func (c *cluster) addNode(n int) {
	pods, err := c.PodRange(n)
	c.must(err)
	name := fmt.Sprintf("node-%d", n)
	machine := cloud.Machine{
		Address: netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), Zone: fmt.Sprintf("zone-%d", n%2), ProviderID: "test://" + name,
	}
	c.must(c.AddNode(name, machine, pods, "region"))
}

// stuck returns what is still moving after half an hour.
func (c *cluster) stuck() string {
	for limit := time.Now().Add(30 * time.Minute); time.Now().Before(limit); time.Sleep(100 * time.Millisecond) {
		if synctest.Wait(); c.activity.Idle() {
			return ""
		}
	}
	return strings.Join(c.activity.Busy(), "; ")
}

func (c *cluster) settle() {
	c.t.Helper()
	if why := c.stuck(); why != "" {
		c.t.Fatalf("never settled: %s", why)
	}
	if failures := c.Failures(); len(failures) > 0 {
		c.t.Fatalf("writes fail: %v", failures)
	}
}

func (c *cluster) create(objects ...metav1.Object) {
	c.t.Helper()
	const ns = metav1.NamespaceDefault
	for _, object := range objects {
		var err error
		switch options := (metav1.CreateOptions{}); o := object.(type) {
		case *appsv1.Deployment:
			_, err = c.api.AppsV1().Deployments(ns).Create(c.ctx, o, options)
		case *appsv1.DaemonSet:
			_, err = c.api.AppsV1().DaemonSets(ns).Create(c.ctx, o, options)
		case *appsv1.StatefulSet:
			_, err = c.api.AppsV1().StatefulSets(ns).Create(c.ctx, o, options)
		case *corev1.Pod:
			_, err = c.api.CoreV1().Pods(ns).Create(c.ctx, o, options)
		case *corev1.Service:
			_, err = c.api.CoreV1().Services(ns).Create(c.ctx, o, options)
		case *policyv1.PodDisruptionBudget:
			_, err = c.api.PolicyV1().PodDisruptionBudgets(ns).Create(c.ctx, o, options)
		default:
			err = fmt.Errorf("cannot create a %T", o)
		}
		c.must(err)
	}
	c.settle()
}

func (c *cluster) deletePod(name string) error {
	return c.api.CoreV1().Pods(metav1.NamespaceDefault).Delete(c.ctx, name, metav1.DeleteOptions{})
}

func (c *cluster) pod(name string) fleet.PodInfo {
	c.t.Helper()
	p, err := c.Pod(name)
	c.must(err)
	return p
}

func (c *cluster) expect(what, got, want string) {
	c.t.Helper()
	if got != want {
		c.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (c *cluster) expectIn(got, want string) {
	c.t.Helper()
	if !strings.Contains(got, want) {
		c.t.Errorf("got %q, want it to contain %q", got, want)
	}
}

// expectPods takes "web-1@node-1 web-2@node-2"; a "?" marks a pod that is not ready.
func (c *cluster) expectPods(want string) {
	c.t.Helper()
	var got []string
	for _, p := range c.Pods() {
		got = append(got, p.Name+"@"+p.Node+map[bool]string{false: "?"}[p.Ready])
	}
	c.expect("pods", strings.Join(got, " "), want)
}

func (c *cluster) when(text string) time.Time {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.events, func(e event) bool { return strings.HasPrefix(e.text, text) })
	if i < 0 {
		c.t.Fatalf("no event %q in %v", text, c.events)
	}
	return c.events[i].at
}

// expectGap checks the time from one event to another, to the second.
func (c *cluster) expectGap(first, second string, want time.Duration) {
	c.t.Helper()
	if got := c.when(second).Sub(c.when(first)); got < want || got >= want+time.Second/2 {
		c.t.Errorf("from %q to %q: got %v, want %v", first, second, got, want)
	}
}

func (c *cluster) slices(service string) []discoveryv1.EndpointSlice {
	c.t.Helper()
	list, err := c.api.DiscoveryV1().EndpointSlices("").List(c.ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	c.must(err)
	return list.Items
}

func template(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: "example.com/app", Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
		}}},
	}
}

func selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// deployment also returns its pods' specification, for the test to change.
func deployment(name string, replicas int32) (*appsv1.Deployment, *corev1.PodSpec) {
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(name), Template: template(name)},
	}
	return d, &d.Spec.Template.Spec
}

func daemonSet(name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DaemonSetSpec{Selector: selector(name), Template: template(name)},
	}
}

func service(name string, target intstr.IntOrString) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Selector: map[string]string{"app": name},
			Ports: []corev1.ServicePort{{Port: 80, TargetPort: target, NodePort: 30080}},
		},
	}
}

func budget(app string, minAvailable int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector(app), MinAvailable: ptr.To(intstr.FromInt32(minAvailable))},
	}
}

func readinessProbe(delay, period int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(9090)}},
		InitialDelaySeconds: delay, PeriodSeconds: period,
	}
}

func preStop(command ...string) *corev1.Lifecycle {
	return &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}}
}
