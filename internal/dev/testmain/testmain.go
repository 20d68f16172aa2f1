// Package testmain is the TestMain that lbsim's packages share.
package testmain

import (
	"flag"
	"runtime"
	"testing"

	"github.com/lbsim/lbsim/internal/support/gcpace"
)

// Run collects garbage at the command's pace, and makes property tests repeatable. -rapid.seed overrides their seed.
func Run(m *testing.M) {
	gcpace.Pace(runtime.GOMAXPROCS(0))
	if seed := flag.Lookup("rapid.seed"); seed != nil {
		if err := seed.Value.Set("1"); err != nil {
			panic(err)
		}
	}
	m.Run()
}
