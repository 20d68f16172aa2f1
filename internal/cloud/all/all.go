// Package all lists the clouds that lbsim has.
package all

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws"
	"github.com/lbsim/lbsim/internal/cloud/azure"
	"github.com/lbsim/lbsim/internal/cloud/gce"
	"github.com/lbsim/lbsim/internal/cloud/linode"
	"github.com/lbsim/lbsim/internal/support/suggest"
)

// Clouds returns every cloud.
func Clouds() []cloud.Definition {
	return []cloud.Definition{aws.Definition(), azure.Definition(), gce.Definition(), linode.Definition()}
}

// Names returns the name of every cloud.
func Names() []string {
	var names []string
	for _, c := range Clouds() {
		names = append(names, c.Name)
	}
	return names
}

// Select returns the clouds with the given names. No name, or "all", is every cloud.
func Select(names ...string) ([]cloud.Definition, error) {
	wanted := map[string]bool{"all": len(names) == 0}
	for _, given := range names {
		name := strings.ToLower(strings.TrimSpace(given))
		if name != "all" && !slices.Contains(Names(), name) {
			hint := ""
			if nearest, ok := suggest.Nearest(name, Names()); ok {
				hint = fmt.Sprintf(" (did you mean %s?)", nearest)
			}
			return nil, fmt.Errorf("there is no cloud %q%s: choose from %s, or all", given, hint, strings.Join(Names(), ", "))
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(Clouds(), func(c cloud.Definition) bool { return !wanted["all"] && !wanted[c.Name] }), nil
}
