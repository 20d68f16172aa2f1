package settings

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzServiceAnnotations(f *testing.F) {
	for _, seed := range []string{``, `null`, `{"ingress":true}`, `{"exposed_ports":{"80":null}}`,
		`{"ports":{"80":"a"}}`, `{"http":"HTTP2"}`, `{"http":1}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		svc, port := &corev1.Service{}, corev1.ServicePort{Name: "http", Port: 80}
		svc.Annotations = map[string]string{string(NEG): value, string(BackendConfigs): value, string(AppProtocols): value}
		if request, err := NEGsOf(svc); err != nil && (request.Ingress || request.ExposedPorts != nil) {
			t.Errorf("a refused annotation asks for %+v", request)
		}
		if name, err := BackendConfigOf(svc, port); err != nil && name != "" {
			t.Errorf("a refused annotation names %q", name)
		}
		if protocol, err := ProtocolOf(svc, port); err == nil && protocol != "HTTP" && protocol != "HTTPS" && protocol != "HTTP2" {
			t.Errorf("accepted the protocol %q", protocol)
		}
	})
}

func FuzzNEGNamesAreValid(f *testing.F) {
	f.Add("default", "web", uint16(80))
	f.Add("a-namespace-whose-name-takes-up-nearly-all-of-the-63-characters",
		"and-a-service-whose-name-is-very-nearly-as-long-as-that-one-too", uint16(65535))
	f.Fuzz(func(t *testing.T, namespace, service string, port uint16) {
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(service)) > 0 {
			t.Skip()
		}
		name := NEGName("0123456789abcdef", namespace, service, int32(port))
		if problems := validation.IsDNS1035Label(name); len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		}
	})
}
