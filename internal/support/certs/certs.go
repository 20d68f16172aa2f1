// Package certs makes the self-signed certificates that scenarios ask for.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// New returns a certificate for the hosts, of which there must be at least one.
// Its key follows from their names and protects nothing. It is ECDSA, which
// every cloud takes, and valid both on virtual time, which starts in 2000, and today.
func New(hosts ...string) (tls.Certificate, error) {
	secret := sha256.Sum256([]byte("lbsim " + strings.Join(hosts, " ")))
	secret[0] &= 0x7f // below the curve's order
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), secret[:])
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(secret[:8]),
		Subject:      pkix.Name{CommonName: hosts[0]},
		DNSNames:     hosts,
		NotBefore:    time.Date(1999, time.January, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:     time.Date(2099, time.January, 1, 0, 0, 0, 0, time.UTC),
		KeyUsage:     x509.KeyUsageDigitalSignature,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	return sign(template, key)
}

// Secret returns a kubernetes.io/tls Secret that holds cert.
func Secret(namespace, name string, cert tls.Certificate) (*corev1.Secret, error) {
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	if err != nil {
		return nil, err
	}
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeTLS,
		Data: map[string][]byte{
			corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
			corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		},
	}, nil
}

// MostRSABits is past every cloud's limit. A larger key would take too long to make.
const MostRSABits = 4608

// WithRSAKey returns a certificate like cert that has a new RSA key.
func WithRSAKey(cert tls.Certificate, bits int) (tls.Certificate, error) {
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := *cert.Leaf
	template.SignatureAlgorithm, template.PublicKey = x509.SHA256WithRSA, key.Public()
	return sign(&template, key)
}

func sign(template *x509.Certificate, key crypto.Signer) (tls.Certificate, error) {
	// With no source of randomness the signature is deterministic (RFC 6979).
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("no certificate can name %q: %w", template.DNSNames, err)
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
