package kind

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

const (
	agentName    = "lbsim-agent"
	module       = "github.com/lbsim/lbsim"
	agentPackage = module + "/cmd/" + agentName
)

// agentProgram returns the agent: the file that the flag names, the one beside lbsim, or one that Go builds now.
func (c *realCluster) agentProgram(ctx context.Context, architecture string) ([]byte, error) {
	if c.agent != "" {
		return readAgent(c.agent)
	}
	if self, err := os.Executable(); err == nil {
		if program, err := readAgent(filepath.Join(filepath.Dir(self), agentName)); err == nil {
			return program, nil
		}
	}
	c.say("building %s", agentName)
	program, err := buildAgent(ctx, architecture)
	if err != nil {
		return nil, fmt.Errorf("--cluster kind needs %s for Linux beside lbsim, or at --kind-agent, and Go could not build it: %w",
			agentName, err)
	}
	return program, nil
}

func readAgent(path string) ([]byte, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the agent: %w", err)
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s is not a static Linux program: build it with CGO_ENABLED=0 GOOS=linux go build %s", path, agentPackage)
	}
	return program, nil
}

// buildAgent builds the version that lbsim was installed at, or else the one that the current folder's module has.
func buildAgent(ctx context.Context, architecture string) ([]byte, error) {
	folder, err := os.MkdirTemp("", agentName)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	output := filepath.Join(folder, agentName)
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", output, agentPackage)
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == module && info.Main.Sum != "" {
		requirement := fmt.Appendf(nil, "module agent\n\nrequire %s %s\n", module, info.Main.Version)
		if err := os.WriteFile(filepath.Join(folder, "go.mod"), requirement, 0o600); err != nil {
			return nil, err
		}
		cmd.Dir, cmd.Args = folder, slices.Insert(cmd.Args, 2, "-mod=mod")
	}
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	if text, err := cmd.CombinedOutput(); len(text) > 0 && err != nil {
		return nil, errors.New(strings.Join(strings.Fields(string(text)), " "))
	} else if err != nil {
		return nil, err
	}
	return readAgent(output)
}

type image struct {
	name    string
	archive []byte
}

// echoImage packs the agent alone, in the format of `docker save`. Its repository cannot resolve (RFC 6761).
func echoImage(program []byte, architecture string) (image, error) {
	layer, err := tarOf(file{agentName, program})
	if err != nil {
		return image{}, err
	}
	digest := sha256.Sum256(layer)
	name := fmt.Sprintf("lbsim.invalid/echo:%x", digest[:6])
	archive, err := tarOf(
		file{"manifest.json", fmt.Appendf(nil, `[{"Config":"config.json","RepoTags":[%q],"Layers":["layer.tar"]}]`, name)},
		file{
			"config.json", fmt.Appendf(nil, `{"architecture":%q,"os":"linux","config":{},"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`,
				architecture, digest),
		},
		file{"layer.tar", layer},
	)
	return image{name, archive}, err
}

type file struct {
	name    string
	content []byte
}

func tarOf(files ...file) ([]byte, error) {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: 0o755, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return b.Bytes(), err
}
