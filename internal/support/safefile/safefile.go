// Package safefile writes a file whole or not at all, and adds to a stream without replacing it.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lbsim/lbsim/internal/support/prose"
)

// Write replaces the file at path with data, and keeps its mode. If it fails, what was there is untouched.
// If path [IsStream], data is added to it.
func Write(path string, data []byte) error { return explain(path, write(path, data)) }

// Check says now whether Write is likely to succeed later, and changes nothing.
func Check(path string) error { return explain(path, check(path)) }

// IsStream reports whether path is a device, a pipe or an open descriptor, such as /dev/stdout, whatever is behind it.
func IsStream(path string) bool {
	t, err := locate(path)
	return err == nil && t.stream
}

func check(path string) error {
	t, err := locate(path)
	switch {
	case err != nil:
		return err
	case t.descriptor != none:
		file, err := openDescriptor(t.descriptor)
		if err != nil {
			return err
		}
		return file.Close()
	case t.stream:
		// Opening a FIFO would wait for its reader, and closing it would end what that reads.
		return nil
	}
	temp, err := createBeside(t)
	if err != nil {
		return err
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

func write(path string, data []byte) error {
	t, err := locate(path)
	if err != nil {
		return err
	}
	if t.stream {
		return add(t, data)
	}
	temp, err := createBeside(t)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil && t.present != nil {
		err = os.Chmod(temp.Name(), t.present.Mode().Perm())
	}
	if err != nil {
		return err
	}
	return os.Rename(temp.Name(), t.path)
}

func add(t target, data []byte) (err error) {
	var file *os.File
	if t.descriptor != none {
		file, err = openDescriptor(t.descriptor)
	} else {
		file, err = os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// createBeside does not use os.CreateTemp, whose fixed mode leaves the umask nothing to decide.
func createBeside(t target) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if t.present != nil {
		mode = t.present.Mode().Perm() | 0o600
	}
	return os.OpenFile(filepath.Join(filepath.Dir(t.path), ".lbsim-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", prose.Line(path), err)
}
