package proxies

import (
	"crypto/tls"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/support/certs"
)

// keyPairs spares each translation the parsing of every key, and lets two that are alike compare equal at once.
var keyPairs sync.Map

func remembered(key string, read func() (tls.Certificate, error)) *tls.Certificate {
	known, ok := keyPairs.Load(key)
	if !ok {
		var usable *tls.Certificate
		if pair, err := read(); err == nil {
			usable = &pair
		}
		known, _ = keyPairs.LoadOrStore(key, usable)
	}
	return known.(*tls.Certificate)
}

// Certificate returns the key pair in a Secret, or nil if there is no such Secret or it holds none.
func (c *Cluster) Certificate(namespace, name string) *tls.Certificate {
	secret := c.Secret(namespace, name)
	if secret == nil {
		return nil
	}
	chain, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	return remembered(string(chain)+"\x00"+string(key), func() (tls.Certificate, error) { return tls.X509KeyPair(chain, key) })
}

// SelfSigned returns a certificate such as a proxy makes for itself. The first name, which must be ASCII, is its subject.
func SelfSigned(names ...string) *tls.Certificate {
	return remembered(strings.Join(names, ","), func() (tls.Certificate, error) { return certs.New(names...) })
}

// Covers reports whether a certificate names a host, which may be a wildcard.
func Covers(cert *tls.Certificate, host string) bool {
	return cert.Leaf.VerifyHostname(strings.Replace(host, "*", frontdoor.MadeUp, 1)) == nil ||
		strings.EqualFold(cert.Leaf.Subject.CommonName, host)
}
