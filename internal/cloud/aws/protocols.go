package aws

import (
	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// adviseOnProtocols says how a Service's listeners come to carry gRPC and WebSockets.
func adviseOnProtocols(intent *cloud.Intent, owner settings.Owner) {
	const prefix = "service.beta.kubernetes.io/aws-load-balancer-"
	intent.Advise(cloud.PassWebSockets, `set aws-load-balancer-backend-protocol to "tcp", which passes any bytes on.`,
		finding.Annotate(prefix+"backend-protocol", "tcp"))
	if owner == settings.Classic || owner == settings.NLB {
		intent.Advise(cloud.SpeakGRPC,
			`set aws-load-balancer-backend-protocol to "tcp" and end TLS in the pods: this controller's listeners offer no HTTP/2.`)
		return
	}
	intent.Advise(cloud.SpeakGRPC, `set aws-load-balancer-alpn-policy to "HTTP2Preferred".`,
		finding.Annotate(prefix+"alpn-policy", "HTTP2Preferred"))
}
