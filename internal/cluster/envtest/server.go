package envtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/lbsim/lbsim/internal/cluster/realapi"
	"github.com/lbsim/lbsim/internal/support/child"
)

const loopback = "127.0.0.1"

// A server is one etcd and one kube-apiserver.
type server struct {
	dir             string
	etcd, apiserver *child.Process
	api             *realapi.API
	kubeconfig      []byte
	version         string
}

var errEnded = errors.New("has ended")

// startServer tries again if a program ends at once: a port that was free may have been taken since.
func startServer(ctx context.Context, assets string) (_ *server, err error) {
	const tries = 3
	for range tries {
		s := &server{}
		if err = s.start(ctx, assets); err == nil {
			return s, nil
		}
		if err = errors.Join(err, s.stop()); !errors.Is(err, errEnded) {
			break
		}
	}
	return nil, err
}

func (s *server) start(ctx context.Context, assets string) (err error) {
	if s.dir, err = os.MkdirTemp("", "lbsim-envtest-"); err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	config, err := s.writeCredentials("https://" + net.JoinHostPort(loopback, port))
	if err != nil {
		return err
	}
	// etcd has no authentication, so it listens on sockets in a folder that only this user may enter.
	const clients, peers = "unix://clients:0", "unix://peers:0"
	s.etcd, err = child.Start(s.dir, nil, filepath.Join(assets, "etcd"), "--data-dir=data", "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	if err != nil {
		return err
	}
	s.apiserver, err = child.Start(s.dir, nil, filepath.Join(assets, "kube-apiserver"),
		"--etcd-servers=unix://"+filepath.Join(s.dir, "clients:0"),
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--service-account-issuer=https://kubernetes.default.svc", "--service-cluster-ip-range=10.96.0.0/16",
		// No controller manager makes service accounts, or lifts the taint of a new node.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", "--allow-privileged", "--enable-priority-and-fairness=false")
	if err != nil {
		return err
	}
	if err := s.awaitReady(ctx, config); err != nil {
		return err
	}
	s.api, err = realapi.Connect(ctx, config)
	return err
}

func freePort() (string, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(int(l.Addr().(*net.TCPAddr).AddrPort().Port())), l.Close()
}

// writeCredentials makes keys and a token that last for one run.
func (s *server) writeCredentials(address string) (*rest.Config, error) {
	certificate, key, certErr := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	accounts, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	token, err := rand.Text(), errors.Join(certErr, keyErr)
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accounts, "tokens.csv": []byte(token + ",lbsim,1,system:masters\n"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), content, 0o600))
	}
	if err != nil {
		return nil, err
	}
	s.kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{Name: {Server: address, CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{Name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{Name: {Cluster: Name, AuthInfo: Name}},
		CurrentContext: Name,
	})
	direct := func(*http.Request) (*url.URL, error) { return nil, nil }
	return &rest.Config{
		Host: address, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, Proxy: direct, QPS: -1,
	}, err
}

func (s *server) awaitReady(ctx context.Context, config *rest.Config) error {
	const patience, poll = 5 * time.Minute, 200 * time.Millisecond
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ready := func() bool {
		if client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
			return false
		}
		// This one must be older than the first world, or it would be cleaned away.
		_, err := client.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
		return err == nil
	}
	for !ready() {
		if err := s.broken(); err != nil {
			return err
		}
		select {
		case <-time.After(poll):
		case <-ctx.Done():
			return fmt.Errorf("kube-apiserver did not become ready (%w); its log ends:%s", ctx.Err(), s.apiserver.LastLines(logLines))
		}
	}
	version, err := client.Discovery().ServerVersion()
	if err == nil {
		s.version = version.GitVersion
	}
	return err
}

const logLines = 5

// broken says which program has ended, if one has.
func (s *server) broken() error {
	for i, p := range []*child.Process{s.etcd, s.apiserver} {
		if status := p.Status(); status != "" {
			return fmt.Errorf("%s %w (%s); its log ends:%s", []string{"etcd", "kube-apiserver"}[i], errEnded, status, p.LastLines(logLines))
		}
	}
	return nil
}

func (s *server) stop() error {
	for _, p := range []*child.Process{s.apiserver, s.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	return os.RemoveAll(s.dir)
}
