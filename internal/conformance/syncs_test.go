package conformance

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbsim/lbsim/provider"
)

func TestSyncsAreReadFromTheLog(t *testing.T) {
	const (
		at      = "I0101 00:00:00.000000 1 taskqueue.go:78] "
		ingress = ` logger="Ingress controller.IngressController.PeriodicTaskQueueWithMultipleWorkers" workerId=0 key="default/web"`
	)
	var got []string
	s := newSyncs(provider.Env{OnReconcile: func(o provider.Object) func(error) {
		return func(err error) { got = append(got, fmt.Sprint(o.Namespace, "/", o.Name, ": ", err)) }
	}}, &atomic.Bool{})
	if len(s.waiting(false)) == 0 {
		t.Error("it counts as started before its NEG controller has")
	}
	for line := range strings.SplitSeq(
		`I0101 00:00:00.000000 1 controller.go:390] "Starting network endpoint group controller" logger="NEGController"
`+at+`"Syncing" logger="Ingress controller.FirewallController.PeriodicTaskQueue" key="queueKey" resource="firewall"
`+at+`"Syncing"`+ingress+` resource="ingresses"
`+at+`"Requeuing due to error" err="could not find service \"default/web\""`+ingress+`
`+at+`"Syncing"`+ingress+`
`+at+`"Requeuing due to error" err=<
	googleapi: Error 400
	More details:
 >`+ingress+`
`+at+`"Syncing"`+ingress+`
`+at+`"Finished syncing"`+ingress, "\n") {
		s.read(line)
	}
	want := []string{`default/web: could not find service "default/web"`,
		"default/web: googleapi: Error 400\nMore details:", "default/web: <nil>"}
	if diff := cmp.Diff(want, got); diff != "" || len(s.waiting(false)) > 0 {
		t.Errorf("waiting for %q; attempts (-want +got):\n%s", s.waiting(false), diff)
	}
}
