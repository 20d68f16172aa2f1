package control

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/kubectl"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
)

func (c *Controller) pass() error {
	cluster, err := c.Cluster()
	if err != nil {
		return err
	}
	err = c.operate(cluster)
	running := c.load(cluster)
	for _, r := range cluster.Resolutions(c.config.Proxies) {
		err = errors.Join(err, r.WriteStatus(c.ctx, c.config.Kubectl.Dynamic, func(g *gateway.Gateway) gateway.Programming {
			return gateway.Programming{Addresses: addressesOf(g, cluster, running)}
		}))
	}
	return errors.Join(err, c.writeStatus(cluster, running))
}

// addressesOf returns those of the Service in front of the pods that serve a Gateway.
func addressesOf(g *gateway.Gateway, cluster *proxies.Cluster, running []*proxies.Running) (addresses []string) {
	for _, r := range running {
		svc := cluster.Service(r.Published.Namespace, r.Published.Name)
		if svc == nil || !slices.Contains(r.Gateways, g.ID) {
			continue
		} else if svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
			return slices.DeleteFunc(slices.Clone(svc.Spec.ClusterIPs), func(ip string) bool { return ip == corev1.ClusterIPNone })
		}
		for _, at := range svc.Status.LoadBalancer.Ingress {
			addresses = append(addresses, cmp.Or(at.IP, at.Hostname))
		}
		break
	}
	return addresses
}

// load gives each proxy's pod its program, and returns what the pods run. An old pod keeps its own flags during a rollout.
func (c *Controller) load(cluster *proxies.Cluster) (running []*proxies.Running) {
	loaded := map[types.UID]*fleet.Program{}
	var programs []*fleet.Program
	for _, pod := range c.fleet.Pods() {
		if pod.Program == "" || pod.Host == nil {
			continue
		}
		w, _ := proxies.WorkloadOf(pod.Object)
		in, _ := proxies.Recognise(c.config.Proxies, w)
		i := slices.IndexFunc(running, func(r *proxies.Running) bool { return alike(r.Instance, in) })
		if i < 0 {
			r := proxies.Run(in, cluster)
			i, running = len(running), append(running, r)
			programs = append(programs, &fleet.Program{
				Title: in.Proxy.Name, Listeners: r.Listeners, Pools: r.Pools, Echo: r.Echo, Failure: r.Failure, Linger: r.Linger, Drain: r.Drain,
			})
		}
		program, before := programs[i], c.loaded[pod.Object.UID]
		if before != nil && (program.Failure != "" && before.Failure == "" || reflect.DeepEqual(program, before)) {
			program = before
		} else {
			c.fleet.Load(pod, program)
		}
		loaded[pod.Object.UID] = program
	}
	c.loaded = loaded
	return running
}

func alike(a, b proxies.Instance) bool {
	return a.ID.Namespace == b.ID.Namespace && reflect.DeepEqual(a.Container, b.Container) &&
		maps.Equal(a.Template.Labels, b.Template.Labels) && maps.Equal(a.Template.Annotations, b.Template.Annotations)
}

// writeStatus gives each Ingress that a running proxy takes that proxy's addresses, and takes them from one that it has let go.
func (c *Controller) writeStatus(cluster *proxies.Cluster, running []*proxies.Running) (err error) {
	wanted := map[provider.Object][]networkingv1.IngressLoadBalancerIngress{}
	for _, r := range running {
		for _, door := range r.Doors {
			if len(wanted[door.ID]) == 0 && r.Status != nil {
				wanted[door.ID] = r.Status
			}
		}
	}
	for _, ing := range cluster.Ingresses {
		id, has := provider.ObjectOf("ingress", ing), ing.Status.LoadBalancer.Ingress
		status, taken := wanted[id]
		class, _ := frontdoor.IngressClass(ing)
		switch {
		case len(status)+len(has) == 0, reflect.DeepEqual(status, has), !taken && (!c.addressed[id] || len(running) == 0):
			continue
		case class == "" && len(has) > 0 && (!c.addressed[id] || taken && len(status) > 0):
			// The cloud's controller may take it too, and the two would never stop.
			continue
		}
		ing = ing.DeepCopy()
		ing.Status.LoadBalancer.Ingress = status
		_, failed := c.config.Client.NetworkingV1().Ingresses(ing.Namespace).UpdateStatus(c.ctx, ing, metav1.UpdateOptions{})
		c.addressed[id], err = taken || failed != nil, errors.Join(err, failed)
	}
	return err
}

// operate applies what the operators now want, and deletes what they wanted before. A Namespace stays.
func (c *Controller) operate(cluster *proxies.Cluster) (err error) {
	wanted := map[provider.Object]runtime.Object{}
	for _, o := range proxies.Operate(c.config.Proxies, cluster) {
		u, failed := kubectl.Unstructured(o)
		if failed != nil {
			return failed
		}
		id := provider.ObjectOf(strings.ToLower(u.GetKind()), u)
		if wanted[id] = o; reflect.DeepEqual(o, c.operated[id]) {
			continue
		}
		if _, failed = c.config.Kubectl.Apply(c.ctx, u); failed != nil {
			wanted[id], err = nil, errors.Join(err, failed)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.operated),
		func(a, b provider.Object) int { return strings.Compare(a.String(), b.String()) }) {
		if _, kept := wanted[id]; !kept && id.Kind != "namespace" {
			_, _ = c.config.Kubectl.Delete(c.ctx, id.Kind, strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")) // it may have gone already
		}
	}
	c.operated = wanted
	return err
}
