package sim

import (
	"fmt"
	"net/http"
	"strings"
)

// kubeProxyHealthPort serves /healthz and /livez on every node.
const kubeProxyHealthPort = 10256

// healthServer returns kube-proxy's server for a port, or nil if it has none there.
func (nd *Node) healthServer(port uint16) func(*Conn) {
	switch {
	case nd.proxy.Stopped:
		return nil
	case port == kubeProxyHealthPort:
		return func(c *Conn) { serveHealth(c, nd.answerProxyHealth) }
	case nd.rules.healthPorts[port] != nil:
		return func(c *Conn) { serveHealth(c, nd.answerServiceHealth) }
	}
	return nil
}

type healthAnswer struct {
	status       int
	header, body string
}

func serveHealth(c *Conn, answer func(*Conn, *http.Request) healthAnswer) {
	r := borrowReader(c)
	defer returnReader(r)
	for {
		req, ok := readRequest(c, c, r)
		if !ok {
			return
		}
		a := answer(c, req)
		contentType := "application/json"
		if a.status == http.StatusNotFound {
			contentType = "text/plain; charset=utf-8"
		}
		_, err := fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nX-Content-Type-Options: nosniff\r\n%sContent-Length: %d\r\n\r\n%s",
			a.status, http.StatusText(a.status), contentType, a.header, len(a.body), a.body)
		if err != nil || req.Close {
			return
		}
	}
}

// answerServiceHealth is healthCheckNodePort, which answers on any path with the count of ready local endpoints.
func (nd *Node) answerServiceHealth(c *Conn, _ *http.Request) healthAnswer {
	s := nd.rules.healthPorts[c.Local().Port()]
	if s == nil {
		return healthAnswer{status: http.StatusServiceUnavailable}
	}
	count := len(s.readyOn[nd.proxy.Hostname])
	namespace, name, _ := strings.Cut(s.Name, "/")
	a := healthAnswer{
		status: http.StatusOK,
		header: fmt.Sprintf("X-Load-Balancing-Endpoint-Weight: %d\r\n", count),
		body: fmt.Sprintf("{\n\t\"service\": {\n\t\t\"namespace\": %q,\n\t\t\"name\": "+
			"%q\n\t},\n\t\"localEndpoints\": %d,\n\t\"serviceProxyHealthy\": true\n}",
			namespace, name, count),
	}
	if count > 0 {
		return a
	}
	a.status = http.StatusServiceUnavailable
	hop := Hop{
		Where: nd.config.Name, Cause: NoLocalEndpoints, Subject: s.Name, format: "503: no ready endpoint of service %s is on this node",
	}
	switch {
	case len(s.readyOn[nd.config.Name]) > 0:
		hop.Cause, hop.detail, hop.format = WrongHostname, nd.proxy.Hostname, `503: no local endpoints, since kube-proxy calls this node "%t"`
	case len(s.readyOn) == 0:
		hop.Cause, hop.format = NoEndpoints, "503: service %s has no ready endpoints"
	}
	nd.net.record(c.trace, hop)
	return a
}

// answerProxyHealth is port 10256, where only /healthz tells of a node that is going away (KEP-3836).
func (nd *Node) answerProxyHealth(c *Conn, req *http.Request) healthAnswer {
	switch req.URL.Path {
	case "/livez":
		return healthAnswer{status: http.StatusOK, body: `{"healthy":true}`}
	case "/healthz":
	default:
		return healthAnswer{status: http.StatusNotFound, body: "404 page not found\n"}
	}
	hop := Hop{Where: nd.config.Name, detail: nd.proxy.Hostname}
	switch {
	case nd.proxy.NodeMissing:
		hop.Cause, hop.format = WrongHostname, `503: kube-proxy finds no Node called "%t"`
	case nd.proxy.NodeDraining:
		hop.Cause, hop.format = NodeDraining, "503: the node is being removed"
	default:
		return healthAnswer{status: http.StatusOK, body: `{"nodeEligible":true,"healthy":true}`}
	}
	nd.net.record(c.trace, hop)
	return healthAnswer{status: http.StatusServiceUnavailable, body: `{"nodeEligible":false,"healthy":true}`}
}
