package agent

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"
)

// Main runs the agent in the role that its argument names.
func Main(args []string) error {
	if len(args) == 1 && args[0] == "node" {
		return runNode(NewStream(os.Stdin, os.Stdout))
	}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	switch {
	case len(args) != 1:
	case args[0] == "idle":
		<-terminated.Done()
		return nil
	case args[0] == "pod":
		conn, err := net.Dial("unix", socket)
		if err != nil {
			return err
		}
		return runPod(terminated, NewStream(conn, conn), os.Getenv(PodVariable), "")
	}
	return errors.New("lbsim run --cluster kind starts this program, as `node`, `pod` or `idle`")
}
