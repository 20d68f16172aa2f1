package aws_test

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
	"github.com/lbsim/lbsim/provider/aws"
)

// The provider looks for a Service's Classic Load Balancer. The root package has an example with a whole fake cloud.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.FormValue("Action"), r.FormValue("LoadBalancerNames.member.1"))
		http.Error(w, "<ErrorResponse><Error><Code>LoadBalancerNotFound</Code></Error></ErrorResponse>", http.StatusBadRequest)
	}))
	defer api.Close()
	ctx, client := context.Background(), fake.NewClientset()
	env := provider.Env{Endpoint: api.URL, HTTP: api.Client(), Client: client, Informers: informers.NewSharedInformerFactory(client, 0)}
	controllers, err := aws.New(ctx, env, aws.Config{Region: "us-east-1", ClusterID: "shop", VPC: "vpc-1"})
	if err != nil {
		panic(err)
	}

	balancers, _ := controllers.Cloud.LoadBalancer()
	_, exists, err := balancers.GetLoadBalancer(ctx, "kubernetes", &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1234"}})
	fmt.Println(exists, err)
	// Output:
	// DescribeLoadBalancers a1234
	// false <nil>
}
