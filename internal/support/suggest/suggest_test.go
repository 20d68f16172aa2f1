package suggest_test

import (
	"testing"

	"github.com/lbsim/lbsim/internal/support/suggest"
)

func TestNearest(t *testing.T) {
	fields := []string{"port", "ports", "targetPort", "externalTrafficPolicy", "internalTrafficPolicy"}
	for word, want := range map[string]string{
		"prot": "port", "targetport": "targetPort", "externalTraficPolicy": "externalTrafficPolicy", "selector": "", "": "",
	} {
		if got, _ := suggest.Nearest(word, fields); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
