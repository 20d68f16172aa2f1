package gce

import (
	"slices"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/sim"
)

func targetPoolKind() *kind {
	return &kind{
		collection: "targetPools", title: "target pool", homes: inRegion, methods: "insert delete", quota: "TARGET_POOLS",
		verbs: map[string]verb{
			"addInstance": setter(func(p *compute.TargetPool, in *compute.TargetPoolsAddInstanceRequest) {
				p.Instances = slices.Concat(p.Instances, instanceLinks(in.Instances))
			}),
			"removeInstance": setter(func(p *compute.TargetPool, in *compute.TargetPoolsRemoveInstanceRequest) {
				p.Instances = without(p.Instances, instanceLinks(in.Instances))
			}),
			"addHealthCheck": setter(func(p *compute.TargetPool, in *compute.TargetPoolsAddHealthCheckRequest) {
				p.HealthChecks = slices.Concat(p.HealthChecks, checkLinks(in.HealthChecks))
			}),
			"removeHealthCheck": setter(func(p *compute.TargetPool, in *compute.TargetPoolsRemoveHealthCheckRequest) {
				p.HealthChecks = without(p.HealthChecks, checkLinks(in.HealthChecks))
			}),
			"getHealth": query(targetPoolHealth),
		},
		schema: schemaOf(admitTargetPool, nil),
	}
}

func instanceLinks(refs []*compute.InstanceReference) []string {
	var links []string
	for _, r := range refs {
		links = append(links, r.Instance)
	}
	return links
}

func checkLinks(refs []*compute.HealthCheckReference) []string {
	var links []string
	for _, r := range refs {
		links = append(links, r.HealthCheck)
	}
	return links
}

// without returns a copy of the stored links, less those to the resources named in drop.
func without(links, drop []string) []string {
	dropped := map[string]bool{}
	for _, link := range drop {
		r, _ := parseRef(link)
		dropped[r.link()] = true
	}
	return slices.DeleteFunc(slices.Clone(links), func(link string) bool { return dropped[link] })
}

func admitTargetPool(d *draft, p *compute.TargetPool) {
	d.oneOf("sessionAffinity", &p.SessionAffinity, "NONE", "CLIENT_IP", "CLIENT_IP_PROTO")
	d.require(len(p.HealthChecks) <= 1, "healthChecks", p.HealthChecks, "Only one health check may be specified.")
	for i := range p.HealthChecks {
		d.use(at("healthChecks", i), &p.HealthChecks[i], "httpHealthChecks")
	}
	if p.BackupPool != "" {
		d.resolve("backupPool", &p.BackupPool, "targetPools")
	}
	// A pool may list an instance that does not exist yet, or no longer does.
	links := make([]string, len(p.Instances))
	for i, link := range p.Instances {
		r, ok := parseRef(link)
		if !ok || r.collection != "instances" || r.scope.zone() == "" || !d.c.exists(r.scope) {
			d.require(false, at("instances", i), link, "Must be the URL of an instance in the region of the target pool.")
		}
		links[i] = r.link()
	}
	slices.Sort(links)
	p.Instances = slices.Compact(links)
}

func targetPoolHealth(c *Cloud, o *object, _ *request, in *compute.InstanceReference) (any, *apiError) {
	r, _ := parseRef(in.Instance)
	if !slices.Contains(bodyOf[compute.TargetPool](o).Instances, r.link()) {
		return nil, invalid("resource.instance", in.Instance, "The instance is not a member of the target pool.")
	}
	state := "UNHEALTHY"
	if instance := c.find(r); instance != nil && c.health(o).of(sim.Target{Address: addressOf(instance)}) == sim.Healthy {
		state = "HEALTHY"
	}
	reply := &compute.TargetPoolInstanceHealth{Kind: "compute#targetPoolInstanceHealth"}
	for _, rule := range c.rulesReaching(o) {
		reply.HealthStatus = append(reply.HealthStatus,
			&compute.HealthStatus{Instance: r.link(), IpAddress: frontendOf(rule).String(), HealthState: state})
	}
	return reply, nil
}
