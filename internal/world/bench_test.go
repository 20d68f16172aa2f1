package world_test

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/sim"
)

// Only a test can open a bubble, so the benchmark runs this one as a process, and reports its CPU time.
func TestRolloutForBenchmark(t *testing.T) {
	name := os.Getenv("LBSIM_BENCH_ROLLOUT")
	for _, c := range controllers() {
		if c.name == name {
			if err := inWorld(t, c.cloud, 1, func(w *world.World) error { return rollOutUnderTraffic(w, c) }); err != nil {
				t.Fatal(err)
			}
			return
		}
	}
	t.Skip("BenchmarkRollout runs this")
}

func rollOutUnderTraffic(w *world.World, c controller) error {
	const perSecond, length = 100, 10 * time.Minute
	if err := w.Change(true, func() error { return apply(w, c.service("web", "type: LoadBalancer,", 80)) }); err != nil {
		return err
	}
	e, err := w.Find("service", "web")
	if err != nil {
		return err
	}
	client, err := w.OutsideClient(sim.OnInternet, netip.Addr{})
	if err != nil {
		return err
	}
	end := w.Now() + length
	w.KeepSending(client, e.ID, traffic.Request{Kind: traffic.HTTP, Address: e.Address(), Port: 80}, traffic.Pace{PerSecond: perSecond})
	if err := w.Change(true, func() error { return w.Fleet.RollOut("web") }); err != nil {
		return err
	}
	if err := w.Pass(end - w.Now()); err != nil {
		return err
	}
	batches, err := w.LatestBatches()
	if err != nil {
		return err
	}
	if b := batches[0]; b.Sent < perSecond*int(length.Seconds()) || b.Pods["web-4"] == 0 {
		return fmt.Errorf("%s They reached %v", b.Summary(), b.Pods)
	}
	return nil
}

// BenchmarkRollout is a rollout under 100 requests a second for ten virtual minutes.
func BenchmarkRollout(b *testing.B) {
	for _, name := range []string{"aws-controller-ip", "azure", "gce", "linode"} {
		b.Run(name, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestRolloutForBenchmark$")
				cmd.Env = append(os.Environ(), "LBSIM_BENCH_ROLLOUT="+name)
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
