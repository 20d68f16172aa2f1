package fleet_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func sameNodeAs(app string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{LabelSelector: selector(app), TopologyKey: corev1.LabelHostname}}
}

func avoiding(terms []corev1.PodAffinityTerm) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
}

func TestAntiAffinityBindsBothPods(t *testing.T) {
	withCluster(t, 2, func(c *cluster) {
		db, spec := deployment("db", 1)
		spec.Affinity = avoiding(sameNodeAs("web"))
		web, _ := deployment("web", 2)
		c.create(db)
		c.create(web)
		c.expectPods("db-1@node-1 web-1@node-2 web-2@node-2")
	})
}

func TestAntiAffinityWithinOneRevision(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, spec := deployment("web", 1)
		terms := sameNodeAs("web")
		terms[0].MatchLabelKeys = []string{"pod-template-hash"}
		spec.Affinity = avoiding(terms)
		c.create(web)
		c.do(c.RollOut("web"))
		c.do(c.Scale("web", 2))
		c.expectPods("web-2@node-1 web-3@?")
	})
}

func TestAffinityWaitsForItsPod(t *testing.T) {
	withCluster(t, 3, func(c *cluster) {
		web, spec := deployment("web", 2)
		spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: sameNodeAs("cache")}}
		c.create(web)
		c.expectIn(c.pod("web-1").Why, "3 nodes did not match the required pod affinity")
		c.do(c.AddPods("cache", []string{"node-2"}, 6379))
		c.expectPods("web-1@node-2 web-2@node-2 cache-1@node-2")
	})
}

func TestSpread(t *testing.T) {
	honor := new(corev1.NodeInclusionPolicyHonor)
	for _, want := range []struct {
		minDomains *int32
		taints     *corev1.NodeInclusionPolicy
		pods       string
	}{
		{nil, nil, "web-1@node-2 web-2@node-3 web-3@?"},
		{nil, honor, "web-1@node-2 web-2@node-3 web-3@node-2"},
		{new(int32(3)), honor, "web-1@node-2 web-2@node-3 web-3@?"},
	} {
		withCluster(t, 3, func(c *cluster) {
			c.do(c.Drain("node-1"))
			web, spec := deployment("web", 3)
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector("web"),
				MinDomains: want.minDomains, NodeTaintsPolicy: want.taints,
			}}
			c.create(web)
			c.expectPods(want.pods)
		})
	}
}

func TestTerminatingPodHoldsItsNodeAgainstAntiAffinity(t *testing.T) {
	withCluster(t, 1, func(c *cluster) {
		web, spec := deployment("web", 1)
		spec.Affinity, spec.Containers[0].Lifecycle = avoiding(sameNodeAs("web")), preStop("sleep", "10")
		c.create(web)
		c.do(c.deletePod("web-1"))
		c.expectGap("web-1 is gone", "web-2 is scheduled", 0)
	})
}
