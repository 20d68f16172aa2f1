package azure

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
)

// bundlePassword is the one that the controller puts on every PFX file.
const bundlePassword = "msazure"

// read returns what the configuration is made from, and the Secrets as PFX files by their names on the gateway.
func (g *gatewayController) read(
	ctx context.Context, taken []*networkingv1.Ingress, p *gatewayProperties,
) (agic.Input, map[string]string, error) {
	in := agic.Input{Flags: g.flags, Ingresses: taken, Services: map[string]agic.Service{}, Secrets: map[string]bool{}}
	in.HasPrivate = document{properties: p}.frontend(true) != nil
	for _, c := range p.SSLCertificates {
		in.Certificates = append(in.Certificates, value(c.Name))
	}
	for _, c := range p.TrustedRootCertificates {
		in.Roots = append(in.Roots, value(c.Name))
	}
	bundles := map[string]string{}
	for _, ing := range taken {
		for _, b := range agic.Backends(ing) {
			key := ing.Namespace + "/" + b.Name
			if _, done := in.Services[key]; done {
				continue
			}
			var err error
			if in.Services[key], err = g.readService(ctx, ing.Namespace, b.Name); err != nil {
				return in, nil, err
			}
		}
		for _, entry := range ing.Spec.TLS {
			if entry.SecretName == "" {
				continue
			}
			secret, err := g.kube.CoreV1().Secrets(ing.Namespace).Get(ctx, entry.SecretName, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			} else if err != nil {
				return in, nil, err
			}
			if bundle := g.bundle(secret); bundle != "" {
				in.Secrets[ing.Namespace+"/"+secret.Name], bundles[agic.CertificateName(ing.Namespace, secret.Name)] = true, bundle
			}
		}
	}
	return in, bundles, nil
}

func (g *gatewayController) readService(ctx context.Context, namespace, name string) (agic.Service, error) {
	svc, err := g.kube.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return agic.Service{}, nil
	} else if err != nil {
		return agic.Service{}, err
	}
	endpoints, err := g.kube.DiscoveryV1().EndpointSlices(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name})
	if err != nil {
		return agic.Service{}, err
	}
	read := agic.Service{Service: svc, Slices: endpoints.Items}
	if len(svc.Spec.Selector) == 0 {
		return read, nil
	}
	pods, err := g.kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(svc.Spec.Selector).String()})
	if err == nil && len(pods.Items) > 0 {
		// The newest stands for the one that the controller happens on, because a rollout ends with its like.
		read.Pod = new(slices.MaxFunc(pods.Items, func(a, b corev1.Pod) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
		}))
	}
	return read, err
}

// bundle returns a TLS Secret as a PFX file in base64, or "" if it is none. The same Secret gives the same text.
func (g *gatewayController) bundle(secret *corev1.Secret) string {
	certificate, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	text := string(certificate) + string(key)
	if secret.Type != corev1.SecretTypeTLS {
		return ""
	} else if known, done := g.bundles[text]; done {
		return known
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return ""
	}
	issuers, err := x509.ParseCertificates(slices.Concat(pair.Certificate[1:]...))
	if err != nil {
		return ""
	}
	// The password is public, so stretching it would only take time.
	if pfx, err := pkcs12.Modern2023.WithIterations(1).Encode(pair.PrivateKey, pair.Leaf, issuers, bundlePassword); err == nil {
		g.bundles[text] = base64.StdEncoding.EncodeToString(pfx)
	}
	return g.bundles[text]
}
