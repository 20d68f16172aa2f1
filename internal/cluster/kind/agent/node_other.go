//go:build !linux

package agent

import "errors"

func runNode(*Stream) error { return errors.New("a node runs Linux") }
