package containers_test

import (
	"bufio"
	stdcmp "cmp"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

// LocalStack's later images need an account, and its Elastic Load Balancing a paid one.
const defaultImage, defaultAPIs = "localstack/localstack:4.14.0", "ec2"

// explainedFor is the image that the list of differences was written against.
const explainedFor = "lbsim.invalid/moto:5.1.22"

func TestContract(t *testing.T) {
	image := stdcmp.Or(os.Getenv("LBSIM_EMULATOR_IMAGE"), defaultImage)
	apis := strings.Split(stdcmp.Or(os.Getenv("LBSIM_EMULATOR_APIS"), defaultAPIs), ",")
	fake, emulator := converse(t, serve(t), apis), converse(t, emulate(t, image), apis)

	used := map[string]bool{}
	var same, explained int
	for _, call := range fake.calls {
		ours, theirs := fake.replies[call], emulator.replies[call]
		fields := slices.Concat(slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(theirs)))
		for _, field := range slices.Compact(slices.Sorted(slices.Values(fields))) {
			if ours[field] == theirs[field] {
				same++
			} else if pattern, ok := explanation(call, field, theirs[field]); ok {
				used[pattern] = true
				explained++
				delete(ours, field)
				delete(theirs, field)
			}
		}
		if diff := cmp.Diff(theirs, ours); diff != "" {
			t.Errorf("%s (-emulator +lbsim):\n%s", call, diff)
		}
	}
	t.Logf("%s on %s: %d calls, %d fields the same, %d explained", strings.Join(apis, ", "), image, len(fake.calls), same, explained)
	if image != explainedFor || len(apis) < len(scripts()) {
		return
	}
	for _, d := range differences() {
		for _, pattern := range d.where {
			if !used[pattern] {
				t.Errorf("%q no longer differs: take it off the list", pattern)
			}
		}
	}
}

// serve starts the lbsim that LBSIM names, and returns its endpoint.
func serve(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), stdcmp.Or(os.Getenv("LBSIM"), "lbsim"), "serve", "--cloud", "aws", "--speed", "100", "--quiet")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stderr, cmd.WaitDelay = os.Stderr, 10*time.Second
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines.Scan() {
		if endpoint, ok := strings.CutPrefix(lines.Text(), "export LBSIM_ENDPOINT="); ok {
			return strings.Trim(endpoint, "'")
		}
	}
	t.Fatal("lbsim serve printed no endpoint")
	return ""
}

func emulate(t *testing.T, image string) string {
	port := stdcmp.Or(os.Getenv("LBSIM_EMULATOR_PORT"), "4566") + "/tcp"
	answers := wait.ForHTTP("/").WithPort(port).WithStatusCodeMatcher(func(int) bool { return true }).WithStartupTimeout(3 * time.Minute)
	emulator, err := testcontainers.Run(t.Context(), image, onLoopback(port),
		testcontainers.WithWaitStrategyAndDeadline(3*time.Minute, answers))
	testcontainers.CleanupContainer(t, emulator, testcontainers.StopTimeout(0))
	if err != nil {
		t.Fatal(err)
	}
	return must(emulator.PortEndpoint(t.Context(), port, "http"))
}
