package gce_test

import (
	"net/http"
	"testing"

	"google.golang.org/api/certificatemanager/v1"
	"google.golang.org/api/networksecurity/v1"
	"google.golang.org/api/option"

	"github.com/lbsim/lbsim/fakecloud"
)

func TestTrustResources(t *testing.T) {
	run(t, func(r *rig) {
		const parent = "projects/" + project + "/locations/global"
		client := option.WithHTTPClient(&http.Client{Transport: fakecloud.Transport(r.cloud)})
		manager, err := certificatemanager.NewService(r.Context(), client, option.WithEndpoint("http://cloud.invalid/certificatemanager/"))
		r.ok(err)
		security, err := networksecurity.NewService(r.Context(), client, option.WithEndpoint("http://cloud.invalid/networksecurity/"))
		r.ok(err)
		own, policies := manager.Projects.Locations, security.Projects.Locations.ServerTlsPolicies
		trusting := func(text string) *certificatemanager.TrustConfig {
			return &certificatemanager.TrustConfig{
				TrustStores: []*certificatemanager.TrustStore{{TrustAnchors: []*certificatemanager.TrustAnchor{{PemCertificate: text}}}},
			}
		}
		pair := r.certificate("ca", "ca.example")
		policy := &networksecurity.ServerTlsPolicy{MtlsPolicy: &networksecurity.MTLSPolicy{ClientValidationTrustConfig: parent +
			"/trustConfigs/ca"}}

		r.refused(errorOf(policies.Create(parent, policy).ServerTlsPolicyId("clients")), "404 notFound")
		r.refused(errorOf(own.TrustConfigs.Create(parent, trusting("nonsense")).TrustConfigId("ca")), "400 invalid")
		r.ok(errorOf(own.TrustConfigs.Create(parent, trusting(pair.Certificate)).TrustConfigId("ca")))
		r.ok(errorOf(policies.Create(parent, policy).ServerTlsPolicyId("clients")))
		r.equal("name", get(r, policies.List(parent)).ServerTlsPolicies[0].Name, parent+"/serverTlsPolicies/clients")
		r.refused(errorOf(own.TrustConfigs.Delete(parent+"/trustConfigs/ca")), "being used by")
		r.ok(errorOf(policies.Delete(parent + "/serverTlsPolicies/clients")))
		r.ok(errorOf(own.TrustConfigs.Delete(parent + "/trustConfigs/ca")))

		secret := &certificatemanager.SelfManagedCertificate{PemCertificate: pair.Certificate, PemPrivateKey: pair.PrivateKey}
		r.ok(errorOf(own.Certificates.Create(parent, &certificatemanager.Certificate{SelfManaged: secret}).CertificateId("own")))
		r.equal("the key that is listed", get(r, own.Certificates.List(parent)).Certificates[0].SelfManaged.PemPrivateKey, "")
		r.equal("what is left", len(r.cloud.Created()), 1)
	})
}
