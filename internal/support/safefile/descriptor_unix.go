//go:build unix

package safefile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const hasDescriptors = true

// openDescriptor copies a descriptor, so that it shares its offset. Opening its path again would not.
func openDescriptor(n int) (*os.File, error) {
	flags, err := unix.FcntlInt(uintptr(n), unix.F_GETFD, 0)
	mode, modeErr := unix.FcntlInt(uintptr(n), unix.F_GETFL, 0)
	// Go opens its own files close-on-exec, and one that was inherited cannot be.
	if err != nil || modeErr != nil || flags&unix.FD_CLOEXEC != 0 || mode&unix.O_ACCMODE == unix.O_RDONLY {
		return nil, fmt.Errorf("descriptor %d is not open for writing", n)
	}
	copied, err := unix.FcntlInt(uintptr(n), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), fmt.Sprint("/dev/fd/", n)), nil
}
