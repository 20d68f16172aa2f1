package labelindex

import (
	"testing"

	"github.com/lbsim/lbsim/internal/dev/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }
