package lbsim_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/fstest"

	"github.com/lbsim/lbsim"
)

const shopFeature = `
Feature: Shop
  Scenario: Its health page answers
    Given a cluster with 2 nodes
    And pods "shop" on "node-1" listening on port 8080
    When I apply:
      """
      apiVersion: v1
      kind: Service
      metadata: {name: shop}
      spec:
        type: LoadBalancer
        selector: {app: shop}
        ports: [{port: 80, targetPort: 8080}]
      """
    Then "/healthz" of service "shop" answers with 200
`

// A suite with a step of its own. In a test, Run would take the place of Results.
func ExampleSuite() {
	suite := lbsim.Suite{
		FS:     fstest.MapFS{"features/shop.feature": {Data: []byte(shopFeature)}},
		Clouds: []string{"aws", "gce"},
		Steps: func(s *lbsim.Steps, w *lbsim.World) {
			s.Define(`^"(.*)" of service "(.*)" answers with (\d+)$`, func(path, name string, want int) error {
				req, err := http.NewRequest(http.MethodGet, "http://example.com"+path, nil)
				if err != nil {
					return err
				}
				exchange, err := w.Send(lbsim.InternetClient, lbsim.Service(name), req)
				if err == nil && exchange.Response.StatusCode != want {
					err = fmt.Errorf("%s answered with %d", exchange.Pod, exchange.Response.StatusCode)
				}
				return err
			})
		},
	}
	asTest("ExampleSuite", func(t *testing.T) {
		results, err := suite.Results(t)
		if err != nil {
			fmt.Println(err)
		}
		for _, r := range results {
			fmt.Printf("%s on %s: %v\n", r.Name, r.Cloud, r.Err)
		}
	})
	// Output:
	// Its health page answers on aws: <nil>
	// Its health page answers on gce: <nil>
}
