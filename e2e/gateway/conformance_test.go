package gateway

import (
	"cmp"
	"flag"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/utils/config"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"

	"github.com/lbsim/lbsim/internal/cloud/all"
	api "github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

var (
	classFlag = flag.String("class", "envoy", "envoy or gke")
	coreFlag  = flag.Bool("core", false, "run only the core tests")
	onlyFlag  = flag.String("only", "", "run only the test of this name")
)

// A class is one of lbsim's, with the extended features that the real one claims and that can be tried here.
type class struct {
	name       string
	controller v1.GatewayController
	speed      float64
	extended   string
}

var classes = map[string]class{
	"envoy": {"eg", "gateway.envoyproxy.io/gatewayclass-controller", 10, `BackendTLSPolicy BackendTLSPolicySANValidation GatewayAddressEmpty
		GatewayBackendClientCertificate GatewayFrontendClientCertificateValidation GatewayFrontendClientCertificateValidationInsecureFallback
		GatewayHTTPListenerIsolation GatewayPort8080 HTTPRoute303RedirectStatusCode HTTPRoute307RedirectStatusCode HTTPRoute308RedirectStatusCode
		HTTPRouteBackendProtocolH2C HTTPRouteBackendProtocolWebSocket HTTPRouteBackendRequestHeaderModification HTTPRouteBackendTimeout
		HTTPRouteCORS HTTPRouteDestinationPortMatching HTTPRouteHostRewrite HTTPRouteMethodMatching HTTPRouteNamedRouteRule
		HTTPRouteParentRefPort HTTPRoutePathRedirect HTTPRoutePathRewrite HTTPRoutePortRedirect HTTPRouteQueryParamMatching
		HTTPRouteRequestMirror
		HTTPRouteRequestMultipleMirrors HTTPRouteRequestPercentageMirror HTTPRouteRequestTimeout HTTPRouteResponseHeaderModification
		HTTPRouteSchemeRedirect ListenerSet`},
	// These are the ones in GKE's published report.
	"gke": {"gke-l7-regional-external-managed", "networking.gke.io/gateway", 40, `BackendTLSPolicy BackendTLSPolicySANValidation
		GatewayBackendClientCertificate GatewayFrontendClientCertificateValidation GatewayPort8080 HTTPRouteHostRewrite HTTPRoutePathRedirect
		HTTPRouteQueryParamMatching HTTPRouteRequestMirror HTTPRouteRequestPercentageMirror HTTPRouteResponseHeaderModification
		HTTPRouteSchemeRedirect`},
}

func TestConformance(t *testing.T) {
	c, known := classes[*classFlag]
	if !known {
		t.Fatalf("there is no class %q", *classFlag)
	}
	log.SetLogger(logr.Discard())
	s := startServer(t)
	w := startWorld(t, s, c)
	echoes := &sync.Map{}
	tend(t, w, echoes)
	own := &v1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: c.name}, Spec: v1.GatewayClassSpec{ControllerName: c.controller}}
	check(client.IgnoreAlreadyExists(s.client.Create(t.Context(), own)))

	timeouts := config.DefaultTimeoutConfig()
	timeouts.DefaultPollInterval = 250 * time.Millisecond
	caller := &outsider{network: w.Network, host: must(w.OutsideClient(sim.OnInternet, netip.Addr{})).Host}
	caller.TimeoutConfig, caller.CustomDialContext = timeouts, caller.dial
	withLogs := rest.CopyConfig(s.config)
	withLogs.Wrap(func(next http.RoundTripper) http.RoundTripper { return kubelet{next, echoes} })
	options := suite.ConformanceOptions{
		Client: s.client, ClientOptions: client.Options{Scheme: s.scheme},
		Clientset: must(kubernetes.NewForConfig(withLogs)), RestConfig: withLogs,
		RoundTripper: caller, WebSocketDialer: caller,
		ConfigurableOptions: suite.ConfigurableOptions{
			GatewayClassName: c.name, CleanupTestResources: true, TimeoutConfig: timeouts, RunTest: *onlyFlag,
			ConformanceProfiles: []suite.ConformanceProfileName{suite.GatewayHTTPConformanceProfileName},
			SupportedFeatures:   suite.GatewayHTTPConformanceProfile.CoreFeatures.UnsortedList(),
		},
	}
	for name := range strings.FieldsSeq(c.extended) {
		if !*coreFlag {
			options.SupportedFeatures = append(options.SupportedFeatures, features.FeatureName(name))
		}
	}
	options.Hook = tally(t)
	conformance.RunConformanceWithOptions(t, options)
}

// tally counts the tests that ran, and says at the end how many passed.
func tally(whole *testing.T) func(*testing.T, suite.ConformanceTest, *suite.ConformanceTestSuite) {
	var mu sync.Mutex
	ran, passed := map[bool]int{}, map[bool]int{}
	whole.Cleanup(func() {
		whole.Logf("result: class %s passes %d of %d core tests and %d of %d extended ones",
			*classFlag, passed[true], ran[true], passed[false], ran[false])
		if *onlyFlag == "" && ran[true] == 0 {
			whole.Error("no core test ran")
		}
	})
	return func(t *testing.T, test suite.ConformanceTest, _ *suite.ConformanceTestSuite) {
		mu.Lock()
		defer mu.Unlock()
		core := suite.GatewayHTTPConformanceProfile.CoreFeatures.HasAll(test.Features...)
		if !t.Skipped() {
			ran[core]++
		}
		if !t.Skipped() && !t.Failed() {
			passed[core]++
		}
	}
}

func startWorld(t *testing.T, s *server, c class) *world.World {
	gce := must(all.Select("gce"))[0]
	w := must(world.New(world.Config{
		Cloud: gce, Clouds: all.Clouds(), Setup: world.Setup{Nodes: 2, Zones: 1}, Seed: 1, Cluster: s, Speed: c.speed,
	}))
	t.Cleanup(func() { _ = w.Close() })
	// GKE's regional classes need one.
	check(w.Cloud.(interface{ AddProxyOnlySubnet(netip.Prefix) error }).AddProxyOnlySubnet(netip.MustParsePrefix("10.129.0.0/23")))
	// The suite writes to the API server behind the world's back.
	watchers := dynamicinformer.NewDynamicSharedInformerFactory(w.Dynamic, 0)
	heard := func(o any) {
		if u, ok := o.(*unstructured.Unstructured); ok {
			w.TellProxies(u)
		}
	}
	resources := []schema.GroupVersionResource{corev1.SchemeGroupVersion.WithResource("secrets"),
		corev1.SchemeGroupVersion.WithResource("configmaps")}
	for _, kind := range api.Kinds() {
		resources = append(resources, kind.Current().GroupVersionResource())
	}
	for _, resource := range resources {
		must(watchers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: heard, DeleteFunc: heard, UpdateFunc: func(_, o any) { heard(o) },
		}))
	}
	watchers.Start(w.Context().Done())
	return w
}

// tend does what the rest of a cluster would: it starts the application in each new pod, and finishes the deletion of namespaces.
func tend(t *testing.T, w *world.World, echoes *sync.Map) {
	ctx, core := t.Context(), w.Client.CoreV1()
	started := map[*sim.Host]bool{}
	startEchoes := func() {
		for _, pod := range w.Fleet.Pods() {
			spec := pod.Object.Spec
			if pod.Host == nil || started[pod.Host] || !strings.Contains(spec.Containers[0].Image, "echo-basic") {
				continue
			}
			var secret *corev1.Secret
			if i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil }); i >= 0 {
				var err error
				if secret, err = core.Secrets(pod.Namespace).Get(ctx, spec.Volumes[i].Secret.SecretName, metav1.GetOptions{}); err != nil {
					continue
				}
			}
			e := &echo{pod: pod}
			started[pod.Host] = true
			echoes.Store(pod.Namespace+"/"+pod.Object.Name, e)
			e.start(w.Network, secret)
		}
	}
	var done sync.WaitGroup
	t.Cleanup(done.Wait)
	done.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			startEchoes()
			list, _ := core.Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Terminating"})
			for _, namespace := range cmp.Or(list, &corev1.NamespaceList{}).Items {
				namespace.Spec.Finalizers = nil
				_, _ = core.Namespaces().Finalize(ctx, &namespace, metav1.UpdateOptions{})
			}
		}
	})
}
