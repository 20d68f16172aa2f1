package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	"sigs.k8s.io/kind/pkg/log"
)

// madeByLbsim is a file on the control plane of a cluster that may be used again.
const madeByLbsim = "/kind/made-by-lbsim"

func docker(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "docker", args...).CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil && text != "" {
		err = errors.New(lastLine(text))
	}
	return text, err
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

func engineArchitecture(ctx context.Context) (string, error) {
	output, err := docker(ctx, "version", "--format", "{{.Server.Arch}}")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("--cluster kind needs Docker, and the docker command is not installed")
	case err != nil:
		return "", fmt.Errorf("--cluster kind needs Docker, and its engine does not answer: %w", err)
	}
	return lastLine(output), nil
}

func (c *realCluster) haveImage(ctx context.Context) error {
	if _, err := docker(ctx, "image", "inspect", "--", c.image); err == nil {
		return nil
	}
	// A pull that fails at once deserves no line but its error.
	defer time.AfterFunc(3*time.Second, func() { c.say("pulling %s", c.image) }).Stop()
	if _, err := docker(ctx, "pull", "--quiet", "--", c.image); err != nil {
		return fmt.Errorf("Docker has no image %s and cannot pull it; name another with --kind-image: %w", c.image, err)
	}
	return nil
}

func nodeName(number int) string { return "node-" + strconv.Itoa(number) }

// layout leaves out what would put pods or addresses on the nodes. With an external cloud provider,
// a kubelet keeps the addresses that it finds on its Node, which are those of the simulated network.
func layout(workers int) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Networking: v1alpha4.Networking{DisableDefaultCNI: true},
		KubeadmConfigPatches: []string{
			"kind: InitConfiguration\nskipPhases: [preflight, addon/coredns, addon/kube-proxy]",
			// No step reads the kubelets' events, and each is a write to etcd.
			"kind: KubeletConfiguration\neventRecordQPS: 1\neventBurst: 1",
		},
		Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}},
	}
	for i := range workers {
		patch := "kind: JoinConfiguration\nnodeRegistration:\n  name: " + nodeName(i+1) + "\n  kubeletExtraArgs: {cloud-provider: external}"
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, KubeadmConfigPatches: []string{patch}})
	}
	return config
}

// create stops early when ctx ends. kind takes no context, so its containers are removed until it gives up.
func (c *realCluster) create(ctx context.Context) error {
	c.made = true
	c.say("creating the cluster %s", c.name)
	created := make(chan error, 1)
	go func() {
		created <- c.provider.Create(c.name, kindcluster.CreateWithV1Alpha4Config(layout(c.nodes)), kindcluster.CreateWithNodeImage(c.image),
			kindcluster.CreateWithKubeconfigPath(c.kubeconfigFile()))
	}()
	select {
	case err := <-created:
		return err
	case <-ctx.Done():
	}
	for {
		_ = c.provider.Delete(c.name, c.kubeconfigFile())
		select {
		case err := <-created:
			_ = err // Deleting the cluster under it is what made it fail.
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// sortNodes puts the workers in the order of the layout, which kind names NAME-worker, NAME-worker2 and so on.
func sortNodes(cluster string, all []nodes.Node) (controlPlane nodes.Node, workers []nodes.Node) {
	for _, node := range all {
		if node.String() == cluster+"-control-plane" {
			controlPlane = node
		} else {
			workers = append(workers, node)
		}
	}
	number := func(node nodes.Node) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(node.String(), cluster+"-worker"))
		return n
	}
	slices.SortFunc(workers, func(a, b nodes.Node) int { return number(a) - number(b) })
	return controlPlane, workers
}

// takeOver waits for the kubelets, then stops the controller manager and the scheduler.
// lbsim does their work, so that pods have the names and the places that scenarios rely on.
func (c *realCluster) takeOver(ctx context.Context, controlPlane nodes.Node) error {
	const patience = 3 * time.Minute
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		for _, m := range c.machines {
			node, err := c.api.Client.CoreV1().Nodes().Get(ctx, m.name, metav1.GetOptions{})
			ready := func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}
			if err != nil || !slices.ContainsFunc(node.Status.Conditions, ready) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the nodes to be Ready: %w", err)
	}
	err = shell(ctx, controlPlane, `
rm /etc/kubernetes/manifests/kube-{controller-manager,scheduler}.yaml
for _ in $(seq 600); do
	grep -qsx 'kube-controller\|kube-scheduler' /proc/[0-9]*/comm || break
	sleep 0.2
done
systemctl stop kubelet
touch `+madeByLbsim, nil)
	if err != nil {
		return err
	}
	// The control plane runs on without its kubelet. Its mirror pods would count as the scenario's.
	return c.api.Client.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{})
}

// insideKubeconfig points a kubeconfig at the control plane's address on Docker's network.
func insideKubeconfig(kubeconfig string, controlPlane nodes.Node) ([]byte, error) {
	address, _, err := controlPlane.IP()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return nil, err
	}
	for _, c := range config.Clusters {
		c.Server = "https://" + net.JoinHostPort(address, "6443")
	}
	return clientcmd.Write(*config)
}

func shell(ctx context.Context, node nodes.Node, script string, input []byte) error {
	cmd := node.CommandContext(ctx, "bash", "-euc", script).SetStdout(io.Discard)
	if input != nil {
		cmd.SetStdin(bytes.NewReader(input))
	}
	return cmd.Run()
}

// explained replaces the command line in one of kind's errors with the end of what the command printed.
func explained(err error) error {
	const shown = 12
	run := kindexec.RunErrorForError(err)
	if run == nil || len(bytes.TrimSpace(run.Output)) == 0 {
		return err
	}
	what, _, _ := strings.Cut(err.Error(), `command "`)
	lines := strings.Split(strings.TrimSpace(string(run.Output)), "\n")
	return errors.New(what + strings.Join(lines[max(0, len(lines)-shown):], "\n  "))
}

// progress passes on the stages that kind announces, and nothing else of its log.
type progress struct{ cluster *realCluster }

func (progress) Warn(string)           {}
func (progress) Warnf(string, ...any)  {}
func (progress) Error(string)          {}
func (progress) Errorf(string, ...any) {}
func (progress) Info(string)           {}
func (progress) Enabled() bool         { return true }

func (p progress) V(level log.Level) log.InfoLogger {
	if level > 0 {
		return log.NoopInfoLogger{}
	}
	return p
}

func (p progress) Infof(format string, args ...any) {
	if stage, ok := strings.CutPrefix(fmt.Sprintf(format, args...), " • "); ok {
		words := strings.TrimRightFunc(stage, func(r rune) bool { return r > '~' || r <= ' ' || r == '.' })
		p.cluster.say("%s", strings.ToLower(words))
	}
}
