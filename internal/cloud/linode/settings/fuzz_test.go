package settings

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func FuzzAnnotation(f *testing.F) {
	table := Annotations()
	for i := range table {
		for _, text := range []string{"", "null", "-1", `{"protocol":"https","tls-secret-name":"a"}`,
			`[{"port":80,"tls-secret-name":"a"}]`, `{"allowList":{"ipv4":["10.0.0.0/8"]}}`} {
			f.Add(uint8(i), text, i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, row uint8, text string, legacy bool) {
		a, svc := table[int(row)%len(table)], &corev1.Service{}
		svc.Annotations = map[string]string{strings.Replace(a.Key, "*", "80", 1): text}
		svc.Spec.Ports = []corev1.ServicePort{{Name: "web", Protocol: corev1.ProtocolTCP, Port: 80, NodePort: 30080}}
		if a.Unread != nil {
			if u := a.Unread(svc, legacy); (u.Why == "") != (u.Fix == "") {
				t.Errorf("%s=%q: %+v has only one of a reason and a fix", a.Key, text, u)
			}
		}
		if ports := Ports(svc, legacy); len(ports) > 1 {
			t.Errorf("%s=%q makes one port into %+v", a.Key, text, ports)
		}
		allowed, denied := ACL(svc)
		if _, err := ACLOf(svc); err != nil && len(allowed)+len(denied) > 0 {
			t.Errorf("the refused list %q allows %q and denies %q", text, allowed, denied)
		}
	})
}
