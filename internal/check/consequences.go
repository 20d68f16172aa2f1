package check

import (
	"slices"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// causes holds, for a finding that is often only a consequence, those on the same object that bring it about.
var causes = map[finding.Code][]finding.Code{
	finding.NoHealthyTargets: probeFaults,
	finding.FailingOpen:      probeFaults,
	finding.RequestsLost:     append([]finding.Code{finding.AddressChanged, finding.ProvisioningFailed}, probeFaults...),
	finding.LeakedResource:   {finding.AddressChanged},
}

var probeFaults = []finding.Code{
	finding.HealthCheckStatus, finding.FirewallBlocksHealthCheck, finding.PolicyBlocksHealthCheck,
	finding.NoEndpoints, finding.NoLocalEndpoints,
	finding.NothingListening, finding.KubeProxyHostnameMismatch, finding.ProxyProtocolMismatch, finding.TLSMismatch, finding.ProtocolMismatch,
	finding.NodeNotRegistered,
}

// linkConsequences never puts a finding under a lesser one.
func linkConsequences(all []finding.Finding) {
	for i, f := range all {
		root := slices.IndexFunc(all, func(cause finding.Finding) bool {
			return slices.Contains(causes[f.Code], cause.Code) && cause.Object == f.Object &&
				!cause.Ignored && cause.Severity.Rank() <= f.Severity.Rank()
		})
		if root >= 0 {
			all[i].Follows = all[root].Key()
		}
	}
}
