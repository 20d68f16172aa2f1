package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const frozen = "field is immutable when `immutable` is set"

func defaultSecret(s *corev1.Secret) {
	defaultZero(&s.Type, corev1.SecretTypeOpaque)
	for key, value := range s.StringData {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		s.Data[key] = []byte(value)
	}
	s.StringData = nil
}

// secret never puts a value in an error.
func (r *report) secret(s, old *corev1.Secret) {
	at := field.NewPath("data")
	if dataKeys(r, at, s.Data) > corev1.MaxSecretSize {
		r.add(field.TooLong(at, "", corev1.MaxSecretSize))
	}
	needs := map[corev1.SecretType][]string{
		corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
		corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
		corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
		corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
	}
	for _, key := range needs[s.Type] {
		_, has := s.Data[key]
		r.requiredIf(!has, at.Key(key), "")
	}
	if old != nil {
		r.immutable(field.NewPath("type"), s.Type, old.Type)
		r.frozenData(s.Immutable, old.Immutable, equality.Semantic.DeepEqual(s.Data, old.Data))
	}
}

func (r *report) configMap(c, old *corev1.ConfigMap) {
	if dataKeys(r, field.NewPath("data"), c.Data)+dataKeys(r, field.NewPath("binaryData"), c.BinaryData) > corev1.MaxSecretSize {
		r.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
	if old != nil {
		r.frozenData(c.Immutable, old.Immutable, maps.Equal(c.Data, old.Data) && equality.Semantic.DeepEqual(c.BinaryData, old.BinaryData))
	}
}

// dataKeys checks the keys and returns the size of the values.
func dataKeys[V string | []byte](r *report, at *field.Path, data map[string]V) (size int) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		r.invalid(at.Key(key), key, validation.IsConfigMapKey(key)...)
		size += len(data[key])
	}
	return size
}

func (r *report) frozenData(immutable, wasImmutable *bool, sameData bool) {
	if ptr.Deref(wasImmutable, false) {
		r.forbiddenIf(!ptr.Deref(immutable, false), field.NewPath("immutable"), frozen)
		r.forbiddenIf(!sameData, field.NewPath("data"), frozen)
	}
}
