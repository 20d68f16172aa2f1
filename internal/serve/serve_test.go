package serve

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/cloud/aws"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/serve/controller"
	"github.com/lbsim/lbsim/internal/world"
)

const web = `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}},
 spec: {containers: [{name: web, image: web, ports: [{containerPort: 8080}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {%s}},
 spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
`

func webObjects(t *testing.T, annotations string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("web.yaml", fmt.Appendf(nil, web, annotations))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func started(t *testing.T, o Options) *Server {
	t.Helper()
	o.Listen, o.Proxy, o.Speed, o.Seed, o.Setup = "0", "0", 20, 1, world.Setup{Nodes: 3, Zones: 1}
	s, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// get returns the status and the body, or the error.
func get(proxy, target string) string {
	transport := &http.Transport{DisableKeepAlives: true}
	if proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	}
	resp, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Get(target)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

// raw sends bytes to a server, and returns all that it answers.
func raw(t *testing.T, server, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(server, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	go func() { _, _ = io.WriteString(conn, request) }()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func wants(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%.600s", part, got)
		}
	}
}

// awaitWeb returns the address of the Service "web" once its pod answers through the proxy.
func awaitWeb(t *testing.T, s *Server) string {
	t.Helper()
	last := "no address"
	for limit := time.Now().Add(2 * time.Minute); time.Now().Before(limit); time.Sleep(100 * time.Millisecond) {
		if e, err := s.world.Find("service", "web"); err == nil && e.Address() != "" {
			if last = get(s.Proxy, "http://"+e.Address()); strings.HasPrefix(last, "200 web") {
				return e.Address()
			}
		}
	}
	t.Fatalf("the pod never answered: %s", last)
	return ""
}

func TestControllerOverARealSocket(t *testing.T) {
	for _, c := range all.Clouds() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			s := started(t, Options{Cloud: c, Objects: webObjects(t, ""), NoControllers: true})
			time.Sleep(300 * time.Millisecond)
			if made := s.world.Cloud.Created(); len(made) > 0 {
				t.Fatalf("with no controller the cloud holds %v", made)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() {
				ended <- controller.Run(ctx, controller.Config{Cloud: c, Endpoint: s.API, Client: s.world.Client, Dynamic: s.world.Dynamic, Seed: 1})
			}()
			awaitWeb(t, s)
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestManyClientsReachAnInternalBalancer(t *testing.T) {
	t.Parallel()
	s := started(t, Options{Cloud: aws.Definition(), Objects: webObjects(t, `service.beta.kubernetes.io/aws-load-balancer-internal: "true"`)})
	address := awaitWeb(t, s)
	vpc := regexp.MustCompile(`vpc-[0-9a-f]{8,17}`).FindString(get("", s.API+"/?Version=2012-06-01&Action=DescribeLoadBalancers"))
	var clients sync.WaitGroup
	for i := range 64 {
		clients.Go(func() {
			wants(t, get("", fmt.Sprint(s.API, "/?Version=2016-11-15&Action=CreateSecurityGroup&GroupDescription=x&VpcId=",
				vpc, "&GroupName=client-", i)), "200 ", "sg-")
			wants(t, get("", s.API+"/?Version=2012-06-01&Action=DescribeLoadBalancers"), "200 ", address)
			wants(t, get(s.Proxy, "http://"+address), "200 web")
			tunnelled := fmt.Sprintf("CONNECT %s:80 HTTP/1.1\r\nHost: x\r\n\r\nGET / HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n", address)
			wants(t, raw(t, s.Proxy, tunnelled), "200 Connection established", "200 OK", "\r\n\r\nweb")
		})
	}
	clients.Wait()
}

func TestProxyLeadsOnlyIntoTheSimulation(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer outside.Close()
	s := started(t, Options{Cloud: aws.Definition()})
	_, port, _ := net.SplitHostPort(outside.Listener.Addr().String())
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		wants(t, get(s.Proxy, "http://"+host+":"+port), "502 ", "only into the simulated network")
		wants(t, raw(t, s.Proxy, "CONNECT "+host+":"+port+" HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n"), " 502 ", "Proxy-Status: lbsim")
	}
	if reached.Load() {
		t.Error("the proxy reached a real server")
	}
	wants(t, get("", s.Proxy), "400 ", "curl -x")
	wants(t, raw(t, s.Proxy, "CONNECT nowhere HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n"), "give a host and a port")

	closedPort := fmt.Sprintf("http://%s:%d", s.world.Fleet.Nodes()[0].Address, HelloPort)
	wants(t, get(s.Proxy, closedPort), "504 ", "timed out", "SYN", "security group")
}

func TestBadRequestsGetErrorsAndNoCredentialIsLogged(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, c := range all.Clouds() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			s := started(t, Options{Cloud: c, NoControllers: true})
			path := map[string]string{
				"aws": "POST /?Action=DescribeVpcs&Version=2016-11-15&X-Amz-Signature=",
				"azure": "PUT /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg/" +
					"providers/Microsoft.Network/publicIPAddresses/a?api-version=2024-05-01&sig=",
				"gce":    "POST /compute/v1/projects/lbsim-project/global/firewalls?access_token=",
				"linode": "POST /v4/nodebalancers?token=",
			}[c.Name]
			for _, body := range []string{"%zz={[", strings.Repeat("x", 20<<20)} {
				request := fmt.Sprintf("%s%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %[2]s\r\nConnection: "+
					"close\r\nContent-Length: %d\r\n\r\n%s", path, secret, len(body), body)
				wants(t, raw(t, s.API, request), "HTTP/1.1 4")
			}
			wants(t, raw(t, s.API, "\x00nonsense\r\n\r\n"), "400 Bad Request")
			wants(t, raw(t, s.API, "GET / HTTP/1.1\r\nX: "+strings.Repeat("x", 1<<20)+"\r\n\r\n"), "431 ")

			var log strings.Builder
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			if err := s.Run(ctx, &log); err != nil {
				t.Fatal(err)
			}
			if wants(t, log.String(), " api "); strings.Contains(log.String(), secret) {
				t.Errorf("the log holds a credential:\n%s", log.String())
			}
		})
	}
}

func TestClientFiles(t *testing.T) {
	t.Parallel()
	options := func(c cloud.Definition, dir string) Options {
		return Options{Cloud: c, Setup: world.Setup{Nodes: 3, Zones: 1}, Listen: "0", Proxy: "0", Dir: dir, NoControllers: true}
	}
	theirs := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(theirs, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Start(options(aws.Definition(), filepath.Dir(theirs)))
	wants(t, fmt.Sprint(err), "did not write")
	if content, _ := os.ReadFile(theirs); string(content) != "mine" {
		t.Errorf("a user's file now holds %q", content)
	}

	s, err := Start(options(aws.Definition(), ""))
	if err != nil {
		t.Fatal(err)
	}
	config, _ := strings.CutPrefix(s.Env[len(s.Env)-1], "LBSIM_CLOUD_CONFIG=")
	content, _ := os.ReadFile(config)
	wants(t, string(content), "VPC = vpc-")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Dir(config)); !os.IsNotExist(err) {
		t.Errorf("the temporary folder is left: %v", err)
	}
}

func TestPodsAnswerAsSoonAsItHasStarted(t *testing.T) {
	t.Parallel()
	clouds, _ := all.Select("linode")
	s, err := Start(Options{Cloud: clouds[0], Setup: world.Setup{Nodes: 3, Zones: 1}, Listen: "0", Proxy: "0", Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	wants(t, get(s.Proxy, fmt.Sprintf("http://%s:%d", s.world.Fleet.Nodes()[0].Address, HelloPort)), "200 hello")
}

func TestBrowsersAndForeignHostsAreRefused(t *testing.T) {
	t.Parallel()
	s := started(t, Options{Cloud: aws.Definition(), NoControllers: true})
	ask := func(server, target, headers string) string {
		return raw(t, server, "GET "+target+" HTTP/1.1\r\n"+headers+"\r\nConnection: close\r\n\r\n")
	}
	const create, list = "/?Version=2016-11-15&Action=CreateVpc&CidrBlock=10.99.0.0/16", "/?Version=2016-11-15&Action=DescribeVpcs"
	for _, headers := range []string{
		"Host: rebound.example", "Host: 127.0.0.1.example:80", "Host: 0.0.0.0",
		"Host: localhost\r\nSec-Fetch-Site: cross-site", "Host: localhost:1\r\nSec-Fetch-Site: same-site",
		"Host: localhost:1\r\nOrigin: http://localhost:2", "Host: localhost\r\nOrigin: null",
	} {
		wants(t, ask(s.API, create, headers), "403 ", "lbsim: ")
		wants(t, ask(s.Proxy, "/", headers), "403 ", "lbsim: ")
	}
	wants(t, ask(s.API, create, "Host: localhost\r\nReferer: http://page.example/"), "403 ")
	wants(t, ask(s.Proxy, "http://web.example/", "Host: web.example\r\nOrigin: http://page.example"), "403 ")
	wants(t, ask(s.Proxy, "http://web.example/", "Host: web.example"), "502 ", "no load balancer has that name")
	for _, headers := range []string{
		"Host: localhost:4566", "Host: [::1]:4566", "Host: 127.0.0.2", "Host: ec2.localhost",
		"Host: localhost\r\nSec-Fetch-Site: none", "Host: localhost:1\r\nOrigin: http://localhost:1",
	} {
		answer := ask(s.API, list, headers)
		if wants(t, answer, "200 OK"); strings.Contains(answer, "10.99.0.0") {
			t.Fatal("a refused request made a VPC")
		}
	}
}
