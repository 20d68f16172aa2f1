//go:build !unix

package safefile

import (
	"errors"
	"os"
)

const hasDescriptors = false

func openDescriptor(int) (*os.File, error) { return nil, errors.ErrUnsupported }
