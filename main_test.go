package lbsim_test

import (
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/lbsim/lbsim/internal/dev/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

// asTest gives an example the *testing.T that virtual time needs. The name is the example's, for -run to match.
func asTest(name string, f func(*testing.T)) {
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	// The testing package's own lines go where os.Stdout points now, and so stay out of the example's output.
	silence, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	defer silence.Close()
	os.Stdout = silence
	var once sync.Once // whatever -count and -cpu say
	testing.RunTests(regexp.MatchString, []testing.InternalTest{{Name: name, F: func(t *testing.T) {
		os.Stdout = stdout
		once.Do(func() { f(t) })
	}}})
}
