package endpoint

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// RefuseCrossSite answers 403 to a request that a browser makes for another site's page, and reports whether it did.
// Unlike [http.CrossOriginProtection] it refuses GET too, since AWS's query API acts on one.
func RefuseCrossSite(w http.ResponseWriter, r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	// "none" is an address that the user typed.
	return refuseIf(w, site != "" && site != "same-origin" && site != "none" || isElsewhere(r, "Origin"), crossSite)
}

// RefuseForeignHost answers 403 if a server on loopback is called by another name, as after DNS rebinding, and reports whether it did.
func RefuseForeignHost(w http.ResponseWriter, r *http.Request, bound netip.Addr) bool {
	return refuseIf(w, bound.IsLoopback() && !isLoopbackName(r.Host), foreignHost)
}

const (
	crossSite   = "this is a browser's request from another site. Call the server from a command line or an SDK"
	foreignHost = "this server is on loopback, and answers only to localhost or a loopback address. " +
		"To call it by another name, bind it to 0.0.0.0"
)

func guard(next http.Handler, bound netip.Addr) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Over plain HTTP to an address that is not loopback, a browser's GET has only a Referer to tell it by.
		if !RefuseForeignHost(w, r, bound) && !RefuseCrossSite(w, r) && !refuseIf(w, isElsewhere(r, "Referer"), crossSite) {
			next.ServeHTTP(w, r)
		}
	})
}

func refuseIf(w http.ResponseWriter, refused bool, why string) bool {
	if refused {
		http.Error(w, "lbsim: "+why+".", http.StatusForbidden)
	}
	return refused
}

// isElsewhere reports whether a header is there, and is not a URL of the host that is being called.
func isElsewhere(r *http.Request, header string) bool {
	value := r.Header.Get(header)
	from, err := url.Parse(value)
	return value != "" && (err != nil || from.Host == "" || !strings.EqualFold(from.Host, r.Host))
}

// isLoopbackName follows RFC 6761, section 6.3. Only HTTP/1.0 may leave the name out, and no browser does.
func isLoopbackName(host string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	address, err := netip.ParseAddr(name)
	return host == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") || err == nil && address.IsLoopback()
}
