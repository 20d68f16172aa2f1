package cloud

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/gateway"
)

// Intent is what the author of an object wants from a cloud.
type Intent struct {
	// Claimed is true if one of the cloud's modelled controllers takes the object.
	Claimed bool
	// Unclaimed is the finding for an object that is not claimed although it looks
	// meant for this cloud: no-controller or not-modelled. Zero means a third party's.
	Unclaimed finding.Finding

	// Private quotes the setting that shows that it is meant to be internal, whether or not the controller reads it.
	Private string
	// Sources are the only clients that it means to admit, by any field or
	// annotation, whether or not the controller reads it. None means all.
	Sources []netip.Prefix
	// Denied are the clients that it asks to have kept out by name.
	Denied []netip.Prefix
	// SourcesIn names the setting that holds Denied, or Sources if that is not loadBalancerSourceRanges.
	SourcesIn string
	// Unserved holds the ports that it asks the balancer to leave out, each with the setting that does.
	Unserved map[uint16]string
	// ConnectsFrom holds sets of ranges. The balancer's proxies or probes come from
	// anywhere in a set, so a firewall must admit all of it.
	ConnectsFrom [][]netip.Prefix
	// Preserved is true if it asks for its load balancer to outlive it.
	Preserved bool
	// NeedsBackends is true if its controller gives up on it when one of its Services is missing.
	NeedsBackends bool
	// ProbePaths are the health check paths that it names.
	ProbePaths []string
	// Pools, if not nil, takes the place of its front door's, where they change with the pods.
	Pools []string
	// ProbePathKey is the annotation that sets that path, if one does.
	ProbePathKey string
	// ProbePathFix, if not nil, says how to have the health check of a pod ask for a path. The pod is nil if it is not known.
	ProbePathFix func(pod *corev1.Pod, path string) finding.Fix

	fixes map[Topic]finding.Fix
}

// A GatewayReader is a Cloud that has implementations of the Gateway API.
type GatewayReader interface {
	// GatewayIntent says what a Gateway asks of it. With a route, its Pools and its advice are that route's.
	GatewayIntent(g *gateway.Gateway, r *gateway.Route) Intent
}

// A Topic is something that each cloud has its own way to do.
type Topic uint8

// The topics.
const (
	MakePrivate    Topic = iota
	MakePublic           // given only where the balancer is internal unless the object says otherwise
	EnforceSources       // have Sources enforced
	AdmitSource          // let in one of the Sources that the manifest's own wording shuts out
	UseBalancer          // make callers in the cluster go through the balancer
	WaitLonger           // give targets longer to answer
	GateReadiness        // keep a new pod from being Ready until its target is healthy
	ChangeProbePath
	ChangeIdleTimeout
	SendProxyHeader
	PinController // have the same controller take it on every cluster
	AdmitBalancer // open the targets' firewall to the balancer
	OutrankOthers // have its rules tried before those of other objects on the same balancer
	ReorderRules  // have one of its own rules tried before another
	RequireLogin  // keep clients from going round its login
	SpeakGRPC     // have the balancer take gRPC and pass it on to the pods
	SpeakHTTP1    // have it speak HTTP/1.1 to them
	PassWebSockets
	CrossZones // let each zone's address send to the targets in all
	FillPool   // keep requests from a pool that has no targets
)

// Advise records how to do something for this object. An empty text means that the cloud has no way.
func (i *Intent) Advise(topic Topic, text string, edits ...finding.Edit) {
	if i.fixes == nil {
		i.fixes = map[Topic]finding.Fix{}
	}
	i.fixes[topic] = finding.Fix{Text: text, Edits: edits}
}

// Fix returns the cloud's advice on a topic, or else the given text.
func (i Intent) Fix(topic Topic, otherwise string) finding.Fix {
	if fix := i.fixes[topic]; fix.Text != "" {
		return fix
	}
	return finding.Fix{Text: otherwise}
}

// FixProbePath returns the way to have the health check ask for a path.
func (i Intent) FixProbePath(path string) finding.Fix {
	if i.ProbePathFix != nil {
		return i.ProbePathFix(nil, path)
	} else if i.ProbePathKey == "" {
		return finding.Fix{Text: "have the health check ask for " + path + "."}
	}
	return finding.Fix{
		Text: fmt.Sprintf("set the annotation %s to %s.", i.ProbePathKey, path), Edits: []finding.Edit{finding.Annotate(i.ProbePathKey, path)},
	}
}
