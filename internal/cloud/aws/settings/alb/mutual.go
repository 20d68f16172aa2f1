package alb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/utils/ptr"
)

// mutual takes a trust store as it is named, since the account holds none.
func (m *Member) mutual() (map[int32]*types.MutualAuthenticationAttributes, error) {
	var entries []mutualEntry
	text, modes := m.Settings.Or(MutualTLS, "[]"), map[int32]*types.MutualAuthenticationAttributes{}
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, fmt.Errorf("failed to parse mutualAuthentication configuration from ingress annotation: `%s`: %w", text, err)
	}
	if len(entries) == 0 && m.Settings.Has(MutualTLS) {
		return nil, fmt.Errorf("empty mutualAuthentication configuration from ingress annotation: `%s`", text)
	}
	for _, e := range entries {
		if modes[e.Port] != nil {
			return nil, fmt.Errorf("duplicate mutual authentication attributes configuration on port %d", e.Port)
		}
		if err := e.validate(); err != nil {
			return nil, err
		}
		modes[e.Port] = &types.MutualAuthenticationAttributes{
			Mode: &e.Mode, AdvertiseTrustStoreCaNames: ptr.Deref(e.AdvertiseTrustStoreCaNames, ""),
		}
		if e.Mode == "verify" {
			modes[e.Port].TrustStoreArn, modes[e.Port].IgnoreClientCertificateExpiry = &e.TrustStore,
				cmp.Or(e.IgnoreClientCertificateExpiry, new(false))
		}
	}
	return modes, nil
}

// A mutualEntry is one port's in the annotation mutual-authentication.
type mutualEntry struct {
	Port                             int32
	Mode, TrustStore                 string
	IgnoreClientCertificateExpiry    *bool
	AdvertiseTrustStoreCaNames       *types.AdvertiseTrustStoreCaNamesEnum
	ClientCertificateIdentityFilters []struct{}
}

func (e mutualEntry) validate() error {
	unsupported := func(what string) error {
		return fmt.Errorf("Mutual Authentication mode %s does not support %s for port %d", e.Mode, what, e.Port)
	}
	switch advertise := ptr.Deref(e.AdvertiseTrustStoreCaNames, "off"); {
	case e.Port < 1 || e.Port > 65535:
		return fmt.Errorf("listen port must be within [1, 65535]: %d", e.Port)
	case e.Mode == "":
		return fmt.Errorf("mutualAuthentication mode cannot be empty for port %d", e.Port)
	case !slices.Contains([]string{"off", "passthrough", "verify"}, e.Mode):
		return fmt.Errorf("mutualAuthentication mode value must be among [off, passthrough, verify] for protocol HTTPS port %d : %s",
			e.Port, e.Mode)
	case e.Mode == "verify" && e.TrustStore == "":
		return fmt.Errorf("trustStore is required when mutualAuthentication mode is verify for port %d", e.Port)
	case e.Mode == "verify" && advertise != "on" && advertise != "off":
		return fmt.Errorf(`advertiseTrustStoreCaNames only supports the values "on" and "off" got value %s for port %d`, advertise, e.Port)
	case e.Mode == "verify":
	case e.TrustStore != "":
		return unsupported("trustStore")
	case e.IgnoreClientCertificateExpiry != nil:
		return unsupported("ignoring client certificate expiry")
	case e.AdvertiseTrustStoreCaNames != nil:
		return unsupported("advertiseTrustStoreCaNames")
	case e.ClientCertificateIdentityFilters != nil:
		return unsupported("clientCertificateIdentityFilters")
	}
	return nil
}

func showMutual(l *Listener) string {
	if l.Mutual == nil {
		return ""
	}
	if m := l.Mutual; m.TrustStoreArn != nil {
		return fmt.Sprintf("verify %s, ignoring expiry: %t, advertising: %q",
			*m.TrustStoreArn, *m.IgnoreClientCertificateExpiry, m.AdvertiseTrustStoreCaNames)
	}
	return *l.Mutual.Mode
}
