//go:build unix

package kind

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C from a command that lbsim still needs while it cleans up.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
