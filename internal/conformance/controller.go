package conformance

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/conformance/lbc"
)

// A Controller is a program under test. It is started afresh for each scenario.
type Controller struct {
	// Command is the program and its arguments, in which {kubeconfig}, {cloud-config} and {endpoint} are replaced.
	Command []string
	// Name and Version are what the program says of itself, if Go built it.
	Name, Version string
	// Patience is how long it may be silent while there is work for it.
	Patience time.Duration

	// replaces is the one of the cloud's controllers that it is, and manager is true if that is the cloud controller manager.
	replaces cloud.Controller
	manager  bool
	// source is nil unless it is the AWS Load Balancer Controller.
	source *lbc.Source
	// withGateways holds the places of the scenarios for which that controller serves Gateways.
	withGateways map[string]bool
}

// ReadSource reads what the controller's preset installs beside it, from the folder of its source. Dir is empty if none was given.
func (c *Controller) ReadSource(dir string) (err error) {
	if c.replaces.Name == lbc.Name {
		c.source, err = lbc.ReadSource(dir)
	} else if dir != "" {
		err = errors.New("--source is for --preset " + lbc.Name)
	}
	return err
}

// ReadGatewayAPI reads the CRDs that the controller needs for Gateways, after ReadSource. Dir is empty if none was given.
func (c *Controller) ReadGatewayAPI(dir string) error {
	if dir == "" {
		return nil
	} else if c.source == nil {
		return errors.New("--gateway-api is for --preset " + lbc.Name)
	}
	c.withGateways = map[string]bool{}
	return c.source.ReadGatewayAPI(dir)
}

// Presets lists the names that NewController takes.
func Presets(clouds []cloud.Definition) (names []string) {
	for _, c := range clouds {
		for _, controller := range c.Controllers {
			if controller.Program != "" {
				names = append(names, controller.Name)
			}
		}
	}
	return names
}

func findPreset(clouds []cloud.Definition, on cloud.Definition, name string) (cloud.Controller, error) {
	for _, c := range clouds {
		i := slices.IndexFunc(c.Controllers, func(p cloud.Controller) bool { return p.Name == name && p.Program != "" })
		if i >= 0 && c.Name != on.Name {
			return cloud.Controller{}, fmt.Errorf("the preset %s is for --cloud %s", name, c.Name)
		} else if i >= 0 {
			return c.Controllers[i], nil
		}
	}
	return cloud.Controller{}, fmt.Errorf("there is no preset %q: choose from %s, or give a command after --",
		name, strings.Join(Presets(clouds), ", "))
}

// NewController finds the program of a command. A preset, if one is named, adds
// its arguments ahead of the command's, and gives the program if the command is empty.
// Without one, the command replaces the cloud controller manager.
func NewController(
	clouds []cloud.Definition, on cloud.Definition, presetName string, command []string, patience time.Duration,
) (*Controller, error) {
	command = slices.Clone(command)
	p := on.Manager()
	if presetName != "" {
		var err error
		if p, err = findPreset(clouds, on, presetName); err != nil {
			return nil, err
		}
		if len(command) == 0 {
			command = []string{p.Program}
		}
		command = slices.Insert(command, 1, p.Args...)
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return nil, fmt.Errorf("there is no program %q: give the controller's path after --", command[0])
	}
	if command[0], err = filepath.Abs(program); err != nil {
		return nil, err
	}
	c := &Controller{Command: command, Name: filepath.Base(program), Version: "unknown", Patience: patience}
	c.replaces, c.manager = p, p.Name == on.Manager().Name
	if info, err := buildinfo.ReadFile(program); err == nil && info.Main.Path != "" {
		c.Name, c.Version = info.Main.Path, info.Main.Version
	}
	return c, nil
}
