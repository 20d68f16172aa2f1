package endpoint

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
)

func TestEveryInterfaceTakesAnyHostButNoBrowser(t *testing.T) {
	handler := guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), netip.IPv4Unspecified())
	for origin, want := range map[string]int{"": http.StatusOK, "http://page.example": http.StatusForbidden} {
		request, answer := httptest.NewRequest(http.MethodGet, "http://host.docker.internal:4566/", nil), httptest.NewRecorder()
		request.Header.Set("Origin", origin)
		if handler.ServeHTTP(answer, request); answer.Code != want {
			t.Errorf("Origin %q: status %d, want %d", origin, answer.Code, want)
		}
	}
}
