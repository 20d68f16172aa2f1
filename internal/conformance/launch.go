package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/scenario/suite"
	"github.com/lbsim/lbsim/internal/serve/endpoint"
	"github.com/lbsim/lbsim/internal/support/child"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/provider"
)

// A controllerFault says that the controller has crashed or does nothing.
type controllerFault string

func (f controllerFault) Error() string { return string(f) }

// A launcher starts the controller for each world of a run.
type launcher struct {
	Controller
	giveUp context.CancelCauseFunc
	// givenUp is the fault for which the run was.
	givenUp atomic.Pointer[controllerFault]
	// worked is true once the controller has given any object a status or an event.
	worked atomic.Bool
	faults atomic.Int32

	mu   sync.Mutex
	logs map[string]string
}

// Replace has a world run the controller in place of lbsim's model of it.
func (c Controller) Replace(config *world.Config) {
	if c.withGateways != nil {
		c.withGateways[Place(suite.Scenario{})] = true
	}
	l := &launcher{Controller: c, giveUp: func(error) {}}
	l.configure(suite.Job{}, config)
}

func (l *launcher) configure(job suite.Job, config *world.Config) {
	place := Place(job.Scenario)
	// The log of an earlier attempt stands until this one has a controller.
	forget := sync.OnceFunc(func() { l.editLog(place, func(string) string { return "" }) })
	start := func(ctx context.Context, w *world.World, env provider.Env) (world.Running, error) {
		forget()
		r := &running{launcher: l, place: place, calls: newCalls()}
		if err := r.start(ctx, w, env); err != nil {
			r.Stop()
			return nil, fmt.Errorf("starting the controller: %w", err)
		}
		return r, nil
	}
	config.External = map[string]world.External{l.replaces.Name: start}
}

func (l *launcher) editLog(place string, edit func(string) string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.logs == nil {
		l.logs = map[string]string{}
	}
	l.logs[place] = edit(l.logs[place])
}

func (l *launcher) logOf(s suite.Scenario) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.logs[Place(s)]
}

// progress tells how far a controller has come with the objects that are its to take.
type progress interface {
	// waiting says what it has yet to answer. Attempts whose end may have gone untold are over after a long silence.
	waiting(longSilence bool) []string
	stop()
}

// running is one life of the controller. Both of its APIs are relayed, so that its calls can be seen.
type running struct {
	*launcher
	place, dir string
	ctx        context.Context
	servers    []*endpoint.Server
	process    *child.Process
	calls      *calls
	progress   progress
	uninstall  func() error
	fault      error
}

func (r *running) start(ctx context.Context, w *world.World, env provider.Env) (err error) {
	r.ctx = ctx
	if r.dir, err = os.MkdirTemp("", "lbsim-controller-"); err != nil {
		return err
	}
	cloudAPI, err := r.relay(&url.URL{Scheme: "http"}, "", r.calls.toCloud(env.HTTP.Transport))
	if err != nil {
		return err
	}
	config, err := cloudAPI.Configure(w.Cloud, r.dir)
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(r.dir, "kubeconfig")
	if err := r.relayKubernetes(w.Kubeconfig, kubeconfig); err != nil {
		return err
	}
	args, readLog, err := r.follow(ctx, w, env, config)
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("{kubeconfig}", kubeconfig, "{cloud-config}", config.ControllerConfig, "{endpoint}", cloudAPI.URL())
	for _, arg := range r.Command[1:] {
		args = append(args, fill.Replace(arg))
	}
	if r.process, err = child.Start("", append(config.Env, "KUBECONFIG="+kubeconfig, "HOME="+r.dir), r.Command[0], args...); err != nil {
		return err
	}
	if readLog != nil {
		r.process.Follow(readLog)
	}
	context.AfterFunc(ctx, r.process.Kill)
	return nil
}

// follow sets r.progress. It returns any arguments that this takes, and what reads the log, if anything does.
func (r *running) follow(
	ctx context.Context, w *world.World, env provider.Env, config cloud.ClientConfig,
) (args []string, readLog func(string), err error) {
	// Whose work its events and its log report.
	working := env.OnWork
	env.OnReconcile = func(o provider.Object) func(error) {
		return working(provider.Work{Controller: r.replaces.Name, Object: o})
	}
	switch {
	case r.source != nil:
		return r.installLBC(ctx, w, env, config.Network)
	case r.manager:
		r.progress, err = watchServices(ctx, w.Cloud, env, &r.worked)
		return nil, nil, err
	}
	syncs := newSyncs(env, &r.worked)
	r.progress = syncs
	return nil, syncs.read, nil
}

// relay serves, on loopback, the requests under a prefix by sending them to target.
func (r *running) relay(target *url.URL, prefix string, transport http.RoundTripper) (*endpoint.Server, error) {
	server, err := endpoint.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.servers = append(r.servers, server)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host = target.Scheme, target.Host
			p.Out.URL.RawQuery = p.In.URL.RawQuery
		},
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		// A reply that a scenario has the cloud lose is a connection that ends.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server.Serve(http.StripPrefix(prefix, proxy))
	return server, nil
}

func (r *running) relayKubernetes(kubeconfig []byte, file string) error {
	if kubeconfig == nil {
		return errors.New("this cluster cannot be used by another process: use --cluster envtest")
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	transport, transportErr := rest.TransportFor(config)
	target, urlErr := url.Parse(config.Host)
	if err := errors.Join(transportErr, urlErr); err != nil {
		return err
	}
	// The relay adds the credentials, so its path is a secret.
	secret := "/" + rand.Text()
	server, err := r.relay(target, secret, r.calls.toKubernetes(transport))
	if err != nil {
		return err
	}
	const name = "lbsim"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server.URL() + secret}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name}},
		CurrentContext: name,
	}, file)
}

func (r *running) Busy() ([]string, error) {
	if r.fault != nil || r.ctx.Err() != nil {
		return nil, r.fault
	}
	if status := r.process.Status(); status != "" {
		return nil, r.fail("the controller has crashed (" + status + ")")
	}
	silence := r.calls.listen(r.process.Runnable())
	work := r.progress.waiting(silence > r.Patience)
	if !r.calls.watching.Load() {
		work = []string{"it has not begun to watch Services"}
	}
	if len(work) > 0 && silence > r.Patience {
		return work, r.fail(fmt.Sprintf("the controller has done nothing for %s, and %s", r.Patience, work[0]))
	}
	if silence < quiet {
		work = append(work, "the controller is making API calls")
	}
	return work, nil
}

// fail gives up the whole run on a controller that fails again and again without ever having worked.
func (r *running) fail(what string) error {
	const logLines, chances = 15, 3
	fault := controllerFault(what + "; its log ends:" + r.process.LastLines(logLines))
	if r.fault = fault; r.faults.Add(1) >= chances && !r.worked.Load() {
		r.givenUp.CompareAndSwap(nil, &fault)
		r.giveUp(cloud.Unsupported("the run was given up, since the controller never got to work"))
	}
	return r.fault
}

func (r *running) Stop() {
	if r.process != nil {
		r.process.Kill()
		r.editLog(r.place, func(earlier string) string { return earlier + r.process.Output() })
	}
	for _, server := range r.servers {
		_ = server.Close()
	}
	if r.progress != nil {
		r.progress.stop()
	}
	if r.uninstall != nil {
		// Whatever next writes to the cluster then fails, and says which webhook is in its way.
		_ = r.uninstall()
	}
	_ = os.RemoveAll(r.dir)
}
