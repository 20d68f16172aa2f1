// Package all lists the kinds of cluster.
package all

import (
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/cluster/envtest"
	"github.com/lbsim/lbsim/internal/cluster/kind"
)

// Clusters returns every kind, the default first. The embedded one has no Flags, as there is nothing to start.
func Clusters() []cluster.Definition {
	return []cluster.Definition{
		{Name: cluster.Embedded, Speed: 1},
		envtest.Definition(),
		kind.Definition(),
	}
}
