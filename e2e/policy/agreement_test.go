package policy_test

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/mattfenwick/cyclonus/pkg/generator"
	"github.com/mattfenwick/cyclonus/pkg/matcher"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/world/bubble"
	"github.com/lbsim/lbsim/sim"
)

// An end is a pod, or the one host outside the cluster.
type end struct {
	name string
	host *sim.Host
	peer *matcher.TrafficPeer
	// addresses are the pod's own and its Service's.
	addresses []netip.Addr
}

// A flow is one try to connect, and how it ended.
type flow struct {
	from, to end
	port     port
	dialled  netip.AddrPort
	err      error
	trace    sim.Trace
}

// toItself explains the one kind of flow on which the two differ.
const toItself = "a pod calls itself: cyclonus's matcher applies the policies, " +
	"and Kubernetes says that a pod cannot block access to itself"

// Calico is the plugin whose ipBlock matches pods, as cyclonus's does.
func TestPacketsAgreeWithCyclonus(t *testing.T) {
	var cases []*generator.TestCase
	inCluster(t, func(c *cluster) error {
		last, err := c.Fleet.Pod("z/c")
		cases = generator.NewTestCaseGenerator(true, last.Address.String(), namespaces, nil, nil).GenerateTestCases()
		return err
	})
	counts := map[string]int{}
	for i, generated := range cases {
		t.Run(fmt.Sprint(i+1, " ", generated.Description), func(t *testing.T) {
			inCluster(t, func(c *cluster) error {
				for n, step := range generated.Steps {
					if err := errors.Join(c.perform(step.Actions), c.compare(counts)); err != nil {
						return fmt.Errorf("step %d: %w", n+1, err)
					}
				}
				return nil
			})
		})
	}
	t.Logf("%d cases", len(cases))
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%7d flows: %s", counts[outcome], outcome)
	}
	if counts["both allow"] == 0 || counts["both refuse"] == 0 {
		t.Error("the cases should have flows of both kinds")
	}
}

func inCluster(t *testing.T, do func(*cluster) error) {
	t.Helper()
	b := bubble.Open(t)
	err := b.Do(func() error {
		c, err := newCluster(environment.Calico)
		if c == nil {
			return err
		}
		if err == nil {
			err = do(c)
		}
		return errors.Join(err, c.Close())
	})
	if err := errors.Join(err, b.Close()); err != nil {
		t.Fatal(err)
	}
}

// compare tries every port between every two ends, directly and through Services.
func (c *cluster) compare(counts map[string]int) error {
	flows, err := c.flows()
	if err != nil {
		return err
	}
	const patience = 500 * time.Millisecond
	c.Network.Do(func() {
		for _, f := range flows {
			c.Network.Go(func() { f.try(patience) })
		}
	})
	if err := c.Pass(4 * patience); err != nil {
		return err
	}
	oracle := matcher.BuildNetworkPolicies(false, slices.Collect(maps.Values(c.policies)))
	var differences []error
	for _, f := range flows {
		traffic := &matcher.Traffic{Source: f.from.peer, Destination: f.to.peer, ResolvedPort: int(f.port.number), Protocol: f.port.protocol}
		if f.to.peer.Internal != nil {
			traffic.ResolvedPortName = f.port.name()
		}
		// The sender's policies come first on the way.
		var want sim.Cause
		if verdict := oracle.IsTrafficAllowed(traffic); !verdict.Egress.IsAllowed() {
			want = sim.PolicyEgress
		} else if !verdict.Ingress.IsAllowed() {
			want = sim.PolicyIngress
		}
		switch fault, _ := f.trace.Fault(); {
		case want == "" && f.err == nil:
			counts["both allow"]++
		case want != "" && f.err != nil && fault.Cause == want:
			counts["both refuse"]++
		case f.from.host == f.to.host && f.err == nil:
			counts[toItself]++
		default:
			differences = append(differences, fmt.Errorf("%s to %s at %s/%s: cyclonus has %q, and lbsim %q (%w)",
				f.from.name, f.to.name, f.dialled, f.port.protocol, want, fault.Cause, f.err))
		}
	}
	return errors.Join(differences[:min(len(differences), 10)]...)
}

func (f *flow) try(patience time.Duration) {
	if f.port.protocol == corev1.ProtocolUDP {
		socket := f.from.host.DialUDP(f.dialled)
		defer socket.Close()
		_, f.err = socket.Exchange([]byte("hello"), patience, &f.trace)
		return
	}
	conn, err := f.from.host.Dial(f.dialled, patience, &f.trace)
	if f.err = err; err == nil {
		f.err = conn.Close()
	}
}

func (c *cluster) flows() (flows []*flow, err error) {
	ends, err := c.ends()
	for _, from := range ends {
		for _, to := range ends {
			for i, address := range to.addresses {
				// Nothing outside has a route to a cluster IP.
				if from.peer.IsExternal() && (i > 0 || to.peer.IsExternal()) {
					continue
				}
				for _, p := range ports {
					dialled := netip.AddrPortFrom(address, uint16(int(p.number)+i*serviceOffset))
					flows = append(flows, &flow{from: from, to: to, port: p, dialled: dialled, err: errors.New("it never ended")})
				}
			}
		}
	}
	return flows, err
}

func (c *cluster) ends() ([]end, error) {
	client, err := c.OutsideClient(sim.InRegion, netip.Addr{})
	if err != nil {
		return nil, err
	}
	outside := client.Host
	c.Network.Do(func() {
		for _, p := range ports {
			outside.Listen(uint16(p.number), func(*sim.Conn) {})
			outside.ListenUDP(uint16(p.number), func(d sim.Datagram) []byte { return d.Payload })
		}
	})
	ends := []end{{"outside", outside, &matcher.TrafficPeer{IP: outside.Address().String()}, []netip.Addr{outside.Address()}}}
	for _, name := range c.podNames() {
		pod, err := c.Fleet.Pod(name)
		if err != nil {
			return nil, err
		}
		service, err := c.Client.CoreV1().Services(pod.Namespace).Get(c.Context(), pod.Object.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		inside := &matcher.InternalPeer{Namespace: pod.Namespace, NamespaceLabels: c.namespaces[pod.Namespace], PodLabels: c.pods[name]}
		addresses := []netip.Addr{pod.Address, netip.MustParseAddr(service.Spec.ClusterIP)}
		ends = append(ends, end{name, pod.Host, &matcher.TrafficPeer{Internal: inside, IP: pod.Address.String()}, addresses})
	}
	return ends, nil
}
