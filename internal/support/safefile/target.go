package safefile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// none is the descriptor of a target that is not one.
const none = -1

// A target is where a path leads.
type target struct {
	// path is absolute, and has no links in it unless it is a descriptor's.
	path string
	// present is nil unless a file is to be replaced.
	present    fs.FileInfo
	stream     bool
	descriptor int
}

var descriptorPath = regexp.MustCompile(`^(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)$`)

// Same reports whether two paths, which need not exist, lead to one place.
func Same(a, b string) bool {
	x, errA := locate(a)
	y, errB := locate(b)
	return errA == nil && errB == nil && (x.path == y.path || x.present != nil && y.present != nil && os.SameFile(x.present, y.present))
}

// locate follows links one at a time, because the last link of /dev/stdout leads on to the user's log.
func locate(path string) (target, error) {
	const mostLinks = 40
	if path == os.DevNull {
		return target{path: path, stream: true, descriptor: none}, nil
	}
	for range mostLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return target{}, err
		}
		if path, err = filepath.Abs(filepath.Join(dir, name)); err != nil {
			return target{}, err
		}
		if m := descriptorPath.FindStringSubmatch(path); m != nil {
			t := target{path: path, stream: true, descriptor: none}
			if m[1] == "" || m[1] == strconv.Itoa(os.Getpid()) {
				t.descriptor, err = strconv.Atoi(m[2])
			}
			return t, err
		}
		link, err := os.Readlink(path)
		if err != nil {
			return describe(path)
		}
		if !filepath.IsAbs(link) {
			link = filepath.Dir(path) + string(filepath.Separator) + link
		}
		path = link
	}
	return target{}, errors.New("its links form a loop")
}

func describe(path string) (target, error) {
	t := target{path: path, descriptor: none}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return t, err
	case info.IsDir():
		return t, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		t.stream = true
	case isBehind(os.Stdout, info):
		t.stream, t.descriptor = true, 1
	case isBehind(os.Stderr, info):
		t.stream, t.descriptor = true, 2
	default:
		t.present = info
	}
	return t, nil
}

// isBehind is true of the log in "--format json:log >> log".
func isBehind(stream *os.File, file fs.FileInfo) bool {
	info, err := stream.Stat()
	return hasDescriptors && err == nil && os.SameFile(info, file)
}
