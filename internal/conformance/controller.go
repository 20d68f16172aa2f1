package conformance

import (
	"debug/buildinfo"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Controller is a program under test. It is started afresh for each scenario.
type Controller struct {
	// Command is the program and its arguments, in which {kubeconfig}, {cloud-config} and {endpoint} are replaced.
	Command []string
	// Name and Version are what the program says of itself, if Go built it.
	Name, Version string
	// Patience is how long it may be silent while there is work for it.
	Patience time.Duration

	ingress bool
}

type preset struct {
	name, cloud, program string
	args                 []string
	// ingress is true of ingress-gce, which takes Ingresses where the others take Services.
	ingress bool
}

func presets() []preset {
	manager := []string{
		"--kubeconfig={kubeconfig}", "--cloud-config={cloud-config}", "--controllers=service-lb-controller",
		"--leader-elect=false", "--configure-cloud-routes=false", "--secure-port=0", "--v=2",
	}
	glbc := []string{
		"--kubeconfig={kubeconfig}", "--config-file-path={cloud-config}", "--running-in-cluster=false", "--leader-elect=false", "--healthz-port=0",
		// As GKE runs it.
		"--enable-finalizer-add", "--enable-finalizer-remove", "--enable-v2-frontend-namer",
		// Its own waits of a second and two minutes, at envtest's usual speed.
		"--gce-operation-poll-interval=50ms", "--neg-gc-period=6s",
		// At this level it logs where each sync begins and ends.
		"--v=4",
	}
	return []preset{
		{name: "cloud-provider-aws", cloud: "aws", program: "aws-cloud-controller-manager", args: append([]string{"--cloud-provider=aws"}, manager...)},
		{name: "cloud-provider-azure", cloud: "azure", program: "azure-cloud-controller-manager", args: manager},
		{name: "ingress-gce", cloud: "gce", program: "glbc", args: glbc, ingress: true},
	}
}

// Presets lists the names that NewController takes.
func Presets() []string {
	var names []string
	for _, p := range presets() {
		names = append(names, p.name)
	}
	return names
}

// NewController finds the program of a command. A preset, if one is named, adds
// its arguments ahead of the command's, and gives the program if the command is empty.
func NewController(cloud, presetName string, command []string, patience time.Duration) (*Controller, error) {
	command = slices.Clone(command)
	var p preset
	if presetName != "" {
		at := slices.IndexFunc(presets(), func(p preset) bool { return p.name == presetName })
		if at < 0 {
			return nil, fmt.Errorf("there is no preset %q: choose from %s, or give a command after --", presetName, strings.Join(Presets(), ", "))
		}
		if p = presets()[at]; p.cloud != cloud {
			return nil, fmt.Errorf("the preset %s is for --cloud %s", p.name, p.cloud)
		}
		if len(command) == 0 {
			command = []string{p.program}
		}
		command = slices.Insert(command, 1, p.args...)
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return nil, fmt.Errorf("there is no program %q: give the controller's path after --", command[0])
	}
	if command[0], err = filepath.Abs(program); err != nil {
		return nil, err
	}
	c := &Controller{Command: command, Name: filepath.Base(program), Version: "unknown", Patience: patience, ingress: p.ingress}
	if info, err := buildinfo.ReadFile(program); err == nil && info.Main.Path != "" {
		c.Name, c.Version = info.Main.Path, info.Main.Version
	}
	return c, nil
}
