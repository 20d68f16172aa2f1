//go:build !unix

package kind

import "os/exec"

func detach(*exec.Cmd) {}
