// Command lbsim-agent is what lbsim puts into a kind cluster: the relay in each
// node and the application in each pod. Nobody runs it by hand.
package main

import (
	"fmt"
	"os"

	"github.com/lbsim/lbsim/internal/cluster/kind/agent"
)

func main() {
	if err := agent.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lbsim-agent:", err)
		os.Exit(1)
	}
}
