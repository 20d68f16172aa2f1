//go:build e2e

package ingress_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cucumber/godog"

	"github.com/lbsim/lbsim"
)

func (sc *scenario) defineRequests(s *lbsim.Steps) {
	s.Define(`^I send a "([^"]*)" request to "([^"]*)"$`, func(method, url string) error { return sc.send(1, method, url) })
	s.Define(`^I send a "([^"]*)" request to http://"([^"]*)"/"([^"]*)"$`, func(method, host, path string) error {
		return sc.send(1, method, "http://"+host+"/"+path)
	})
	s.Define(`^I send (\d+) requests to "([^"]*)"$`, func(n int, url string) error { return sc.send(n, http.MethodGet, url) })

	s.Define(`^the response status-code must be (\d+)$`,
		sc.ofResponse("status", func(r *http.Response) string { return strconv.Itoa(r.StatusCode) }))
	s.Define(`^the response proto must be "([^"]*)"$`, sc.ofResponse("protocol", func(r *http.Response) string { return r.Proto }))
	s.Define(`^the request host must be "([^"]*)"$`, sc.ofRequest("host", func(r *http.Request) string { return r.Host }))
	s.Define(`^the request method must be "([^"]*)"$`, sc.ofRequest("method", func(r *http.Request) string { return r.Method }))
	s.Define(`^the request proto must be "([^"]*)"$`, sc.ofRequest("protocol", func(r *http.Request) string { return r.Proto }))
	s.Define(`^the request path must be "/?([^"]*)"$`,
		sc.ofRequest("path", func(r *http.Request) string { return strings.TrimPrefix(r.RequestURI, "/") }))
	s.Define(`^the response must be served by the "([^"]*)" service$`, func(want string) error {
		return sc.judge(true, func(e *lbsim.Exchange) error {
			// Steps call the pods of a Deployment NAME-1, NAME-2 and so on.
			return same("service", e.Pod[:max(0, strings.LastIndex(e.Pod, "-"))], want)
		})
	})
	s.Define(`^the request headers must contain <key> with matching <value>$`, func(table *godog.Table) error {
		return sc.judge(true, func(e *lbsim.Exchange) error { return hasHeaders("request", e.Received.Header, table, "") })
	})
	s.Define(`^the response headers must contain <key> with matching <value>$`, func(table *godog.Table) error {
		return sc.judge(false, func(e *lbsim.Exchange) error { return hasHeaders("response", e.Response.Header, table, sc.waived) })
	})
	s.Define(`^the secure connection must verify the "([^"]*)" hostname$`, sc.verify)
	s.Define(`^all the responses status-code must be (\d+) and the response body should contain the `+
		`IP address of (\d+) different Kubernetes pods$`, sc.spread)
}

func (sc *scenario) send(n int, method, url string) error {
	sc.exchanges = nil
	for range n {
		e, err := sc.follow(method, url)
		if err != nil {
			return err
		}
		sc.exchanges = append(sc.exchanges, e)
	}
	return nil
}

// follow follows redirects, as the suite's client does.
func (sc *scenario) follow(method, url string) (*lbsim.Exchange, error) {
	for range 10 {
		req, err := http.NewRequest(method, url, nil)
		if err != nil {
			return nil, err
		}
		req.Header.Set("User-Agent", "Go-http-client/1.1") // what that client sends
		e, err := sc.world.Send(lbsim.InternetClient, sc.ingress, req)
		if err != nil || e.Response.StatusCode/100 != 3 {
			return e, err
		}
		url = e.Response.Header.Get("Location")
	}
	return nil, errors.New("the redirects do not end")
}

// judge checks each of the latest requests, which must have reached a pod if needsPod is set.
func (sc *scenario) judge(needsPod bool, check func(*lbsim.Exchange) error) error {
	if len(sc.exchanges) == 0 {
		return errors.New("no request has been sent")
	}
	for _, e := range sc.exchanges {
		if needsPod && e.Received == nil {
			return fmt.Errorf("the load balancer answered %d by itself", e.Response.StatusCode)
		}
		if err := check(e); err != nil {
			return err
		}
	}
	return nil
}

func same(what, got, want string) error {
	if got != want {
		return fmt.Errorf("the %s is %s, not %s", what, got, want)
	}
	return nil
}

func (sc *scenario) ofResponse(what string, read func(*http.Response) string) func(string) error {
	return func(want string) error {
		return sc.judge(false, func(e *lbsim.Exchange) error { return same(what, read(e.Response), want) })
	}
}

// ofRequest makes a step about the request as the pod saw it.
func (sc *scenario) ofRequest(what string, read func(*http.Request) string) func(string) error {
	return func(want string) error {
		return sc.judge(true, func(e *lbsim.Exchange) error { return same(what, read(e.Received), want) })
	}
}

// hasHeaders checks a table of keys and values, in which "*" is any value.
func hasHeaders(of string, header http.Header, table *godog.Table, waived string) error {
	for _, row := range table.Rows[1:] {
		key, want := row.Cells[0].Value, row.Cells[1].Value
		switch values := header.Values(key); {
		case key == waived:
		case len(values) == 0:
			return fmt.Errorf("the %s has no header %s", of, key)
		case want != "*" && !slices.Contains(values, want):
			return fmt.Errorf("the %s has %s: %v, not %s", of, key, values, want)
		}
	}
	return nil
}

// verify trusts the scenario's self-signed certificate and no other.
func (sc *scenario) verify(host string) error {
	return sc.judge(false, func(e *lbsim.Exchange) error {
		if e.Response.TLS == nil {
			return errors.New("the connection is not secure")
		}
		served := e.Response.TLS.PeerCertificates[0]
		if trusted, _ := pem.Decode(sc.certificate); trusted == nil || !bytes.Equal(served.Raw, trusted.Bytes) {
			return errors.New("the certificate is not the Secret's")
		}
		return served.VerifyHostname(host)
	})
}

func (sc *scenario) spread(status, pods string) error {
	reached := map[string]bool{}
	if err := sc.judge(true, func(e *lbsim.Exchange) error {
		reached[e.Pod] = true
		return same("status", strconv.Itoa(e.Response.StatusCode), status)
	}); err != nil {
		return err
	}
	return same("number of pods reached", strconv.Itoa(len(reached)), pods)
}
