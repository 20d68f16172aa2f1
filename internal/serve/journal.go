package serve

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

// A journal prints a world's timeline as it grows. The timeline holds no header, query or body, and so no credential.
type journal struct {
	world *world.World
	out   io.Writer
	// printed is the time before which every event has been printed.
	printed time.Duration
	// addresses holds each Service's and Ingress's latest.
	addresses map[string]string
}

func (j *journal) follow(ctx context.Context) error {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			j.print()
			return nil
		case <-tick.C:
		}
		j.noteAddresses()
		j.print()
		// Ctrl-C may reach the cluster's processes too, which is no failure.
		if err := j.world.Pass(0); err != nil && ctx.Err() == nil {
			return err
		}
	}
}

func (j *journal) noteAddresses() {
	exposed, _ := j.world.FrontDoors() // a cluster that has broken says so through Pass
	for _, e := range exposed {
		if name, address := e.ID.String(), e.Address(); address != j.addresses[name] {
			if j.addresses[name] = address; address != "" {
				j.world.Log(world.ControllerEvent, name, "is at "+address, false)
			}
		}
	}
}

func (j *journal) print() {
	const longest = 1000
	until := j.world.Now()
	var lines strings.Builder
	for _, e := range j.world.Timeline() {
		if e.At >= j.printed && e.At < until {
			text := strings.Join(strings.Fields(e.Subject+" "+e.Text), " ")
			fmt.Fprintf(&lines, "%7.1fs  %-10s  %.*s\n", e.At.Seconds(), e.Kind, longest, prose.Printable(text))
		}
	}
	j.printed = until
	if lines.Len() > 0 {
		_, _ = io.WriteString(j.out, lines.String()) // a log that nobody reads is no reason to stop
	}
}
