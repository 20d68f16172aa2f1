package steps

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/internal/world"
)

func accountSteps() []*Definition {
	return []*Definition{{
		Group:   TheWorld,
		Usage:   `a TLS secret "name" for "host" [with an RSA key of N bits]`,
		Meaning: "A generated certificate and key, in the default namespace unless the name has another, which is made if need be.",
		Example: `a TLS secret "web-tls" for "www.example.com"`,
		pattern: `a TLS secret Q(name) for Q(hosts)(?: with an RSA key of N(bits) bits)?`,
		run: func(w *world.World, c Call) error {
			namespace, name, qualified := strings.Cut(c.text("name"), "/")
			if !qualified {
				namespace, name = metav1.NamespaceDefault, namespace
			}
			cert := must(certs.New(c.hosts()...))
			if c.has("bits") {
				cert = must(certs.WithRSAKey(cert, c.number("bits", "the number of bits", 1024, certs.MostRSABits)))
			}
			if _, err := w.Kubectl.Get(w.Context(), "namespace", namespace); apierrors.IsNotFound(err) {
				if err := w.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
					return err
				}
			}
			return w.Create(must(certs.Secret(namespace, name, cert)))
		},
	}, {
		Group:   TheWorld,
		Usage:   `a cloud certificate "name" for "host"`,
		Meaning: "On AWS the name is the ARN; on GCE it exists regionally and globally.",
		Example: `a cloud certificate "demo-cert" for "demo.example.com"`,
		pattern: `a cloud certificate Q(name) for Q(hosts)`,
		run: func(w *world.World, c Call) error {
			return w.Cloud.AddCertificate(c.text("name"), must(certs.New(c.hosts()...)))
		},
	}, {
		Group:   TheWorld,
		Usage:   `a reserved [global] internal|external address "name" [at "IP"] [in resource group "name"]`,
		Meaning: "A static address that a manifest can ask for.",
		Example: `a reserved external address "web-ip" at "198.18.0.50"`,
		pattern: `a reserved (?P<global>global )?(?:(?P<internal>internal)|external) address Q(name)(?: ` +
			`at Q(ip))?(?: in resource group Q(group))?`,
		run: func(w *world.World, c Call) error {
			return w.Cloud.ReserveAddress(cloud.Reservation{
				Name: c.text("name"), Global: c.has("global"), Internal: c.has("internal"), Address: c.address("ip"), ResourceGroup: c.text("group"),
			})
		},
	}, {
		Group:   TheWorld,
		Usage:   `a firewall rule allows|denies "CIDR"|health checks to PORT`,
		Meaning: "On the nodes, ahead of the controller's rules and of earlier steps.",
		Example: `a firewall rule denies health checks to the node port of service "web"`,
		pattern: `a firewall rule (?:allows|(?P<deny>denies)) (?:Q(cidr)|(?P<probes>health checks)) to {port}`,
		run: func(w *world.World, c Call) error {
			rule := cloud.FirewallRule{Deny: c.has("deny"), HealthChecks: c.has("probes"), Port: c.port(w)}
			if !rule.HealthChecks {
				rule.Source = c.prefix("cidr")
			}
			return w.Cloud.AddFirewallRule(rule)
		},
	}, {
		Group:   TheWorld,
		Usage:   `the cloud firewall loses every rule|the client rules|the health check rules for service "name"`,
		Meaning: "Drift behind the controller's back.",
		Example: `the cloud firewall loses every rule for service "web"`,
		pattern: `the cloud firewall loses (?:every rule|the (?P<client>client) rules?|the (?P<probes>health check) rules?) for service Q(name)`,
		run: func(w *world.World, c Call) error {
			which := cloud.AllRules
			if c.has("client") {
				which = cloud.ClientRules
			} else if c.has("probes") {
				which = cloud.HealthCheckRules
			}
			return w.Cloud.LoseRules(c.object(w).Service(), which)
		},
	}, {
		Group:   TheWorld,
		Usage:   `the cloud refuses "ACTION" with "CODE" [N times]`,
		Meaning: "In that cloud's own names and error format. Without a count it goes on until a later step says 0 times.",
		Example: `the cloud refuses "CreateLoadBalancer" with "Throttling" 3 times`,
		pattern: `the cloud refuses Q(action) with Q(code)(?: N(times) times?)?`,
		run: func(w *world.World, c Call) error {
			if err := w.Cloud.CheckRefusal(c.text("action"), c.text("code")); err != nil {
				return err
			}
			w.Faults.Refuse(c.text("action"), c.text("code"), c.numberOr(-1, "times", "the number of times", 0, 1_000_000))
			return nil
		},
	}, {
		Group:   TheWorld,
		Usage:   `the cloud's quota "name" is N`,
		Meaning: "In that cloud's own name for it. An unknown name lists the known ones.",
		Example: `the cloud's quota "network-load-balancers" is 1`,
		pattern: `the cloud's quota Q(name) is N(limit)`,
		run: func(w *world.World, c Call) error {
			return w.SetQuota(c.text("name"), c.number("limit", "a quota", 0, 1_000_000))
		},
	}}
}
