package steps

import (
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

func lagSteps() []*Definition {
	set := func(lag sim.Lag) func(*world.World, Call) error {
		return func(w *world.World, c Call) error {
			d := c.duration()
			w.Network.Do(func() { w.Network.SetLag(lag, d) })
			return nil
		}
	}
	return []*Definition{{
		Group:   TheWorld,
		Usage:   "endpoints take N seconds to reach kube-proxy",
		Meaning: "For every later change, on every node. Otherwise 50 ms, and at most one sync a second.",
		Example: "endpoints take 5 seconds to reach kube-proxy",
		pattern: `endpoints take {duration} to reach kube-proxy`,
		run:     func(w *world.World, c Call) error { return w.Fleet.SetProxyLag(c.duration()) },
	}, {
		Group:   TheWorld,
		Usage:   "registration takes N seconds to reach the data plane",
		Meaning: "From the API call that adds a target until it is first probed. Otherwise the cloud's own figure.",
		Example: "registration takes 3 minutes to reach the data plane",
		pattern: `registration takes {duration} to reach the data plane`,
		run:     set(sim.Registration),
	}, {
		Group:   TheWorld,
		Usage:   "deregistration takes N seconds to reach the data plane",
		Meaning: "From the API call that removes a target until it gets no new connections. Otherwise the cloud's own figure.",
		Example: "deregistration takes 20 seconds to reach the data plane",
		pattern: `deregistration takes {duration} to reach the data plane`,
		run:     set(sim.Deregistration),
	}, {
		Group:   TheWorld,
		Usage:   "clients keep DNS answers for N seconds",
		Meaning: "Those that keep sending to a load balancer's hostname. Otherwise its TTL, which is 60 seconds on AWS.",
		Example: "clients keep DNS answers for 5 minutes",
		pattern: `clients keep DNS answers for {duration}`,
		run:     set(sim.DNSTTL),
	}}
}
