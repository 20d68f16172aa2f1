package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/azure"
)

// The provider looks for a Service's frontend. The root package has an example with a whole fake cloud.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
		fmt.Fprint(w, `{"value": []}`)
	}))
	defer api.Close()
	ctx, client := context.Background(), fake.NewClientset()
	env := provider.Env{Endpoint: api.URL, HTTP: api.Client(), Client: client, Informers: informers.NewSharedInformerFactory(client, 0)}
	controllers, err := azure.New(ctx, env, azure.Config{Subscription: "s", ResourceGroup: "rg", Location: "eastus", SecurityGroup: "nsg"})
	if err != nil {
		panic(err)
	}

	balancers, _ := controllers.Cloud.LoadBalancer()
	_, exists, err := balancers.GetLoadBalancer(ctx, "kubernetes", &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"}})
	fmt.Println(exists, err)
	// Output:
	// GET /subscriptions/s/resourceGroups/rg/providers/Microsoft.Network/loadBalancers
	// GET /subscriptions/s/resourceGroups/rg/providers/Microsoft.Network/publicIPAddresses
	// false <nil>
}
