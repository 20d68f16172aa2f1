package lbsim_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbsim/lbsim"
)

// The last step fails, so that its explanation shows the addresses, the count of
// each outcome, the findings and a packet's way after a busy history.
const eventful = `
  Scenario: Several Services, a new node and a dead one, under traffic
    Given a cluster with 4 nodes
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply "web.yaml"
    And I apply:
      """
      apiVersion: v1
      kind: List
      items:
        - {apiVersion: v1, kind: Service, metadata: {name: a},
           spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 81, targetPort: 8080}]}}
        - {apiVersion: v1, kind: Service, metadata: {name: b},
           spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 82, targetPort: 8080}]}}
        - {apiVersion: v1, kind: Service, metadata: {name: c},
           spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 83, targetPort: 8080}]}}
      """
    And an internet client keeps sending 5 requests per second to service "web" on port 80
    When I add a node without waiting
    And "node-2" fails
    Then every request succeeds`

func TestOneSeedGivesTheSameAddressesOutcomesAndFindings(t *testing.T) {
	t.Parallel()
	explain := func(seed uint64) map[string]string {
		s := inline(eventful)
		s.Clouds, s.Seed = nil, seed
		explanations := map[string]string{}
		for _, r := range results(t, s) {
			wantFailure(t, r, "requests-lost")
			explanations[r.Cloud] = r.Err.Error()
		}
		return explanations
	}
	for seed := uint64(1); seed <= 3; seed++ {
		if diff := cmp.Diff(explain(seed), explain(seed)); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestTheBasicsHoldOnOtherSeeds(t *testing.T) {
	t.Parallel()
	for seed := uint64(2); seed <= 4; seed++ {
		for _, r := range results(t, lbsim.Suite{Paths: []string{"scenarios/basics"}, Seed: seed}) {
			if r.Err != nil {
				t.Error(r.Err)
			}
		}
	}
}
