package envoy

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/kube/gateway"
)

type clientPolicy struct {
	EnableProxyProtocol bool `json:"enableProxyProtocol"`
	ProxyProtocol       *struct {
		Optional bool `json:"optional"`
	} `json:"proxyProtocol"`
	Detection struct {
		ForwardedFor *struct {
			Hops   int      `json:"numTrustedHops"`
			Ranges []string `json:"trustedCIDRs"`
		} `json:"xForwardedFor"`
		Header *struct {
			Name string `json:"name"`
		} `json:"customHeader"`
	} `json:"clientIPDetection"`
	HealthCheck struct {
		Path string `json:"path"`
	} `json:"healthCheck"`
	Timeout struct {
		HTTP struct {
			Idle string `json:"idleTimeout"`
		} `json:"http"`
	} `json:"timeout"`
}

type backendPolicy struct {
	Timeout struct {
		TCP struct {
			Connect string `json:"connectTimeout"`
		} `json:"tcp"`
		HTTP struct {
			Request string `json:"requestTimeout"`
			Idle    string `json:"connectionIdleTimeout"`
		} `json:"http"`
	} `json:"timeout"`
	Retry *struct {
		Retries *int `json:"numRetries"`
		On      struct {
			Statuses []int `json:"httpStatusCodes"`
		} `json:"retryOn"`
	} `json:"retry"`
	Balancer struct {
		Type string `json:"type"`
		Hash struct {
			Type   string `json:"type"`
			Cookie struct {
				Name string `json:"name"`
			} `json:"cookie"`
		} `json:"consistentHash"`
	} `json:"loadBalancer"`
	ProxyProtocol *struct {
		Version string `json:"version"`
	} `json:"proxyProtocol"`
	ClientProtocol bool `json:"useClientProtocol"`
	Buffer         struct {
		Limit resource.Quantity `json:"limit"`
	} `json:"requestBuffer"`
}

type securityPolicy struct {
	Authorization *struct {
		Default string `json:"defaultAction"`
		Rules   []struct {
			Action    string `json:"action"`
			Principal struct {
				Ranges []string `json:"clientCIDRs"`
				// These, and the two below, go by what a check's requests do not have.
				Token     *struct{}  `json:"jwt"`
				Headers   []struct{} `json:"headers"`
				Locations []struct{} `json:"clientIPGeoLocations"`
			} `json:"principal"`
			Operation  *struct{} `json:"operation"`
			Expression *string   `json:"cel"`
		} `json:"rules"`
	} `json:"authorization"`
}

type routeFilter struct {
	Rewrite struct {
		Path struct {
			Regexp struct {
				Pattern string `json:"pattern"`
				With    string `json:"substitution"`
			} `json:"replaceRegexMatch"`
		} `json:"path"`
	} `json:"urlRewrite"`
	Response *struct {
		Status int `json:"statusCode"`
	} `json:"directResponse"`
}

func ofListener(l *gateway.Listener, kind string) *unstructured.Unstructured {
	g := l.Gateway
	for _, set := range g.Sets {
		if own := g.Resolution.Policy(group, kind, gateway.SetKind, set, string(l.Name)); set.ID == l.Owner && own != nil {
			return own
		}
	}
	return g.Resolution.Policy(group, kind, gateway.GatewayKind, g, string(l.Name))
}

// ofEntry returns the policies of a kind that hold, the weakest first.
// A route's takes the place of its Gateway's, unless it has a mergeType.
func ofEntry(e gateway.Entry, kind string) []*unstructured.Unstructured {
	outer := ofListener(e.Listener, kind)
	own := e.Listener.Gateway.Resolution.Policy(group, kind, e.Route.Kind, e.Route, string(ptr.Deref(e.Rule.Name, "")))
	if own != nil && gateway.SpecOf[struct{ MergeType string }](own).MergeType == "" {
		outer = nil
	}
	return []*unstructured.Unstructured{outer, own}
}
