package istio

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/provider"
)

const (
	annotationPrefix    = "proxy.istio.io/"
	templatesAnnotation = "inject.istio.io/templates"
	// The mesh's own settings are in this ConfigMap of the root namespace.
	meshConfigMap, rootNamespace = "istio", "istio-system"
)

// A proxyConfig has the fields of ProxyConfig that bear on a gateway's traffic.
type proxyConfig struct {
	Topology *topology `json:"gatewayTopology,omitempty"`
	Drain    string    `json:"terminationDrainDuration,omitempty"`
}

type topology struct {
	TrustedProxies int       `json:"numTrustedProxies,omitempty"`
	ProxyProtocol  *struct{} `json:"proxyProtocol,omitempty"`
}

type meshConfig struct {
	Default proxyConfig `json:"defaultConfig"`
}

// only returns what lbsim reads of some YAML. The rest may hold secrets.
func only[T any](text string) string {
	var read T
	if yaml.Unmarshal([]byte(text), &read) != nil {
		return "{"
	}
	kept, _ := json.Marshal(read) // it is plain data
	return string(kept)
}

func durationOf(text string, otherwise time.Duration) time.Duration {
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return d
	}
	return otherwise
}

// readSettings lays the pods' annotation over the mesh's defaults.
func (c *controller) readSettings() {
	var mesh meshConfig
	if m := c.cluster.ConfigMap(rootNamespace, meshConfigMap); m != nil {
		_ = yaml.Unmarshal([]byte(m.Data["mesh"]), &mesh) // istiod too goes on with its defaults
	}
	c.settings = mesh.Default
	const key = annotationPrefix + "config"
	if err := yaml.Unmarshal([]byte(c.Template.Annotations[key]), &c.settings); err != nil {
		c.Failure = "the annotation " + key + " cannot be read"
		c.say(c.ID, finding.Finding{
			Severity: finding.Error,
			Code:     finding.ProvisioningFailed,
			Field:    c.PodField(finding.AnnotationField(key)...),
			Message:  "Istio starts no gateway, because " + c.Failure + ".",
			Fix:      `write it as YAML or JSON, such as {"gatewayTopology": {"numTrustedProxies": 1}}.`,
		})
	}
	c.settings.Topology = cmp.Or(c.settings.Topology, &topology{})
	// Envoy takes new connections while it drains, and is then killed.
	c.Linger = durationOf(c.settings.Drain, 5*time.Second)
	c.readFilters()
}

func (c *controller) say(about provider.Object, f finding.Finding) {
	c.Findings = append(c.Findings, proxies.Finding{About: about, Finding: f})
}

type envoyFilter struct {
	Selector struct {
		Labels map[string]string `json:"labels"`
	} `json:"workloadSelector"`
	Patches []struct {
		Match struct {
			Context string `json:"context"`
		} `json:"match"`
		Patch struct {
			Value struct {
				Name            string `json:"name"`
				ListenerFilters []struct {
					Name string `json:"name"`
				} `json:"listener_filters"`
			} `json:"value"`
		} `json:"patch"`
	} `json:"configPatches"`
}

// readFilters knows one EnvoyFilter, the older way to take a PROXY header. Any other can do anything.
func (c *controller) readFilters() {
	for _, u := range c.cluster.Custom(group, envoyFilterKind) {
		filter, _ := proxies.SpecOf[envoyFilter](u)
		if u.GetNamespace() != c.ID.Namespace && u.GetNamespace() != rootNamespace || !c.hasLabels(filter.Selector.Labels) {
			continue
		}
		unknown := len(filter.Patches) == 0
		for _, p := range filter.Patches {
			names := p.Patch.Value.Name
			for _, f := range p.Patch.Value.ListenerFilters {
				names += f.Name
			}
			switch {
			case strings.HasPrefix(p.Match.Context, "SIDECAR"):
			case strings.Contains(names, "proxy_protocol"):
				c.settings.Topology.ProxyProtocol = &struct{}{}
			default:
				unknown = true
			}
		}
		if unknown {
			f := finding.Warn(finding.NotModelled, nil,
				fmt.Sprintf("EnvoyFilter %s changes Istio's gateway in a way that lbsim does not model.", keyOf(u)),
				"try what it changes on a real cluster; these results leave it out.")
			f.Explains = []finding.Code{finding.ErrorResponse, finding.RedirectLoop, finding.ProxyProtocolMismatch}
			c.say(c.ID, f)
		}
	}
}

func (c *controller) hasLabels(wanted map[string]string) bool { return hasLabels(c.Instance, wanted) }

func hasLabels(in proxies.Instance, wanted map[string]string) bool {
	return labels.ValidatedSetSelector(wanted).Matches(labels.Set(in.Template.Labels))
}
