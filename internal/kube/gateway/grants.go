package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/provider"
)

// A Reference is from an object of one of the API's kinds to one that may be in another namespace.
type Reference struct {
	FromKind, From string
	// Group is empty for a built-in kind.
	Group, Kind, Namespace, Name string
	// Field is where it is written.
	Field []string
}

func referTo(
	group *v1.Group, kind *v1.Kind, namespace *v1.Namespace, name v1.ObjectName, fromKind, from string, field []string,
) Reference {
	return Reference{
		FromKind: fromKind, From: from, Field: field, Group: string(ptr.Deref(group, "")), Kind: string(ptr.Deref(kind, "")),
		Namespace: string(ptr.Deref(namespace, v1.Namespace(from))), Name: string(name),
	}
}

func (r Reference) is(kind string) bool { return r.Group == "" && r.Kind == kind }

func (r Reference) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// Grant returns what allows it, in the namespace of its target.
func (r Reference) Grant() v1.ReferenceGrantSpec {
	return v1.ReferenceGrantSpec{
		From: []v1.ReferenceGrantFrom{{Group: v1.GroupName, Kind: v1.Kind(r.FromKind), Namespace: v1.Namespace(r.From)}},
		To:   []v1.ReferenceGrantTo{{Group: v1.Group(r.Group), Kind: v1.Kind(r.Kind), Name: new(v1.ObjectName(r.Name))}},
	}
}

// Permits reports whether a reference stays in its namespace, or has a ReferenceGrant.
func (o *Objects) Permits(r Reference) bool {
	wanted := r.Grant()
	for _, grant := range o.Grants {
		from, to := false, false
		for _, f := range grant.Spec.From {
			from = from || f == wanted.From[0]
		}
		for _, t := range grant.Spec.To {
			to = to || string(t.Group) == r.Group && string(t.Kind) == r.Kind && ptr.Deref(t.Name, v1.ObjectName(r.Name)) == v1.ObjectName(r.Name)
		}
		if grant.Namespace == r.Namespace && from && to {
			return true
		}
	}
	return r.From == r.Namespace
}

// NotPermitted is the reason for a reference without a grant, in every kind of condition.
const NotPermitted = string(v1.RouteReasonRefNotPermitted)

// forbidden returns nil for a reference that is permitted.
func (o *Objects) forbidden(r Reference) *Fault {
	if o.Permits(r) {
		return nil
	}
	id := provider.Object{Kind: "referencegrant", Namespace: r.Namespace, Name: r.Name + "-from-" + r.From}
	return NewFault(NotPermitted, r.Field,
		fmt.Sprintf("%s is in another namespace, and no ReferenceGrant there lets a %s in %q use it.", r, r.FromKind, r.From),
		fmt.Sprintf(`add a ReferenceGrant in namespace %q with spec: {from: [{group: %s, kind: `+
			`%s, namespace: %s}], to: [{group: %q, kind: %s, name: %s}]}.`,
			r.Namespace, v1.GroupName, r.FromKind, r.From, r.Group, r.Kind, r.Name)).
		With(id, finding.Set(nil, map[string]any{
			"apiVersion": v1.GroupVersion.String(), "kind": GrantKind,
			"metadata": map[string]string{"name": id.Name, "namespace": id.Namespace}, "spec": r.Grant(),
		}))
}

// usable spares each resolution the parsing of every key.
var usable sync.Map

// keyPair returns the Secret that a reference names. Invalid is the reason if it is missing or holds none.
func (o *Objects) keyPair(r Reference, invalid string) (*corev1.Secret, *Fault) {
	if !r.is("Secret") {
		return nil, NewFault(invalid, r.Field,
			fmt.Sprintf("A certificate must be a Secret, and this one is a %s of the group %q.", r.Kind, r.Group),
			"name a Secret, and leave group out.")
	} else if fault := o.forbidden(r); fault != nil {
		return nil, fault
	}
	secret := o.Secret(r.Namespace, r.Name)
	if secret == nil {
		return nil, NewFault(invalid, r.Field, fmt.Sprintf("There is no %s.", r), "create it, or correct the name.")
	}
	chain, private := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	good, known := usable.Load(string(chain) + "\x00" + string(private))
	if !known {
		_, err := tls.X509KeyPair(chain, private)
		good, _ = usable.LoadOrStore(string(chain)+"\x00"+string(private), err == nil)
	}
	if !good.(bool) {
		return nil, NewFault(invalid, r.Field, fmt.Sprintf("%s holds no usable certificate and key.", r), "give it tls.crt and tls.key, in PEM.")
	}
	return secret, nil
}

// RootsKey is that of the certificates in a ConfigMap or a Secret, and HiddenRoots stands there for some that lbsim check does not keep.
const RootsKey, HiddenRoots = "ca.crt", "redacted"

// hiddenInSecret is what lbsim check leaves of a Secret's value.
const hiddenInSecret = "{}"

// roots returns the PEM that some references hold, or "" if any is hidden. WrongKind is the reason for one that is no ConfigMap or Secret.
func (o *Objects) roots(refs []Reference, wrongKind string) (all string, fault *Fault) {
	hidden := false
	for _, r := range refs {
		var text string
		if m := o.ConfigMap(r.Namespace, r.Name); r.is("ConfigMap") && m != nil {
			text = m.Data[RootsKey]
		} else if secret := o.Secret(r.Namespace, r.Name); r.is("Secret") && secret != nil {
			text = string(secret.Data[RootsKey])
		}
		switch {
		case !r.is("ConfigMap") && !r.is("Secret"):
			return "", NewFault(wrongKind, r.Field, fmt.Sprintf("A CA certificate cannot come from a %s.", r.Kind), "name a ConfigMap.")
		case !o.Permits(r):
			return "", o.forbidden(r)
		case text == HiddenRoots || text == hiddenInSecret:
			hidden = true
		case !x509.NewCertPool().AppendCertsFromPEM([]byte(text)):
			return "", NewFault(v1.ListenerReasonInvalidCACertificateRef, r.Field,
				fmt.Sprintf("There is no %s with a certificate under %s.", r, RootsKey),
				"put the CA's certificate there, in PEM.")
		}
		all += text + "\n"
	}
	if hidden {
		return "", nil
	}
	return all, nil
}
