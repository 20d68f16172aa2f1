package lbsim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/scenario/steps"
)

// The situations in which outcome steps are tried.
const (
	served   = `Given I apply "web.yaml"`
	answered = served + "\nWhen an internet client sends 20 requests to service \"web\" on port 80"
	unheard  = served + "\nWhen an internet client sends 20 requests to service \"web\" on port 81"
	opened   = served + "\nWhen an internet client opens a connection to service \"web\" on port 80"
	idled    = opened + "\nAnd 5 minutes pass"
	secured  = "Given pods \"web\" serve TLS for \"a.example.com\"\n" + served +
		"\nWhen an internet client sends 2 HTTPS requests to service \"web\" on port 80"
	refused = "Given the cloud refuses \"CreateLoadBalancer\" with \"AccessDenied\"\n" + served
	streams = served + "\nAnd pods \"web\" answer \"/bad\" with status 500" +
		"\nWhen an internet client keeps sending 5 requests per second to service \"web\" on port 80 for \"/bad\"" +
		"\nAnd an internet client keeps sending 5 requests per second to service \"web\" on port 80"
	zoned   = "Given a cluster with 2 nodes in 2 zones\nAnd pods \"web\" on \"node-1\" listening on port 8080\n" + answered
	deleted = served + "\nAnd I delete service \"web\""

	unparented = "Given I apply:\n\"\"\"\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, " +
		"spec: {parentRefs: [{name: edge, port: 81}]}}\n\"\"\""
	misplaced = unparented + "\nAnd Envoy Gateway is installed\nAnd I apply:\n\"\"\"\n{apiVersion: " +
		"gateway.networking.k8s.io/v1, kind: Gateway, " +
		"metadata: {name: edge}, spec: {gatewayClassName: eg, listeners: [{name: http, port: 80, protocol: HTTP}]}}\n\"\"\""
)

// falseOutcomes are outcome steps that are not true, each with what its failure must say.
var falseOutcomes = []struct{ situation, step, says string }{
	{served, `every request succeeds`, "No requests have been sent"},
	{unheard, `every request succeeds`, "20 of 20 requests timed out"},
	{answered, `every request fails`, "20 of 20 requests succeeded"},
	{answered, `every request times out`, "20 of 20 requests succeeded"},
	{unheard, `every request is refused`, "20 of 20 requests timed out"},
	{answered, `every request gets status 404`, "20 of 20 requests succeeded"},
	{answered, `some requests fail`, "None did"},
	{answered, `some requests succeed`, "All did"},
	{unheard, `some requests time out`, "All did"},
	{unheard, `some requests are refused`, "None did"},
	{answered, `some requests get status 503`, "None did"},
	{unheard, `at least 0.5% of requests succeed`, "0.00% did"},
	{unheard, `requests fail for at most 1 second`, "failed for 1.9s"},
	{streams, `every request succeeds`, "to service/default/web on port 80: 11 of 11 requests got status 500"},
	{streams + "\nAnd the clients stop sending", `every request succeeds`, "11 of 11 requests got status 500"},
	{streams + "\nAnd an internet client sends 1 request to service \"web\" on port 80", `every request succeeds`, "requests got status 500"},
	{streams, `at most 10 requests fail`, "11 requests failed"},
	{unheard, `at most 19 requests fail`, "20 requests failed"},
	{answered, `1% of requests take less than 10 milliseconds`, "0.00% did, and the slowest success took 2"},
	{unheard, `1% of requests take less than 100 seconds`, "None did"},
	{answered, `no pod gets more than 49% of the requests`, "reached 2 pods"},
	{unheard, `no pod gets more than 100% of the requests`, "No request reached a pod"},
	{answered, `service "web" gets between 0% and 99% of the requests`, "It got 100.0%"},
	{answered, `service "wbe" gets between 0% and 99% of the requests`, "web"},
	{zoned, `no request crosses a zone`, "in us-east-1b to"},
	{unheard, `no request crosses a zone`, "No request reached a pod"},
	{answered, `the pods see the path "/cart"`, `20 requests had a path with "/"`},
	{served, `service "web" is internal`, "Classic Load Balancer faces the internet"},
	{refused, `service "web" is public`, "no load balancer"},
	{deleted, `service "wbe" no longer exists`, `never existed: did you mean "web"`},
	{served, `the check finds no errors and leaves nothing untested`, "no request was sent that it should serve"},
	{served, `the connection still works`, "No connection is open"},
	{idled, `the connection still works`, "idle-timeout"},
	{opened, `the connection no longer works`, "The request on it succeeded"},
	{opened, `the connection reaches "web-9"`, "It reached web-"},
	{answered, `the requests reach exactly "web-1"`, "reached 2 pods"},
	{answered, `the requests reach exactly "web-1, web-2, web-3"`, "reached 2 pods"},
	{answered, `the requests reach 3 pods`, "reached 2 pods"},
	{answered, `the pods see the client's address`, "a node's address"},
	{answered, `the pods see the load balancer's address`, "a node's address"},
	{unheard, `the pods see a node's address`, "No request reached a pod"},
	{answered, `the pods see the client's address in "X-Forwarded-For"`, "20 of 20 requests came without the header"},
	{answered, `the pods see the client's address in the PROXY header`, "came without a PROXY header"},
	{answered, `the pods see the header "Connection" containing "upgrade"`, `with "close"`},
	{answered, `the responses have the header "Location" containing ""`, "20 of 20 responses came without"},
	{answered, `the nodes receive packets for the load balancer's address on port 80`, "The nodes received packets for 10.0."},
	{answered, `the nodes receive packets for their own address on port 80`, "The nodes received packets for 10.0."},
	{unheard, `the nodes receive packets for their own address on port 81`, "No request entered a node"},
	{answered, `the client sees a certificate for "a.example.com"`, "No TLS handshake succeeded"},
	{secured, `the client sees a certificate for "b.example.com"`, "a certificate for a.example.com"},
	{refused, `service "web" has an address`, "has no address"},
	{served, `service "web" has no address`, "It has the address"},
	{served, `service "web" has the address "198.18.0.0"`, "not 198.18.0.0"},
	{served, `service "wbe" has an address`, "web"},
	{served, `service "web" has the same address as before`, "had no address before"},
	{idled, `service "web" has another node port than before`, "Its node port was"},
	{served, `service "web" has no node ports`, "It has port 3"},
	{served, `service "web" has a health check node port`, "It has none"},
	{served, `service "web" has the annotation "a" containing "b"`, "no such annotation"},
	{served, `service "web" has no finalizers`, "load-balancer-cleanup"},
	{served, `service "web" no longer exists`, "still exists"},
	{served, `service "web" has a Warning event containing "Ensur"`, "no Warning event"},
	{refused, `service "web" has a Warning event containing "quota"`, "AccessDenied"},
	{refused, `service "web" has no Warning events`, "SyncLoadBalancerFailed"},
	{served, "the targets of service \"web\" are:\n| target | health |\n| node-1 | healthy |", "| node-2 | healthy |"},
	{served, "the targets of service \"web\" are:\n| target | health |\n| node-1 | healthy |\n| node-2 | unhealthy |",
		"| node-2 | healthy |"},
	{served, "the targets of service \"web\" are:\n| target | health |\n| node-1 | healthy |\n| node-1 | healthy |", "| node-2 | healthy |"},
	{served, `service "web" has no targets`, "| node-1 | healthy |"},
	{refused, `service "web" has no targets`, "no load balancer"},
	{served, "the listeners of service \"web\" are:\n| port | health check |\n| 80 | none |", "| 80 | TCP nodePort |"},
	{served, `the diagnosis includes "hairpin"`, "no findings"},
	{served, `the diagnosis includes "hairpen"`, `did you mean "hairpin"`},
	{refused, `the diagnosis includes "provisioning-failed" saying "quota"`, `has "provisioning-failed"`},
	{refused, `the diagnosis does not include "provisioning-failed"`, `has "provisioning-failed"`},
	{refused, `the diagnosis is clean`, `has "provisioning-failed"`},
	{refused, `the diagnosis is clean apart from "hairpin"`, `has "provisioning-failed"`},
	{served, `the cloud holds nothing that the cluster created`, "k8s-elb-"},
	{served + "\nAnd I roll out \"web\" without waiting\nAnd 10 minutes pass", `the change takes less than 1 second`, "It took"},
	{refused, `the change takes less than 1 hour`, "has not finished"},
	{served, `the controller has died 1 time`, "It has died 0 times"},
	{unheard, `the check finds no errors`, "has no listener on port 81"},
	{deleted, `the cloud still holds "k8s-elb-"`, "holds nothing"},
	{unparented, `route "web" has the condition "Accepted" True`, "no controller has taken it"},
	{misplaced, `route "web" has the condition "Accepted" True`, "Accepted is False with reason NoMatchingParent"},
	{misplaced, `route "web" has the condition "Accepted" False with reason "NotAllowedByListeners"`, "with reason NoMatchingParent"},
	{misplaced, `gateway "edge" has the condition "Acepted" True`, "no condition Acepted"},
}

func TestEachOutcomeStepCanFail(t *testing.T) {
	t.Parallel()
	library := steps.NewLibrary(all.Clouds())
	tried := map[*steps.Definition]bool{}
	feature := "Background:\nGiven a cluster with 2 nodes\nAnd pods \"web\" on \"node-1, node-2\" listening on port 8080\n"
	for _, c := range falseOutcomes {
		line, _, _ := strings.Cut(c.step, "\n")
		call, _ := library.Match(line, "aws")
		tried[call.Definition] = true
		feature += fmt.Sprintf("Scenario: %s\n%s\nThen %s\n", line, c.situation, c.step)
	}
	for i, r := range results(t, inline(feature)) {
		wantFailure(t, r, "Then "+r.Name)
		wantFailure(t, r, falseOutcomes[i].says)
	}
	for _, d := range library.Definitions {
		// That one only keeps a diagnosis, for a later step to judge.
		if d.Group == steps.Outcomes && !tried[d] && !strings.HasPrefix(d.Usage, "that is the outcome on") {
			t.Errorf("no test makes this step fail: %s", d.Usage)
		}
	}
}

func TestEachStepMatchesItsOwnExample(t *testing.T) {
	library := steps.NewLibrary(all.Clouds())
	for _, d := range library.Definitions {
		if call, _ := library.Match(d.Example, d.Cloud); call.Definition != d {
			t.Errorf("%q is not an example of: %s", d.Example, d.Usage)
		}
	}
}
