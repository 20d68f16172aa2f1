// Package safefile writes a file whole or not at all.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data. If it fails, what was there is untouched.
func Write(path string, data []byte) error { return explain(path, write(path, data)) }

// Check says now whether Write is likely to succeed later, and changes nothing.
func Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return explain(path, errors.New("it is a folder"))
	case err == nil && !info.Mode().IsRegular():
		return nil
	}
	temp, err := createBeside(path)
	if err != nil {
		return explain(path, err)
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

func write(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		// A device or a pipe, such as /dev/stdout, must be written to and not replaced.
		if mode = info.Mode(); !mode.IsRegular() {
			return os.WriteFile(path, data, mode)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close(), os.Chmod(temp.Name(), mode)); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func createBeside(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), ".lbsim-*")
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
