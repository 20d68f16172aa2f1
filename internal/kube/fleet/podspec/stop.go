package podspec

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Grace returns terminationGracePeriodSeconds.
func Grace(spec *corev1.PodSpec) time.Duration {
	if spec.TerminationGracePeriodSeconds == nil {
		return corev1.DefaultTerminationGracePeriodSeconds * time.Second
	}
	return Seconds(*spec.TerminationGracePeriodSeconds)
}

// PreStop returns how long preStop holds SIGTERM back. A pod is modelled as one
// process, so it is the longest hook of the containers that declare ports, or of
// all if none does: a log shipper's hook does not keep the server up.
func PreStop(spec *corev1.PodSpec) (longest time.Duration) {
	anyPorts := len(Declared(spec)) > 0
	for c := range containers(spec) {
		if len(c.Ports) > 0 || !anyPorts {
			d, _ := Hook(c)
			longest = max(longest, d)
		}
	}
	return longest
}

// Hook returns how long a container's preStop sleeps, and whether that is all that it does.
func Hook(c *corev1.Container) (sleep time.Duration, understood bool) {
	if c.Lifecycle == nil || c.Lifecycle.PreStop == nil {
		return 0, true
	}
	switch h := c.Lifecycle.PreStop; {
	case h.Sleep != nil:
		return Seconds(h.Sleep.Seconds), true
	case h.Exec != nil:
		return commandSleep(h.Exec.Command)
	}
	return 0, false
}

var (
	shellFlag     = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	shellSequence = regexp.MustCompile(`;|&&|\n`)
	// A sleep in a loop or a branch runs an unknown number of times.
	shellControl  = regexp.MustCompile(`\b(while|until|for|if|case)\b`)
	sleepInterval = regexp.MustCompile(`^["']?(\d+\.?\d*|\.\d+)([smhd]?)["']?$`)
)

func commandSleep(command []string) (total time.Duration, understood bool) {
	if len(command) == 0 {
		return 0, false
	}
	switch filepath.Base(command[0]) {
	case "sleep":
		return intervals(command[1:])
	case "exec", "env", "busybox":
		return commandSleep(command[1:])
	case "sh", "bash", "ash", "dash", "zsh":
		if i := slices.IndexFunc(command, shellFlag.MatchString); i > 0 && i+1 < len(command) {
			return scriptSleep(command[i+1])
		}
	}
	return 0, false
}

// scriptSleep adds up the sleeps that a script runs before any loop or branch.
func scriptSleep(script string) (total time.Duration, understood bool) {
	understood = true
	if at := shellControl.FindStringIndex(script); at != nil {
		script, understood = script[:at[0]], false
	}
	for _, part := range shellSequence.Split(script, -1) {
		if words := strings.Fields(part); len(words) > 0 {
			d, ok := commandSleep(words)
			total, understood = min(total+d, longestSleep), understood && ok
		}
	}
	return total, understood
}

const longestSleep = 365 * 24 * time.Hour

// intervals reads the arguments of sleep(1).
func intervals(args []string) (total time.Duration, understood bool) {
	units := map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	for _, arg := range args {
		if arg == "infinity" {
			return longestSleep, true
		}
		m := sleepInterval.FindStringSubmatch(arg)
		if m == nil {
			return 0, false
		}
		n, _ := strconv.ParseFloat(m[1], 64) // too large a number comes back as infinity
		total = time.Duration(min(float64(total)+n*float64(units[m[2]]), float64(longestSleep)))
	}
	return total, len(args) > 0
}

// Assumptions returns a sentence for each part of the specification that bears
// on traffic and that the model passes over.
func Assumptions(spec *corev1.PodSpec) (all []string) {
	for c := range containers(spec) {
		switch sleep, understood := Hook(c); {
		case understood:
		case sleep > 0:
			all = append(all, fmt.Sprintf("The preStop hook of container %q takes only the %v that it sleeps.", c.Name, sleep))
		default:
			all = append(all, fmt.Sprintf("The preStop hook of container %q returns at once: only the sleep action and a sleep command are modelled.", c.Name))
		}
	}
	if a := spec.Affinity; a != nil &&
		(a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0) {
		all = append(all, "Pods go round-robin over the nodes: required pod affinity and anti-affinity are not applied.")
	}
	return all
}
