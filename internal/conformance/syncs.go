package conformance

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lbsim/lbsim/provider"
)

// syncs reads from ingress-gce's log how far it has come with each Ingress. Its events
// would not do: none marks a success, and its quick retries soon have client-go drop them.
type syncs struct {
	env    provider.Env
	worked *atomic.Bool

	mu               sync.Mutex
	started, stopped bool
	// head and value are the start of an entry that is spread over several lines.
	head  string
	value []string
	// attempts holds the end of each that is under way, by namespace and name.
	attempts map[string]func(error)
}

func newSyncs(env provider.Env, worked *atomic.Bool) *syncs {
	return &syncs{env: env, worked: worked, attempts: map[string]func(error){}}
}

// The lines are those of pkg/utils/taskqueue.go and pkg/neg/controller.go in ingress-gce.
var (
	queueLine = regexp.MustCompile(
		`\] "(Syncing|Finished syncing|Requeuing due to error)" (?:err=(".*") )?logger="[^"]*WithMultipleWorkers".* key="([^"]+)"`)
	startLine = regexp.MustCompile(`\] "Starting network endpoint group controller"`)
)

// join puts on one line an entry in which klog has set a value off between "=<" and " >". Until its end it returns "".
func (s *syncs) join(line string) string {
	if head, opens := strings.CutSuffix(line, " err=<"); opens {
		s.head, s.value = head, nil
		return ""
	}
	if text, inside := strings.CutPrefix(line, "\t"); inside && s.head != "" {
		s.value = append(s.value, text)
		return ""
	}
	if rest, closes := strings.CutPrefix(line, " >"); closes {
		line = s.head + " err=" + strconv.Quote(strings.Join(s.value, "\n")) + rest
	}
	s.head = ""
	return line
}

func (s *syncs) read(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line = s.join(line)
	s.started = s.started || startLine.MatchString(line)
	if s.stopped || !strings.Contains(line, "taskqueue.go") {
		return
	}
	m := queueLine.FindStringSubmatch(line)
	if m == nil {
		return
	}
	what, quotedError, key := m[1], m[2], m[3]
	var err error
	if text, _ := strconv.Unquote(quotedError); text != "" {
		err = errors.New(text)
	}
	if done := s.attempts[key]; done != nil {
		delete(s.attempts, key)
		done(err)
	}
	if what == "Syncing" {
		s.worked.Store(true)
		namespace, name, _ := strings.Cut(key, "/")
		s.attempts[key] = s.env.Reconciling(provider.Object{Kind: "ingress", Namespace: namespace, Name: name})
	}
}

func (s *syncs) waiting(longSilence bool) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started {
		return []string{"its NEG controller has not started"}
	}
	if longSilence {
		s.endAll()
	}
	return nil
}

func (s *syncs) endAll() {
	for _, done := range s.attempts {
		done(nil)
	}
	clear(s.attempts)
}

func (s *syncs) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.endAll()
}
