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

// Hook returns how long a container's preStop keeps it serving, and whether that
// is certain. If it is not, the hook takes at least that long.
func Hook(c *corev1.Container) (sleep time.Duration, understood bool) {
	h := readHook(c)
	return h.sleep, !h.unknown
}

// OnlySleeps reports whether a container's preStop does nothing else, so that a longer sleep can take its place.
func OnlySleeps(c *corev1.Container) bool {
	h := readHook(c)
	return !h.unknown && !h.mixed && !h.ended
}

// A hook is what can be read from a preStop handler.
type hook struct {
	env   environment
	sleep time.Duration
	// unknown is true if it may wait for longer, and mixed if it does anything but sleep.
	unknown, mixed bool
	// ended is true once the rest of it cannot keep the server up.
	ended bool
	depth int
	// controller is true in a container that runs ingress-nginx.
	controller bool
}

func readHook(c *corev1.Container) hook {
	var h hook
	switch {
	case c.Lifecycle == nil || c.Lifecycle.PreStop == nil:
	case c.Lifecycle.PreStop.Sleep != nil:
		h.sleep = Seconds(c.Lifecycle.PreStop.Sleep.Seconds)
	case c.Lifecycle.PreStop.Exec != nil:
		h.env = environmentOf(c)
		h.controller = slices.ContainsFunc(slices.Concat(c.Command, c.Args), func(word string) bool {
			return filepath.Base(word) == "nginx-ingress-controller"
		})
		h.run(c.Lifecycle.PreStop.Exec.Command)
	case c.Lifecycle.PreStop.TCPSocket != nil:
		// LifecycleHandler.TCPSocket in the core/v1 API: such a hook fails when it is run.
		h.mixed = true
	default:
		h.unknown = true
	}
	return h
}

var (
	shellFlag     = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	assignment    = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	sleepInterval = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([smhd]?)$`)
	// stopsServer matches the commands that make a server close its listeners.
	stopsServer = regexp.MustCompile(`^(?:(?:nginx|openresty) .*-s (?:quit|stop)|(?:apachectl|apache2ctl|httpd) (?:-k )?(?:graceful-)?stop|` +
		`kill (?:-s |-)?(?:(?:SIG)?(?:TERM|QUIT|INT|KILL) |15 |9 )?1)$`)
)

// run reads one command, and reports whether it is sure to fail.
func (h *hook) run(command []string) (fails bool) {
	if len(command) == 0 {
		return false
	}
	name, args := filepath.Base(command[0]), command[1:]
	switch name {
	case "sleep":
		return h.runSleep(args)
	case "exec", "env", "busybox":
		return h.run(args)
	case "sh", "bash", "ash", "dash", "zsh":
		if i := slices.IndexFunc(args, shellFlag.MatchString); i >= 0 && i+1 < len(args) {
			h.runScript(args[i+1])
			return false
		}
	case "true", ":", "echo", "printf", "date", "touch", "rm", "mkdir", "set", "cd":
		h.mixed = true
		return false
	case "wait-shutdown":
		// It sends the controller SIGTERM at once, and waits for it to end (ingress-nginx, cmd/waitshutdown).
		if h.ended = h.controller; h.ended {
			return false
		}
	case "exit":
		h.ended = true
		return false
	}
	switch h.mixed = true; {
	case stopsServer.MatchString(name + " " + strings.Join(args, " ")):
		h.ended = true
	case name == "kill" || name == "pkill" || name == "killall":
		// Whether the signal stops the server is not known, so no later sleep can be counted on.
		h.ended, h.unknown = true, true
	case strings.HasPrefix(name, "sleep "):
		// With no shell to split it, there is no program of that name.
		return true
	default:
		h.unknown = true
	}
	return false
}

func (h *hook) runScript(script string) {
	const deepest = 8
	if h.depth++; h.depth > deepest {
		h.unknown = true
		return
	}
	defer func() { h.depth-- }()
	before, fails := ";", false
	for _, s := range statements(script) {
		switch first := s.words[0]; {
		case h.ended:
			return
		case slices.Contains([]string{"while", "until", "for", "if", "case"}, first):
			// What follows runs an unknown number of times.
			h.unknown = true
			return
		case before == "&&" && fails:
		case before == "||" && !fails:
			// It runs only if a command fails that was taken to succeed.
		case s.then == "&" || s.then == "|":
			h.unknown, fails = true, false
		default:
			fails = h.runStatement(s.words)
		}
		before = s.then
	}
}

func (h *hook) runStatement(words []string) (fails bool) {
	if len(words) == 1 && assignment.MatchString(words[0]) {
		name, value, _ := strings.Cut(words[0], "=")
		h.env.set(name, strings.Join(h.env.expand(value), " "))
		return false
	}
	var command []string
	for _, word := range words {
		command = append(command, h.env.expand(word)...)
	}
	return h.run(command)
}

const longestSleep = 365 * 24 * time.Hour

// runSleep reads the arguments of sleep(1), which fails at once if one is no interval.
func (h *hook) runSleep(args []string) (fails bool) {
	units := map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	total := float64(h.sleep)
	for _, arg := range args {
		switch m := sleepInterval.FindStringSubmatch(arg); {
		case arg == "infinity":
			total = float64(longestSleep)
		case strings.Contains(arg, unknownWord):
			h.unknown = true
			return false
		case m == nil:
			fails = true
		default:
			n, _ := strconv.ParseFloat(m[1], 64) // too large a number comes back as infinity
			total += n * float64(units[m[2]])
		}
	}
	if fails || len(args) == 0 {
		h.mixed = true
		return true
	}
	h.sleep = time.Duration(min(total, float64(longestSleep)))
	return false
}

// Assumptions returns a sentence for each preStop hook that does more than the model runs.
func Assumptions(spec *corev1.PodSpec) (all []string) {
	for c := range containers(spec) {
		switch h := readHook(c); {
		case !h.unknown && !h.mixed:
		case h.sleep > 0:
			all = append(all, fmt.Sprintf("The preStop hook of container %q takes only the %v that it sleeps.", c.Name, h.sleep))
		default:
			all = append(all, fmt.Sprintf(
				"The preStop hook of container %q returns at once: only the sleep action and a sleep command are modelled.", c.Name))
		}
	}
	return all
}
