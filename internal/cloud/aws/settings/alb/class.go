package alb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

// The controllers that an IngressClass may name, and the class that the chart makes.
const (
	Controller     = "ingress.k8s.aws/alb"
	AutoController = "eks.amazonaws.com/alb"
	ChartClass     = "alb"
)

// A Cluster is the objects that decide what becomes of Ingresses. They are never changed.
type Cluster struct {
	Flags settings.Cluster
	// Name is the controller's flag --cluster-name.
	Name       string
	Ingresses  []*networkingv1.Ingress
	Classes    []*networkingv1.IngressClass
	Params     []*unstructured.Unstructured
	Namespaces []*corev1.Namespace
	Bindings   []*settings.Binding
	// Service returns nil for one that does not exist.
	Service func(namespace, name string) *corev1.Service
}

// NewCluster sorts objects by kind, and passes over other kinds. Of two with one name the later counts.
func NewCluster(flags settings.Cluster, name string, objects []runtime.Object) Cluster {
	services := map[[2]string]*corev1.Service{}
	c := Cluster{Flags: flags, Name: name, Service: func(namespace, name string) *corev1.Service {
		return services[[2]string{namespace, name}]
	}}
	for _, o := range objects {
		switch o := o.(type) {
		case *networkingv1.Ingress:
			c.Ingresses = append(c.Ingresses, o)
		case *networkingv1.IngressClass:
			c.Classes = slices.Insert(c.Classes, 0, o)
		case *corev1.Namespace:
			c.Namespaces = slices.Insert(c.Namespaces, 0, o)
		case *corev1.Service:
			services[[2]string{o.Namespace, o.Name}] = o
		case *unstructured.Unstructured:
			if settings.IsKind(o, settings.ParamsKind) {
				c.Params = slices.Insert(c.Params, 0, o)
			} else if b, err := settings.ReadBinding(o); settings.IsKind(o, settings.BindingKind) && err == nil {
				c.Bindings = append(c.Bindings, b)
			}
		}
	}
	return c
}

func named[T metav1.Object](all []T, name string) (found T) {
	if i := slices.IndexFunc(all, func(o T) bool { return o.GetName() == name }); i >= 0 {
		return all[i]
	}
	return found
}

// A Member is an Ingress that asks for an Application Load Balancer.
type Member struct {
	*networkingv1.Ingress
	// Auto is true if its class is Auto Mode's.
	Auto bool
	// Params are its class's, and zero if it has none.
	Params Params
	Group  GroupID
	// Settings are its annotations, without those that Auto Mode does not read.
	Settings Annotations
}

// Key is "namespace/name".
func (m *Member) Key() string { return m.Namespace + "/" + m.Name }

// The errors of [Cluster.Classify].
var (
	ErrClass = errors.New("invalid ingress class")
	ErrGroup = errors.New("invalid ingress group")
)

// Annotated reports whether an object has any of the controller's Ingress annotations.
func Annotated(o metav1.Object) bool {
	for key := range o.GetAnnotations() {
		if strings.HasPrefix(key, Prefix) {
			return true
		}
	}
	return false
}

var (
	ownClassName   = regexp.MustCompile(`(^|[-.])(alb|aws|eks)([-.]|$)`)
	otherClassName = regexp.MustCompile(`nginx|traefik|istio|kong|haproxy|contour|envoy|cilium|apisix|ambassador|emissary|gloo|tailscale|` +
		`skipper|caddy|pomerium|ngrok|cloudflare|openshift|azure|webapprouting|^gce`)
	groupName = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*)?[a-z0-9]$`)
)

// SeemsOurs guesses whose an Ingress is when its IngressClass is not there to say.
func SeemsOurs(ing *networkingv1.Ingress) bool {
	class, _ := frontdoor.IngressClass(ing)
	return !otherClassName.MatchString(class) && (Annotated(ing) || ownClassName.MatchString(class))
}

// ClassOf returns the IngressClass that an Ingress names, or else the default one. It is nil if there is neither.
func (c Cluster) ClassOf(ing *networkingv1.Ingress) (*networkingv1.IngressClass, error) {
	if ing.Spec.IngressClassName == nil {
		defaults := slices.DeleteFunc(slices.Clone(c.Classes), func(class *networkingv1.IngressClass) bool {
			return class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] != "true" || class != named(c.Classes, class.Name)
		})
		if len(defaults) > 1 {
			return nil, errors.New("multiple default IngressClasses found")
		}
		return cmp.Or(defaults...), nil
	}
	name := *ing.Spec.IngressClassName
	switch class := named(c.Classes, name); {
	case class != nil:
		return class, nil
	case name == ChartClass && !c.Flags.NoLBC:
		// The chart's class is not stored, so that manifests may bring another of that name.
		return &networkingv1.IngressClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{Controller: Controller},
		}, nil
	}
	return nil, fmt.Errorf("%w: IngressClass.networking.k8s.io %q not found", ErrClass, name)
}

// Classify returns nil for an Ingress that is not for an Application Load Balancer, whether or not the cluster
// runs its controller. With an error the member lacks its group, and perhaps its class's parameters.
// Upstream complains of every class that does not exist; here another controller's is taken to exist elsewhere.
func (c Cluster) Classify(ing *networkingv1.Ingress) (*Member, error) {
	m := &Member{Ingress: ing, Settings: ing.Annotations}
	if class, annotated := ing.Annotations[frontdoor.ClassAnnotation]; annotated {
		if class != ChartClass {
			return nil, nil
		}
		return m, m.findGroup()
	}
	class, err := c.ClassOf(ing)
	switch {
	case err != nil && SeemsOurs(ing):
		m.Auto = c.Flags.NoLBC && !c.Flags.NoAutoMode
		return m, err
	case class == nil || class.Spec.Controller != Controller && class.Spec.Controller != AutoController:
		return nil, nil
	}
	if m.Auto = class.Spec.Controller == AutoController; m.Auto {
		m.Settings = maps.Clone(m.Settings)
		maps.DeleteFunc(m.Settings, func(key, _ string) bool { return NotInAutoMode(Key(key)) })
	}
	if err := c.loadParams(m, class); err != nil {
		return m, fmt.Errorf("%w: %w", ErrClass, err)
	}
	return m, m.findGroup()
}

// NotInAutoMode holds for what the EKS guide's auto-configure-alb lists as not supported.
func NotInAutoMode(k Key) bool {
	return slices.Contains([]Key{GroupName, Shield, Prefix + "waf-acl-id", Prefix + "web-acl-id"}, k) ||
		strings.HasPrefix(string(k), string(ListenerAttributes))
}

func (c Cluster) loadParams(m *Member, class *networkingv1.IngressClass) (err error) {
	ref, group := class.Spec.Parameters, settings.APIVersion(m.Auto).Group
	if ref == nil {
		return nil
	}
	if ptr.Deref(ref.APIGroup, "") != group || ref.Kind != settings.ParamsKind {
		return fmt.Errorf("IngressClass %s references unknown parameters", class.Name)
	}
	i := slices.IndexFunc(c.Params, func(u *unstructured.Unstructured) bool {
		return u.GetName() == ref.Name && u.GroupVersionKind().Group == group
	})
	if i < 0 {
		return fmt.Errorf("%s.%s %q not found", settings.ParamsKind, group, ref.Name)
	}
	if m.Params, err = ReadParams(c.Params[i]); err != nil || m.Params.NamespaceSelector == nil {
		return err
	}
	selector, err := metav1.LabelSelectorAsSelector(m.Params.NamespaceSelector)
	has := labels.Set{corev1.LabelMetadataName: m.Namespace}
	if namespace := named(c.Namespaces, m.Namespace); namespace != nil {
		has = labels.Merge(namespace.Labels, has)
	}
	if err == nil && !selector.Matches(has) {
		return fmt.Errorf("namespaceSelector of IngressClassParams %s mismatch", ref.Name)
	}
	return err
}

func (m *Member) findGroup() error {
	name := m.Settings.Get(GroupName)
	switch {
	case m.Params.Group != nil:
		name = m.Params.Group.Name
	case !m.Settings.Has(GroupName):
		m.Group = GroupID{m.Namespace, m.Name}
		return nil
	}
	switch {
	case !groupName.MatchString(name):
		return fmt.Errorf("%w: groupName must consist of lower case alphanumeric characters, '-' or '.', "+
			"and must start and end with an alphanumeric character", ErrGroup)
	case len(name) > 63:
		return fmt.Errorf("%w: groupName must be no more than 63 characters", ErrGroup)
	}
	m.Group = GroupID{Name: name}
	return nil
}

// Validate refuses what the controller's webhook does (webhooks/networking/ingress_validator.go).
func (c Cluster) Validate(ing *networkingv1.Ingress) error {
	m, _ := c.Classify(ing)
	if m == nil || m.Auto || c.Flags.NoLBC {
		return nil
	}
	if _, annotated := ing.Annotations[frontdoor.ClassAnnotation]; !annotated {
		if _, err := c.ClassOf(ing); err != nil {
			return err
		}
	}
	for _, p := range m.Paths() {
		if p.Backend.Service == nil {
			continue
		}
		key := Conditions + Key(p.Backend.Service.Name)
		if conditions, err := m.conditions(key); err != nil && conditions == nil {
			return err
		} else if err != nil {
			return fmt.Errorf("ignoring Ingress %s since invalid %s annotation: %w", m.Key(), key, err)
		}
	}
	return nil
}
