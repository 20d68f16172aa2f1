package input

import (
	"crypto/rsa"
	"crypto/tls"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/support/certs"
)

func dataOf(secret *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	return data
}

// KeyPair describes the usable certificate and key in a Secret. RSABits is 0 unless the key is RSA and larger than every cloud takes.
func KeyPair(o manifest.Object) (hosts []string, rsaBits int, usable bool) {
	const takenEverywhere = 4096
	if !is(o, "Secret") {
		return nil, 0, false
	}
	data := dataOf(as[corev1.Secret](o))
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, 0, false
	}
	hosts = slices.DeleteFunc(slices.Clone(pair.Leaf.DNSNames), func(name string) bool {
		return len(validation.IsDNS1123Subdomain(strings.ToLower(strings.TrimPrefix(name, "*.")))) > 0
	})
	if len(hosts) == 0 {
		hosts = []string{"example.com"}
	}
	if key, ok := pair.Leaf.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() > takenEverywhere {
		rsaBits = min(key.N.BitLen(), certs.MostRSABits)
	}
	return hosts, rsaBits, true
}
