package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/lbsim/lbsim/internal/cluster"
)

// A pool is the clusters of a run. Each serves one world at a time.
type pool struct {
	clusters []*realCluster
	free     chan *realCluster
}

// startPool starts one cluster after another, because kubeadm's waits run out when several starve each other.
// The first has the name that was asked for, and the others that name with their number.
func startPool(ctx context.Context, o options, log io.Writer) (cluster.Cluster, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	name := cmp.Or(o.name, "lbsim-"+strings.ToLower(rand.Text()[:6]))
	o.image = cmp.Or(o.image, defaults.Image)
	p := &pool{free: make(chan *realCluster, o.clusters)}
	for i := range o.clusters {
		if o.name = name; i > 0 {
			o.name += "-" + strconv.Itoa(i+1)
		}
		c, err := start(ctx, o, log)
		if err != nil {
			for _, c := range p.clusters {
				c.keep = false
			}
			return nil, errors.Join(err, p.Close())
		}
		p.clusters = append(p.clusters, c)
		p.free <- c
	}
	return p, nil
}

// Worlds is what [cluster.Worlds] asks.
func (p *pool) Worlds() int { return len(p.clusters) }

// Lend implements [cluster.Cluster].
func (p *pool) Lend(ctx context.Context, want cluster.Want) (cluster.Loan, error) {
	select {
	case <-ctx.Done():
		return cluster.Loan{}, ctx.Err()
	case c := <-p.free:
		loan, err := c.lend(ctx, want, func() { p.free <- c })
		if err != nil {
			p.free <- c
		}
		return loan, err
	}
}

// Close implements [cluster.Cluster].
func (p *pool) Close() error {
	return each(p.clusters, func(_ int, c *realCluster) error { return c.Close() })
}
