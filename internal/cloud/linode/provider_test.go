package linode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
)

const officeACL = `firewall-acl={"allowList": {"ipv4": ["198.51.100.0/24"]}}`

func TestConvergesAfterACrashAtAnyCall(t *testing.T) {
	// life returns how many calls a Service's life took, with the controller dying once, after the given call.
	life := func(t *testing.T, legacy bool, diesAfter int) int {
		r := newRig(t, legacy)
		must(0, r.ReserveAddress(cloud.Reservation{Address: netip.MustParseAddr("198.18.7.7")}))
		r.diesAfter = diesAfter
		svc := r.create(service(officeACL, "reserved-ipv4=198.18.7.7", "retain-reserved-ipv4=false"))
		step := func(do func(*corev1.Service) error, firewalls, balancers int) {
			t.Helper()
			if do(svc) != nil {
				r.restart()
				if err := do(svc); err != nil {
					t.Fatalf("after a crash at call %d: %v", diesAfter, err)
				}
			}
			if legacy {
				firewalls = 0
			}
			if made := r.Created(); len(made) != firewalls+balancers {
				t.Fatalf("after a crash at call %d the cloud holds %v", diesAfter, made)
			}
		}
		step(r.ensure, 1, 1)
		delete(svc.Annotations, aclKey)
		svc.Spec.Ports[0].Port = 81
		step(r.ensure, 0, 1)
		svc.Annotations[aclKey] = service(officeACL).Annotations[aclKey]
		step(r.ensure, 1, 1)
		if view, _ := r.Balancer(svc.Status.LoadBalancer.Ingress[0].IP); len(view.Listeners) != 1 ||
			view.Listeners[0].Port != 81 || len(view.Targets) != 2 {
			t.Fatalf("after a crash at call %d the balancer is %+v", diesAfter, view)
		}
		step(r.remove, 0, 0)
		return len(r.calls)
	}
	for _, legacy := range []bool{false, true} {
		for call := range life(t, legacy, 0) {
			life(t, legacy, call+1)
		}
	}
}

func TestEachRefusedCreationLeaksAFirewall(t *testing.T) {
	r := newRig(t, false)
	svc := r.create(service(officeACL, "check-timeout=31"))
	for range 3 {
		if r.ensure(svc) == nil {
			t.Fatal("the API took a timeout of 31 seconds")
		}
	}
	if made := r.Created(); len(made) != 3 {
		t.Errorf("the cloud holds %v, want three firewalls", made)
	}
}

func TestAPreservedNodeBalancerIsNotUsedAgain(t *testing.T) {
	r := newRig(t, false)
	svc := r.create(service("preserve=true"))
	must(0, r.ensure(svc))
	must(0, r.remove(svc))
	svc.Status = corev1.ServiceStatus{}
	must(r.api.Client().CoreV1().Services("default").UpdateStatus(t.Context(), svc, metav1.UpdateOptions{}))
	svc.ResourceVersion = ""
	must(0, r.ensure(svc))
	if made := r.Created(); len(made) != 2 {
		t.Errorf("the cloud holds %v, want two NodeBalancers", made)
	}
}

func TestLongACLsAreSplitIntoRules(t *testing.T) {
	for count, want := range map[int]string{600: "<nil>", 25*255 + 1: "too many IPs in this ACL"} {
		networks := make([]string, count)
		for i := range networks {
			networks[i] = fmt.Sprintf("10.0.%d.%d/32", i/256, i%256)
		}
		r := newRig(t, false)
		svc := service(fmt.Sprintf(`firewall-acl={"denyList": {"ipv4": %s}}`, must(json.Marshal(networks))))
		svc.Name = strings.Repeat("a", 63)
		if got := fmt.Sprint(r.ensure(r.create(svc))); !strings.HasPrefix(got, want) {
			t.Errorf("%d addresses: got %s, want %s", count, got, want)
		}
	}
}

func TestNodeNamesAreFittedOnlyByTodaysController(t *testing.T) {
	for legacy, refused := range map[bool]bool{false: false, true: true} {
		r := newRig(t, legacy)
		r.nodes[0].Name, r.nodes[1].Name = "a", strings.Repeat("b", 40)
		if err := r.ensure(r.create(service())); (err != nil) != refused {
			t.Errorf("legacy %t: got %v", legacy, err)
		}
	}
}

func TestPassingRefusalsAreWaitedOutInSilence(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	for code, want := range map[string]time.Duration{"429": 10 * time.Second, "503": 9 * time.Second, "Linode busy.": 9 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r, start := newRig(t, false), time.Now()
			r.faults.Refuse("CreateNodeBalancer", code, 2)
			if err := r.ensure(r.create(service())); err != nil || time.Since(start) != want || logged.Len() > 0 {
				t.Errorf("%s: got %v after %v, want success after %v; logged %q", code, err, time.Since(start), want, &logged)
			}
		})
	}
}

// linodego reads one variable as it loads, so this needs a process of its own.
func TestTheEnvironmentHasNoEffect(t *testing.T) {
	if os.Getenv("LBSIM_TEST_CHILD") != "" {
		r := newRig(t, false)
		must(0, r.ensure(r.create(service())))
		if os.Getenv("LINODE_DEBUG") != "1" || os.Getenv("LINODE_URL") == "" {
			t.Error("the environment was not put back")
		}
		return
	}
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = []string{
		"LBSIM_TEST_CHILD=1", "GOCOVERDIR=" + t.TempDir(),
		"LINODE_DEBUG=1", "LINODE_URL=::not a URL", "LINODE_API_VERSION=v9", "LINODE_CA=" + t.TempDir() + "/missing",
	}
	if out, err := child.CombinedOutput(); err != nil || !bytes.HasPrefix(out, []byte("PASS\n")) {
		t.Errorf("%v\n%s", err, out)
	}
}
