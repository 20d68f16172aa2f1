package lbsim_test

import (
	"fmt"
	"strings"
	"testing"
)

// idleSteps are world and change steps that cannot do what they say, each with what its failure must say.
var idleSteps = []struct{ situation, step, says string }{
	{served, `pods "wbe" expect the PROXY protocol`, `did you mean "web"?`},
	{served, `pods "shop/web" fail their readiness check`, "the cluster had pods of default/web"},
	{served, `pods "web-7" take 5 seconds to start listening`, `there never was a pod called "web-7"`},
	{served + "\nAnd I delete pod \"web-1\"", `pod "web-1" answers "/" with status 500`, "had gone before it"},
	{served, `pods "web" expect the PROXY protocol on port 80`, "they have 8080"},
	{served, `pods "web" take 5 seconds to start listening`, "had started before it"},
	{served, `pods "web" do not serve TLS on port 443`, "they have 8080"},
	{served, `pods "web" serve TLS for "a.example.com" on port 443`, "they have 8080"},
	{served, `pods "web" answer "/health?full=1" with status 500`, `write "/health"`},
	{served, `"node-9" has the label "pool=edge"`, `no node "node-9"`},
	{served, `"node-1" has the label "edge"`, `"key=value"`},
	{served, "applying this is refused with \"\":\n\"\"\"\nnonsense\n\"\"\"", "a part of the reason"},
	{served, `"node-9" is reclaimed after 30 seconds`, `no node "node-9"`},
}

func TestStepsThatDoNothingFail(t *testing.T) {
	feature := "Feature: Idle steps\nBackground:\nGiven a cluster on AWS with 3 nodes\n" +
		"And pods \"web\" on \"node-1, node-2\" listening on port 8080\n"
	for _, c := range idleSteps {
		line, _, _ := strings.Cut(c.step, "\n")
		feature += fmt.Sprintf("Scenario: %s\n%s\nAnd %s\nAnd 1 second passes\n", line, c.situation, c.step)
	}
	for i, r := range results(t, inline(feature)) {
		wantFailure(t, r, "And "+r.Name)
		wantFailure(t, r, idleSteps[i].says)
	}
}

func TestFailedRequestsThatNoStepJudgesFailTheScenario(t *testing.T) {
	feature := "Feature: Unjudged\nScenario: A stream\nGiven a cluster on AWS with 3 nodes\nAnd pods " +
		"\"web\" on \"node-1\" listening on port 8080\n" + served +
		"\nWhen an internet client keeps sending 5 requests per second to service \"web\" on port 80\nAnd \"node-1\" fails\n"
	wantFailure(t, results(t, inline(feature))[0], "No step judges the last requests")
}
