package linode_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/linode"
)

// The provider looks for a Service's NodeBalancer, by its label as the legacy controller does.
// The root package has an example with a whole fake cloud.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path, r.Header.Get("X-Filter"))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"data": [], "page": 1, "pages": 1}`)
	}))
	defer api.Close()
	ctx, client := context.Background(), fake.NewClientset()
	env := provider.Env{Endpoint: api.URL, HTTP: api.Client(), Client: client}
	controllers, err := linode.New(ctx, env, linode.Config{Region: "us-east", Legacy: true})
	if err != nil {
		panic(err)
	}

	balancers, _ := controllers.Cloud.LoadBalancer()
	_, exists, err := balancers.GetLoadBalancer(ctx, "kubernetes", &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"}})
	fmt.Println(exists, err)
	// Output:
	// GET /v4/nodebalancers {"label":"a1234"}
	// false <nil>
}
