package cloud

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies/known"
)

// A Definition is all that lbsim needs to know to offer a cloud.
type Definition struct {
	// Name is for flags ("aws"), Title for steps and prose ("AWS").
	Name, Title string
	// MaxZones is how many zones its region has; 1 where the cloud has no zones.
	MaxZones int
	// Legacy describes "the legacy controller". Empty means that there is none.
	Legacy string
	// Controllers are those that a cluster of this cloud runs. The first is its cloud controller manager.
	Controllers []Controller
	// Kinds are the custom ones that those controllers bring.
	Kinds       []kinds.Custom
	Annotations []annotation.Row
	// Gateways are its own implementations of the Gateway API. Its Cloud must then be a [GatewayReader].
	Gateways []*gateway.Implementation
	// Prefixes are the beginnings of annotation keys that are meant for this cloud, known or not.
	Prefixes []string
	// Lacks gives, for each Need that the real cloud cannot meet, the reason.
	Lacks map[Need]string
	// Throttled and Broken are the error codes with which its API says "too many calls" and "our fault".
	Throttled, Broken string
	// Privacy reads only this cloud's annotations. Stated is false if they say neither public nor internal,
	// and private quotes the one that says internal.
	Privacy func(metav1.Object) (private string, stated bool)
	// Allowed, if not nil, returns the ranges that this cloud's own annotations admit, and the key that holds them.
	Allowed func(metav1.Object) (ranges []string, key string)
	// Environment holds its defaults and presets.
	Environment environment.Cloud
	// Variants, if not nil, returns the common clusters on which a front door would fare differently. The check runs at most one.
	Variants func(metav1.Object) []Variant
	// ImpliedZones, if not nil, returns how many zones some front doors imply, or 0.
	ImpliedZones func(doors []metav1.Object) (int, Assumption)
	// ImpliedNetwork, if not nil, lays out the network that they imply. The first zones have nodes.
	// The assumption is zero if they imply none.
	ImpliedNetwork func(doors []metav1.Object, stated environment.Spec, zones []string, nodeZones int) (environment.Network, Assumption)
	// FitProxy, if not nil, gives the Service of a proxy that lbsim installs what this cloud's guides add to the chart's.
	FitProxy func(svc *corev1.Service, healthPath string)
	// Steps are the steps that only this cloud has.
	Steps []Step
	New   func(Config) (Cloud, error)
}

// Open makes an account. It fills in the Config's region, Environment and zone names from what is stated.
func (d Definition) Open(config Config) (Cloud, error) {
	config.Environment = d.Environment.Filled(config.Stated)
	config.Region = config.Environment.Region
	config.ZoneNames = d.Environment.ZonesOf(config.Environment)
	return d.New(config)
}

// Manager returns the controller that runs Kubernetes' service controller over the cloud's provider.
func (d Definition) Manager() Controller { return d.Controllers[0] }

// HasPrefix reports whether a key is meant for this cloud, known or not.
func (d Definition) HasPrefix(key string) bool {
	return slices.ContainsFunc(d.Prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// CustomKinds returns the kinds of the proxies, the portable ones and those of the clouds. Of two declarations the first holds.
func CustomKinds(clouds []Definition) []kinds.Custom {
	all := append(known.Kinds(), kinds.Portable()...)
	for _, c := range clouds {
		all = append(all, c.Kinds...)
	}
	return all
}

// A Controller is one upstream program. lbsim runs its own model of it, unless a world has the real one in its place.
type Controller struct {
	// Name is the upstream project's.
	Name string
	// Title, if not empty, is what sentences call it.
	Title string
	// Program and Args start the real one, where lbsim conformance has a preset for it.
	// In Args, {kubeconfig}, {cloud-config} and {endpoint} are replaced.
	Program string
	Args    []string
	// Admits is true if the cloud's admission webhooks are this controller's, so that the real one brings its own.
	Admits bool
	// Partner, if not nil, names another program whose part in an object lbsim's model of this one also plays, or returns "".
	Partner func(metav1.Object) string
}

// ManagerArgs make a cloud controller manager run the service controller and nothing else.
func ManagerArgs() []string {
	return []string{
		"--kubeconfig={kubeconfig}", "--cloud-config={cloud-config}", "--controllers=service-lb-controller",
		"--leader-elect=false", "--configure-cloud-routes=false", "--secure-port=0", "--v=2",
	}
}

// A Loop is part of lbsim's model of a Controller. It runs until its context ends.
type Loop struct {
	Controller string
	Run        func(context.Context)
}

// Loops names a provider's own loops as one controller's.
func Loops(controller string, own []func(context.Context)) (loops []Loop) {
	for _, run := range own {
		loops = append(loops, Loop{controller, run})
	}
	return loops
}

// A Need is something that a portable scenario requires, by the tag "@needs-NEED".
type Need string

// The needs.
const (
	ClientAddress   Need = "client-address"   // under Local policy, pods see the client's address
	LocalProbe      Need = "local-probe"      // under Local policy, healthCheckNodePort is probed
	SessionAffinity Need = "session-affinity" // sessionAffinity: ClientIP holds a client to one pod
	SourceRanges    Need = "source-ranges"    // the balancer enforces loadBalancerSourceRanges
	LoadBalancerIP  Need = "load-balancer-ip" // spec.loadBalancerIP picks a reserved address
	NoNodePorts     Need = "no-node-ports"    // a balancer works without node ports
	ShortCircuit    Need = "short-circuit"    // status holds an IP, which kube-proxy serves inside the cluster
	Internal        Need = "internal"         // there are internal balancers
	NodeList        Need = "node-list"        // the targets are exactly the nodes that the service controller names
	UDP             Need = "udp"              // UDP works without further settings
	VirtualTime     Need = "virtual-time"     // times are exact
)

// Needs returns all that a tag may state.
func Needs() []Need {
	return []Need{ClientAddress, LocalProbe, SessionAffinity, SourceRanges, LoadBalancerIP,
		NoNodePorts, ShortCircuit, Internal, NodeList, UDP, VirtualTime}
}

// A Step changes the account in a way that only one cloud can. The world
// settles after it. On another cloud it skips the scenario.
type Step struct {
	// Pattern is a regular expression without anchors.
	Pattern string
	// Usage is the pattern as the manual writes it; Example is one matching line.
	Usage, Meaning, Example string
	// Run gets the cloud that this Definition made, and the pattern's groups. An
	// optional group that did not match is empty.
	Run func(c Cloud, groups []string) error
}
