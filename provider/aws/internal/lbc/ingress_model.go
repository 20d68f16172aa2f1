package lbc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/aws/internal/api"
)

const fewestZones = 2

// buildGroup returns nil for a group without members.
func (c *Controller) buildGroup(ctx context.Context, cluster alb.Cluster, g *alb.Group) (*model, error) {
	m := &model{id: stackID(groupObject(g.ID)), kind: types.LoadBalancerTypeEnumApplication, auto: len(g.Members) > 0 && g.Members[0].Auto}
	asked, err := cluster.Build(g, c.lookups(ctx, m))
	if asked == nil {
		return nil, err
	}
	m.take(asked, func(l *alb.Listener) provider.Object { return provider.ObjectOf(ingressKind, l.Members[0]) })
	return m, nil
}

func (c *Controller) lookups(ctx context.Context, m *model) alb.Lookups {
	return alb.Lookups{
		Certificates: func(hosts []string) ([]string, error) { return c.discoverCertificates(ctx, hosts) },
		Network:      func(asked *alb.Model) error { return c.place(ctx, m, asked) },
		TargetGroup: func(name string) (string, error) {
			found, err := c.TargetGroup(ctx, "", name)
			return aws.ToString(found.TargetGroupArn), err
		},
		Secret: func(namespace, name string) (*corev1.Secret, error) {
			return c.env.Client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
		},
	}
}

// take fills in what a group or a Gateway asks for.
func (m *model) take(asked *alb.Model, ownerOf func(*alb.Listener) provider.Object) {
	m.name, m.attributes, m.tags, m.webACL = asked.Name, asked.Attributes, asked.Tags, asked.WebACL
	for _, l := range asked.Listeners {
		if l.Protocol != "UDP" {
			m.security.rules = append(m.security.rules, admitting("tcp", l.Port, l.Sources, l.PrefixLists)...)
		}
		if strings.HasSuffix(l.Protocol, "UDP") {
			m.security.rules = append(m.security.rules, admitting("udp", l.Port, l.Sources, l.PrefixLists)...)
		}
		m.listeners = append(m.listeners, listener{
			port: l.Port, protocol: types.ProtocolEnum(l.Protocol), certificates: l.Certificates, policy: l.Policy, alpn: l.ALPN, mutual: l.Mutual,
			attributes: l.Attributes, tags: l.Tags, actions: l.Default.Actions, rules: l.Rules, owner: ownerOf(l),
		})
	}
	for _, g := range asked.TargetGroups {
		k := g.Check
		m.groups = append(m.groups, targetGroup{
			id: g.ID, name: g.Name, kind: types.TargetTypeEnum(g.TargetType),
			protocol: types.ProtocolEnum(g.Protocol), version: g.Version, port: g.Port,
			check:      check{types.ProtocolEnum(k.Protocol), k.Port, k.Path, k.Codes, k.Interval, k.Timeout, k.Healthy, k.Unhealthy},
			attributes: g.Attributes, tags: g.Tags, nodeLabels: g.NodeLabels, nodes: g.Nodes, multiCluster: g.MultiCluster,
			owner: g.Owner, namespace: g.Namespace, service: g.Service, targetPort: g.TargetPort,
		})
	}
}

// place finds the balancer's subnets and the user's security groups.
func (c *Controller) place(ctx context.Context, m *model, asked *alb.Model) (err error) {
	m.scheme = types.LoadBalancerSchemeEnum(asked.Scheme)
	if err := c.findExisting(ctx, m); err != nil {
		return err
	}
	discovered := asked.Selector == nil && asked.Subnets == nil
	switch {
	case discovered:
		m.subnets, err = c.usualSubnets(ctx, m)
	case asked.Selector != nil:
		m.subnets, err = c.selectedSubnets(ctx, asked.Selector)
	default:
		m.subnets, err = c.namedSubnets(ctx, asked.Subnets)
	}
	if err == nil && len(m.subnets) < fewestZones && m.kind == types.LoadBalancerTypeEnumApplication {
		err = fmt.Errorf("subnets count less than minimal required count: %d < %d", len(m.subnets), fewestZones)
	}
	if err != nil && discovered {
		return api.Wrap("couldn't auto-discover subnets", err)
	} else if err != nil {
		return err
	}
	m.mappings = api.Map(m.subnets, func(s ec2types.Subnet) types.SubnetMapping { return types.SubnetMapping{SubnetId: s.SubnetId} })
	m.security = security{frontend: asked.GroupName, named: asked.SecurityGroups, shared: asked.NodeRules}
	return c.findGroups(ctx, m)
}

const certificateListAge = time.Minute

// certificates is the latest listing of ACM's, with the names in each.
type certificates struct {
	taken time.Time
	names map[string][]string
}

// discoverCertificates returns every issued certificate that covers one of the hosts (pkg/certs/cert_discovery.go).
func (c *Controller) discoverCertificates(ctx context.Context, hosts []string) ([]string, error) {
	// Upstream would wait out its cache before it finds a new certificate. A world that settles would not wait with it.
	found, err := c.certificates.covering(hosts)
	if err == nil && time.Since(c.certificates.taken) < certificateListAge {
		return found, nil
	}
	pages := acm.NewListCertificatesPaginator(c.ACM, &acm.ListCertificatesInput{
		CertificateStatuses: []acmtypes.CertificateStatus{acmtypes.CertificateStatusIssued},
		Includes:            &acmtypes.Filters{KeyTypes: acmtypes.KeyAlgorithm("").Values()},
	})
	all, err := api.All(ctx, pages, func(page *acm.ListCertificatesOutput) []acmtypes.CertificateSummary {
		return page.CertificateSummaryList
	})
	if err != nil {
		return nil, err
	}
	listed := certificates{time.Now(), map[string][]string{}}
	for _, summary := range all {
		out, err := c.ACM.DescribeCertificate(ctx, &acm.DescribeCertificateInput{CertificateArn: summary.CertificateArn})
		if err != nil {
			return nil, err
		}
		if out.Certificate != nil {
			listed.names[aws.ToString(summary.CertificateArn)] = out.Certificate.SubjectAlternativeNames
		}
	}
	c.certificates = listed
	return listed.covering(hosts)
}

func (list certificates) covering(hosts []string) ([]string, error) {
	found := sets.New[string]()
	for _, host := range hosts {
		covered := false
		for arn, names := range list.names {
			if slices.ContainsFunc(names, func(name string) bool { return alb.Covers(name, host) }) {
				covered = true
				found.Insert(arn)
			}
		}
		if !covered {
			return nil, fmt.Errorf("no certificate found for host: %s", host)
		}
	}
	return sets.List(found), nil
}
