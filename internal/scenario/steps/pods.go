package steps

import (
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/internal/world"
)

func podSteps() []*Definition {
	return []*Definition{{
		Group:   TheWorld,
		Usage:   `pods "name" on "nodes" listening on port N`,
		Meaning: "Ready pods name-1, name-2 and so on, labelled app: name, that echo on TCP (HTTP) and UDP. A node may repeat.",
		Example: `pods "web" on "node-1, node-2" listening on port 8080`,
		pattern: `pods? Q(pods) on Q(nodes) listening on port N(port)`,
		run: func(w *world.World, c Call) error {
			return w.Fleet.AddPods(c.text("pods"), c.names("nodes"), c.portNumber("port"))
		},
	}, {
		Group: TheWorld,
		Usage: `pods "name" answer "/path" with status N [and body "text"]`,
		Meaning: "That exact path only; the rest stay 200. Like the steps below, it applies to present and future pods of that workload, " +
			"and fails the scenario at its end if it has met no such pod or port.",
		Example: `pods "web" answer "/" with status 404`,
		pattern: `pods? Q(pods) answers? Q(path) with status N(status)(?P<hasBody> and body TEXT(body))?`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			path, status := c.answeredPath(), c.status()
			var body *string
			if c.has("hasBody") {
				body = new(c.text("body"))
			}
			return func(b *echo.Behaviour) { b.SetStatus(path, status, body) }
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" take N seconds to answer "/path"`,
		Meaning: "That exact path only.",
		Example: `pods "web" take 45 seconds to answer "/slow"`,
		pattern: `pods? Q(pods) takes? {duration} to answer Q(path)`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			path, delay := c.answeredPath(), c.duration()
			return func(b *echo.Behaviour) { b.SetDelay(path, delay) }
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" [do not] expect the PROXY protocol [on port N]`,
		Meaning: "A v1 or v2 header is then required. Otherwise a PROXY header gets 400.",
		Example: `pods "web" expect the PROXY protocol`,
		pattern: `pods? Q(pods) (?P<not>do(?:es)? not )?expects? the PROXY protocol(?: on port N(port))?`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			port := c.portOrAll()
			return func(b *echo.Behaviour) { b.SetProxy(port, !c.has("not")) }
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" serve TLS for "host" [on port N]`,
		Meaning: "On every port unless one is named. Otherwise they speak plain HTTP.",
		Example: `pods "web" serve TLS for "www.example.com"`,
		pattern: `pods? Q(pods) serves? TLS for Q(hosts)(?: on port N(port))?`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			cert, port := must(certs.New(c.hosts()...)), c.portOrAll()
			return func(b *echo.Behaviour) {
				b.SetCertificate(port, &cert)
				if port == 0 {
					b.TLSOnly, b.PlainPorts = true, nil
				}
			}
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" do not serve TLS on port N`,
		Meaning: "An exception to an earlier step. A TLS handshake there gets 400.",
		Example: `pods "web" do not serve TLS on port 8080`,
		pattern: `pods? Q(pods) do(?:es)? not serve TLS on port N(port)`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			port := c.portOrAll()
			return func(b *echo.Behaviour) { b.SetPlain(port) }
		}),
	}, {
		Group: TheWorld,
		Usage: `pods "name" speak gRPC|HTTP/2 [on port N]`,
		Meaning: "On every port unless one is named. A gRPC port takes only HTTP/2; an HTTP/2 port takes HTTP/1.1 too. " +
			"Otherwise they speak HTTP/1.1, and HTTP/2 only over TLS.",
		Example: `pods "web" speak gRPC`,
		pattern: `pods? Q(pods) speaks? (?:(?P<grpc>gRPC)|HTTP/2)(?: on port N(port))?`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			port, protocol := c.portOrAll(), echo.HTTP2
			if c.has("grpc") {
				protocol = echo.GRPC
			}
			return func(b *echo.Behaviour) { b.SetProtocol(port, protocol) }
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" close idle connections after N seconds`,
		Meaning: "Their keep-alive timeout, which leaves WebSockets alone. Otherwise, or with 0, they never do.",
		Example: `pods "web" close idle connections after 5 seconds`,
		pattern: `pods? Q(pods) closes? idle connections after {duration}`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			d := c.duration()
			return func(b *echo.Behaviour) { b.KeepAlive = d }
		}),
	}, {
		Group: TheWorld,
		Usage: `pods "name" take N seconds to start listening`,
		Meaning: "Those that start after this step, of which there must be one. " +
			"Without a readiness or startup probe they are Ready before they listen.",
		Example: `pods "web" take 30 seconds to start listening`,
		pattern: `pods? Q(pods) takes? {duration} to start listening`,
		direct: func(s *Scenario, c Call) error {
			if must(s.World()).Fleet.RealNodes() {
				return cloud.Unsupported("lbsim cannot delay an application's start on a real node")
			}
			d := c.duration()
			err := s.behave(c, func(b *echo.Behaviour) { b.StartsIn = d })
			if d > 0 {
				s.unmatched[len(s.unmatched)-1].onlyLater()
			}
			return err
		},
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" keep serving for N seconds after they are told to stop`,
		Meaning: "Otherwise they stop at SIGTERM, which follows preStop.",
		Example: `pods "web" keep serving for 30 seconds after they are told to stop`,
		pattern: `pods? Q(pods) keeps? serving for {duration} after (?:they are|it is) told to stop`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			d := c.duration()
			return func(b *echo.Behaviour) { b.KeepServing = d }
		}),
	}, {
		Group:   TheWorld,
		Usage:   `pods "name" fail|pass their readiness check`,
		Meaning: "The name may be one pod's. A pod that is not ready goes on answering.",
		Example: `pods "web-1" fail their readiness check`,
		pattern: `pods? Q(pods) (?:(?P<fail>fails?)|pass(?:es)?) (?:their|its) readiness check`,
		direct: behave(func(c Call) func(*echo.Behaviour) {
			return func(b *echo.Behaviour) { b.Unready = c.has("fail") }
		}),
	}}
}

// behave makes a step of an edit to the pods' behaviour.
func behave(edit func(Call) func(*echo.Behaviour)) func(*Scenario, Call) error {
	return func(s *Scenario, c Call) error { return s.behave(c, edit(c)) }
}

func (s *Scenario) behave(c Call, edit func(*echo.Behaviour)) error {
	if !c.has("pods") {
		reject(`name the pods, such as "web"`)
	}
	w := must(s.World())
	s.unmatched = append(s.unmatched, newPodStep(w, s.Step, c.text("pods"), c.portOrAll()))
	return w.Change(c.wait, func() error { return w.Fleet.Behave(c.text("pods"), edit) })
}

// portOrAll returns 0 if the step names no port.
func (c Call) portOrAll() uint16 { return uint16(c.numberOr(0, "port", "a port", 1, 65535)) }

// answeredPath is path for a step that sets an answer, which a query would keep from ever being given.
func (c Call) answeredPath() string {
	if path, _, hasQuery := strings.Cut(c.path(), "?"); hasQuery {
		reject("pods answer by the path alone, whatever the query: write %q", path)
	}
	return c.path()
}

func (c Call) path() string {
	if !strings.HasPrefix(c.text("path"), "/") {
		reject("a path begins with a slash: write %q", "/"+c.text("path"))
	}
	return c.text("path")
}

func (c Call) hosts() []string {
	hosts := c.names("hosts")
	if len(hosts) == 0 {
		reject(`name a host, such as "www.example.com"`)
	}
	return hosts
}
