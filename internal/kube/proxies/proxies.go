// Package proxies is what the proxies that run in a cluster have in common. Each has a package below this
// one, which translates objects into listeners, routes and pools and holds no packet logic. Package known
// lists them, and package control runs them in their pods.
package proxies

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/fleet/podspec"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A Proxy is all that lbsim needs to know to offer one. Any of its functions may be nil. They must not change what they are given.
type Proxy struct {
	// Name is as steps, findings and traces write it, and Page is that of its manual under docs/proxies.
	Name, Page string
	// Cloud, if not empty, is the title of the only one that offers it.
	Cloud string
	// Settings is its table. Prefixes are the beginnings of the annotations that are meant for it, known or not.
	Settings []Setting
	Prefixes []string
	// Kinds are the custom ones that it reads. They take the place of those in kinds.Portable.
	Kinds []kinds.Custom
	// ConfigMaps names those that it reads although none of its flags does.
	ConfigMaps []string

	// Recognise returns the name of the container that runs it, or "". It never guesses.
	Recognise func(*corev1.PodTemplateSpec) string
	// Translate is its controller: it says what an instance does in a cluster.
	Translate func(Instance, *Cluster) Config
	// Admit is its webhook. It is given each Ingress and custom object that is about to be written,
	// and a cluster with only its proxies, Ingresses, IngressClasses, Namespaces and ConfigMaps.
	Admit func(Instance, *Cluster, metav1.Object) error
	// Validate is the schema of its Kinds, which holds whether or not it runs.
	Validate func(*unstructured.Unstructured) error
	// Operate returns the objects that its operator keeps for those of its Kinds, such as a Deployment and a Service.
	Operate func(*Cluster) []runtime.Object
	// Install returns its objects as its chart makes them.
	Install func(Installation) ([]runtime.Object, error)
	// Assume says how lbsim check installs it for manifests that name it and lack it, and reports false for others.
	// It is asked again with what has been installed, until it does.
	Assume func(*Cluster) (Assumption, bool)
	// Gateway returns it as an implementation of the Gateway API. It must also take an empty Cluster.
	Gateway func(*Cluster) *gateway.Implementation
	// Supply returns the objects of its Kinds that routes name and the files lack. Unless those are everything, lbsim check makes them first.
	Supply func(*Cluster) []Supplied
}

// An Installation is how a proxy is to be installed.
type Installation struct {
	// Local gives its Service externalTrafficPolicy: Local.
	Local bool
	// Settings differ from its defaults. The keys are those in its table.
	Settings map[string]string
	// Fit, if not nil, gives its Service what the cloud needs to face the internet and to probe the path, which may be empty.
	Fit func(svc *corev1.Service, healthPath string)
}

// An Assumption is an installation that some manifests imply.
type Assumption struct {
	Installation
	// For is the first object that names the proxy, and What says in sentences what is assumed.
	For  metav1.Object
	What string
}

// Supplied is an object that stands in for one that is probably in other files.
type Supplied struct {
	*unstructured.Unstructured
	// For names it. What, if not empty, is the note that says so.
	For  metav1.Object
	What string
}

// StandIn returns a custom object with the [MadeAnnotation], and a spec that is plain data.
func StandIn[T any](kind schema.GroupVersionKind, namespace, name string, spec T) *unstructured.Unstructured {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	u := &unstructured.Unstructured{Object: map[string]any{"spec": content}}
	u.SetGroupVersionKind(kind)
	u.SetNamespace(namespace)
	u.SetName(name)
	u.SetAnnotations(map[string]string{MadeAnnotation: Installed})
	return u
}

// IsMade reports whether lbsim made an object.
func IsMade(o metav1.Object) bool { return gateway.IsMade(o) }

// MadeAnnotation is on each object that lbsim makes for a proxy, and on its pods.
const MadeAnnotation = gateway.MadeAnnotation

// The values of [MadeAnnotation].
const (
	// Installed objects are a chart's defaults, which a real cluster need not have.
	Installed = "installed"
	// Operated objects are what an operator makes of the manifests.
	Operated = "operated"
)

// StandInImage marks the pods that lbsim check makes up for a Service.
const StandInImage = "stand-in"

// Never is the timeout of a proxy that has none.
const Never = 24 * time.Hour

// A Config is what an instance makes of a cluster.
type Config struct {
	// Listeners are by the pod's ports, its health ports included.
	Listeners []sim.Listener
	Pools     []sim.Pool
	// Echo holds the other ports that it has open. They answer as an application's do.
	Echo []podspec.Port
	// Unopened holds the ports that its Service lists and that stay shut until a route needs them, which is no fault.
	Unopened []uint16
	// Failure, if not empty, says why it cannot load this configuration. Running pods keep their last, and new ones never become ready.
	Failure string
	// Linger is how long it goes on accepting connections after SIGTERM, and Drain how long the open ones then have.
	Linger, Drain time.Duration

	// Doors are the front doors that it takes.
	Doors []Door
	// Declined says why it does not take some that look meant for it.
	Declined map[provider.Object]finding.Finding
	// Published is the Service that it is meant to be called through, if it names one.
	Published provider.Object
	// Gateways are those of the Gateway API that it serves. They get the addresses of that Service.
	Gateways []provider.Object
	// Status is what it writes in the status of its Ingresses. Nil writes nothing.
	Status []networkingv1.IngressLoadBalancerIngress

	// ConfigMap, if not nil, holds the settings that its table has under that place.
	ConfigMap *corev1.ConfigMap
	// Secrets are the certificates that it names for itself.
	Secrets []Secret
	// Findings are about its own objects, beyond those that follow from its table.
	Findings []Finding
	Fixes    Fixes
	// HealthPath answers 200 on its traffic ports, if it is not empty.
	HealthPath string
}

// A Finding is about one of a proxy's own objects.
type Finding struct {
	About provider.Object
	finding.Finding
}

// A Door is a front door as its proxy reads it.
type Door struct {
	// ID names an Ingress, or an object of one of the proxy's Kinds whose role is FrontDoor.
	ID     provider.Object
	Routes []Route
	// Secrets are the certificates that it names.
	Secrets []Secret
	// Findings are those beyond what follows from the table. One that is not-modelled may name the only Rules that it touches.
	Findings []finding.Finding
	// Fixes come ahead of the Config's.
	Fixes Fixes
}

// A Route is what a door's author means one rule to do on one listener.
type Route struct {
	// Route has the listener's Port. Its Sample's path, and its host if that is empty, are filled in from Path and Rule.
	frontdoor.Route
	// Path is the pattern that the author means, which need not be the one that the proxy makes of it.
	Path sim.Pattern
	// Query is what else its sample's URL needs, without the question mark.
	Query string
	// Untried is true if no sample request would show whether it works. It is reported as not modelled.
	Untried bool
	// Spare is true of one that is tried only if no load balancer leads to any of the door's others.
	Spare bool
	// Name is that of the sim.Routes that serve it. A sample is chosen that reaches one, if there is any.
	Name string
}

// A Secret is a certificate that lbsim check makes up if the files lack it.
type Secret struct {
	Namespace, Name string
	Hosts           []string
}

// Fixes holds a proxy's own way to do each thing. An edit with no Object is for the front door.
type Fixes map[Topic]finding.Fix

// A Topic is something that each proxy has its own way to do.
type Topic uint8

// The topics.
const (
	ExpectProxyHeader   Topic = iota
	ExpectNoProxyHeader       // stop requiring one
	TrustScheme               // believe X-Forwarded-Proto
	TrustClient               // take the client from X-Forwarded-For
	TrustProxyHeader          // believe the load balancer's PROXY header
	StopRedirecting           // serve plain HTTP without a redirect to HTTPS
	ServeTLS                  // take TLS on a listener that now routes only plain text
	ServePlain
	AdmitClient
	TakeLargerBodies
	WaitLonger
	SendTLS // to the application
	SendPlain
	SendGRPC
	SendHTTP1
	MatchPath   // have a rule take the requests that its path seems to mean
	ServeLonger // after SIGTERM
	Reorder     // have a rule tried before another
)

// Listener returns nil for a TCP port that has none.
func (c *Config) Listener(port uint16) *sim.Proxy {
	for _, l := range c.Listeners {
		if l.Ports.Contains(port) && l.Protocol != sim.UDP {
			return l.Proxy
		}
	}
	return nil
}

// Pool returns the zero Pool if there is none of that name.
func (c *Config) Pool(name string) sim.Pool {
	if i := slices.IndexFunc(c.Pools, func(p sim.Pool) bool { return p.Name == name }); i >= 0 {
		return c.Pools[i]
	}
	return sim.Pool{}
}

// NotFound is the last route of a listener, for what no other takes.
func NotFound() sim.Route {
	return sim.Route{Action: sim.Action{Respond: &sim.Response{Status: http.StatusNotFound, Unrouted: true}}}
}

// HealthListener answers 200 for some paths on a port, and 404 for the rest.
func HealthListener(port uint16, paths ...string) sim.Listener {
	healthy := sim.Route{Action: sim.Action{Respond: &sim.Response{Body: "ok"}}}
	for _, path := range paths {
		healthy.Match.Paths = append(healthy.Match.Paths, sim.Pattern{Kind: sim.PathPrefix, Text: path})
	}
	return sim.Listener{
		Protocol: sim.TCP, Ports: sim.Port(port), Proxy: &sim.Proxy{HTTP: &sim.HTTP{Routes: []sim.Route{healthy, NotFound()}}},
	}
}

// A Refusal is a webhook's. It reads as the API server's error.
type Refusal struct {
	*apierrors.StatusError
	// Field is the part of the object that is at fault, and Fix starts in lower case and ends with a full stop.
	Field []string
	Fix   string
}

// Refuse returns the error of the webhook of that name.
func Refuse(webhook, reason, fix string, field ...string) error {
	return &Refusal{apierrors.NewBadRequest(fmt.Sprintf("admission webhook %q denied the request: %s", webhook, reason)), field, fix}
}
