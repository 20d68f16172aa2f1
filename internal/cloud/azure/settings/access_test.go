package settings

import (
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

func TestAggregateKeepsTheAddressesInTheFewestRanges(t *testing.T) {
	address := func(last byte) netip.Addr { return netip.AddrFrom4([4]byte{198, 51, 100, last}) }
	ranges := rapid.SliceOf(rapid.Custom(func(t *rapid.T) netip.Prefix {
		return netip.PrefixFrom(address(rapid.Byte().Draw(t, "address")), rapid.IntRange(25, 29).Draw(t, "bits")).Masked()
	}))
	rapid.Check(t, func(t *rapid.T) {
		given := ranges.Draw(t, "ranges")
		merged := aggregate(given)
		for last := range 256 {
			holds := func(p netip.Prefix) bool { return p.Contains(address(byte(last))) }
			if slices.ContainsFunc(given, holds) != slices.ContainsFunc(merged, holds) {
				t.Fatalf("%v and %v differ at .%d", given, merged, last)
			}
		}
		for i := 1; i < len(merged); i++ {
			a, b := merged[i-1], merged[i]
			if a.Overlaps(b) || a.Bits() == b.Bits() && netip.PrefixFrom(a.Addr(), a.Bits()-1).Contains(b.Addr()) {
				t.Fatalf("%s and %s could be one", a, b)
			}
		}
	})
}

// FuzzAnnotation gives any annotation any value. The result is an error or settings that are within bounds.
func FuzzAnnotation(f *testing.F) {
	table := Annotations()
	for i := range table {
		for _, text := range []string{"", "true", "7", "-1", "99999999999", "a=b,,", "10.0.0.1/8"} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, row uint8, text string) {
		a := table[int(row)%len(table)]
		svc := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{portKey(a.Key, 80): text}},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "web", Port: 80, NodePort: 30080}}},
		}
		RequestOf(svc)
		reasons := PassedOver(svc, false)
		if a.Unread != nil && reasons != nil {
			reasons[a.Key] = a.Unread(svc, false)
		}
		for key, u := range reasons {
			if (u.Why == "") != (u.Fix == "") {
				t.Errorf("%s=%q: %+v has only one of a reason and a fix", key, text, u)
			}
		}
		listeners, _ := Service{Service: svc}.Listeners(false)
		for _, l := range listeners {
			if p := l.Probe; l.IdleMinutes < 4 || l.IdleMinutes > 100 ||
				p.Name != "" && (p.Interval < 5 || p.Count < 2 || p.Port < 0 || p.Port > 65535) {
				t.Errorf("%s=%q gave %+v", a.Key, text, l)
			}
		}
	})
}
