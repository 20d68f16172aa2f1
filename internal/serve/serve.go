// Package serve runs a world on the real clock for other programs: its cloud's
// API on one port, and on another a proxy into its network.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cluster"
	"github.com/lbsim/lbsim/internal/kube/fleet"
	"github.com/lbsim/lbsim/internal/kube/manifest"
	"github.com/lbsim/lbsim/internal/serve/endpoint"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
)

// Without manifests, every node runs a pod of HelloName, behind HelloPort.
const (
	HelloName = "hello"
	HelloPort = 30080
)

// Options say what to serve, and where.
type Options struct {
	Cloud cloud.Definition
	Setup world.Setup
	// Listen and Proxy are addresses as [endpoint.ParseAddress] reads them.
	Listen, Proxy string
	// Dir is for the clients' files. If it is empty, a temporary folder lasts as long as the server.
	Dir     string
	Objects []manifest.Object
	// Cluster is nil for the embedded one.
	Cluster cluster.Cluster
	// NoControllers leaves Services and Ingresses to another process.
	NoControllers bool
	Speed         float64
	Seed          uint64
}

// A Server is a world that is being served.
type Server struct {
	// API and Proxy are URLs.
	API, Proxy string
	// Env holds the KEY=value pairs that point clients at the server.
	Env []string

	world   *world.World
	closers []func() error
}

// Start returns once the API answers, the objects are applied and their pods have started. If it fails, it leaves nothing behind.
func Start(o Options) (*Server, error) {
	s := &Server{}
	if err := s.start(o); err != nil {
		if closing := s.Close(); closing != nil {
			err = errors.Join(err, closing)
		}
		return nil, err
	}
	return s, nil
}

func (s *Server) start(o Options) error {
	api, err := endpoint.Listen(o.Listen)
	if err != nil {
		return fmt.Errorf("the API: %w", err)
	}
	s.API, s.closers = api.URL(), append(s.closers, api.Close)
	listener, address, err := endpoint.Bind(o.Proxy)
	if err != nil {
		return fmt.Errorf("the proxy: %w", err)
	}
	s.Proxy = "http://" + address.String()
	s.closers = append(s.closers, func() error { _ = listener.Close(); return nil }) // its server may have closed it

	w, err := world.New(world.Config{
		Cloud: o.Cloud, Setup: o.Setup, Seed: o.Seed,
		Cluster: o.Cluster, RealClock: true, Speed: o.Speed, Bare: true,
	})
	if err != nil {
		return err
	}
	s.world, s.closers = w, append(s.closers, w.Close)
	door, err := newProxy(w)
	if err != nil {
		return err
	}
	if err := s.configure(api, o.Dir); err != nil {
		return fmt.Errorf("writing the clients' files: %w", err)
	}
	if !o.NoControllers {
		if err := w.StartControllers(); err != nil {
			return err
		}
	}
	if err := s.populate(o.Objects); err != nil {
		return err
	}
	// A client that knows the ports may have called already. It waits: for the machines at the API, and for the pods at the proxy.
	api.Serve(w.Cloud)
	if err := s.awaitPods(); err != nil {
		return err
	}
	s.closers = append(s.closers, door.serve(listener))
	return nil
}

func (s *Server) configure(api *endpoint.Server, dir string) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "lbsim-serve-"); err != nil {
			return err
		}
		s.closers = append(s.closers, func() error { return os.RemoveAll(dir) })
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A cloud's files have names such as "credentials", which must never replace real ones.
	if present, err := os.ReadDir(dir); err != nil {
		return err
	} else if len(present) > 0 && !slices.ContainsFunc(present, func(e os.DirEntry) bool { return e.Name() == manifest.ServeMarker }) {
		return fmt.Errorf("%s holds files that lbsim did not write\n  fix: name a folder that is new or empty", prose.Line(dir))
	}
	if err := endpoint.WriteFile(filepath.Join(dir, manifest.ServeMarker), nil); err != nil {
		return err
	}
	config, err := api.Configure(s.world.Cloud, dir)
	if err != nil {
		return err
	}
	s.Env = append(config.Env, "LBSIM_ENDPOINT="+s.API, "LBSIM_PROXY="+s.Proxy)
	if config.ControllerConfig != "" {
		s.Env = append(s.Env, "LBSIM_CLOUD_CONFIG="+config.ControllerConfig)
	}
	if s.world.Kubeconfig == nil {
		return nil
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	s.Env = append(s.Env, "KUBECONFIG="+kubeconfig)
	return endpoint.WriteFile(kubeconfig, s.world.Kubeconfig)
}

func (s *Server) populate(objects []manifest.Object) error {
	w := s.world
	if err := w.AcceptAnyProtocol(); err != nil {
		return err
	}
	if len(objects) > 0 {
		err := w.Apply(objects...)
		if rejection, ok := errors.AsType[*world.Rejection](err); ok {
			return rejection.Object.Refusal(rejection.Err)
		}
		return err
	}
	const podPort = 8080
	var nodes []string
	for _, node := range w.Fleet.Nodes() {
		nodes = append(nodes, node.Name)
	}
	if err := w.Fleet.AddPods(HelloName, nodes, podPort); err != nil {
		return err
	}
	return w.Create(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: HelloName, Namespace: metav1.NamespaceDefault},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Selector: map[string]string{"app": HelloName},
			Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(podPort), NodePort: HelloPort}},
		},
	})
}

// awaitPods returns once the pods that have a node have started, and kube-proxy has had time to see them.
// It does not wait for readiness probes or load balancers, which are what a client comes to watch.
func (s *Server) awaitPods() error {
	const poll, longest = 50 * time.Millisecond, 10 * time.Second
	w := s.world
	starting := func(p fleet.PodInfo) bool { return p.Node != "" && p.Host == nil && !p.Gone }
	for limit := w.Now() + longest; w.Now() < limit && slices.ContainsFunc(w.Fleet.Pods(), starting); {
		if err := w.Pass(poll); err != nil {
			return err
		}
	}
	w.Quiesce()
	err := w.Pass(w.Fleet.ProxyLag() + poll)
	w.Quiesce()
	return err
}

// Run writes what happens to log until ctx ends. It fails if the world breaks.
func (s *Server) Run(ctx context.Context, log io.Writer) error {
	return (&journal{world: s.world, out: log, addresses: map[string]string{}}).follow(ctx)
}

// Close stops everything. It must not be called during Run.
func (s *Server) Close() error {
	var errs []error
	for _, closer := range slices.Backward(s.closers) {
		errs = append(errs, closer())
	}
	s.closers = nil
	return errors.Join(errs...)
}
