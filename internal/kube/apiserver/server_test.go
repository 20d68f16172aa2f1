package apiserver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/apiserver"
)

var (
	create = metav1.CreateOptions{}
	get    = metav1.GetOptions{}
	update = metav1.UpdateOptions{}
)

func pod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
	}
}

func TestIdentityComesFromSeedAndNameNotOrder(t *testing.T) {
	identities := func(seed uint64, names ...string) []string {
		services := apiserver.New(apiserver.Config{Seed: seed}).Client().CoreV1().Services("default")
		var all []string
		for _, name := range names {
			_ = services.Delete(t.Context(), name, metav1.DeleteOptions{})
			s := must(services.Create(t.Context(), balancer(name), create))
			all = append(all, fmt.Sprint(s.UID, s.Spec.ClusterIP, s.Spec.Ports[0].NodePort))
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	if diff := cmp.Diff(identities(1, "a", "b", "c"), identities(1, "c", "a", "b")); diff != "" {
		t.Error(diff)
	}
	if slices.Equal(identities(1, "a"), identities(2, "a")) {
		t.Error("the seed makes no difference")
	}
	if len(identities(1, "a", "a")) != 2 {
		t.Error("a re-created Service is the same one")
	}
}

func TestNodePortsRunOut(t *testing.T) {
	services := apiserver.New(apiserver.Config{}).Client().CoreV1().Services("default")
	seen := map[int32]bool{}
	for i := range 2768 {
		seen[must(services.Create(t.Context(), balancer(fmt.Sprint("s", i)), create)).Spec.Ports[0].NodePort] = true
	}
	if _, err := services.Create(t.Context(), balancer("last"), create); len(seen) != 2768 ||
		!strings.Contains(fmt.Sprint(err), "range is full") {
		t.Errorf("%d distinct ports, then %v", len(seen), err)
	}
}

func TestOnlyEffectiveWritesAreReported(t *testing.T) {
	var writes []string
	var server *apiserver.Server
	server = apiserver.New(apiserver.Config{OnWrite: func(w apiserver.Write) {
		stored := must(server.Client().CoreV1().Services("").List(t.Context(), metav1.ListOptions{}))
		writes = append(writes, fmt.Sprint(w, len(stored.Items)))
	}})
	ctx, services := t.Context(), server.Client().CoreV1().Services("default")
	must(services.Create(ctx, balancer("dry"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
	web := must(services.Create(ctx, balancer("web"), create))
	must(services.Update(ctx, web, update))
	must(services.Patch(ctx, "web", types.JSONPatchType,
		[]byte(`[{"op":"add","path":"/metadata/finalizers","value":["a/b"]}]`), metav1.PatchOptions{}, "status"))
	if _, err := services.Update(ctx, web, update); !apierrors.IsConflict(err) {
		t.Errorf("a stale update gave %v", err)
	}
	check(services.Delete(ctx, "web", metav1.DeleteOptions{}))
	check(services.Delete(ctx, "web", metav1.DeleteOptions{}))
	web = must(services.Get(ctx, "web", get))
	web.Finalizers = nil
	must(services.Update(ctx, web, update))
	want := []string{"{create Service default web} 1", "{update Service default web} 1",
		"{delete Service default web} 1", "{delete Service default web} 0"}
	if diff := cmp.Diff(want, writes); diff != "" {
		t.Error(diff)
	}
}

func TestSpecAndStatusAreWrittenApart(t *testing.T) {
	ctx, deployments := t.Context(), apiserver.New(apiserver.Config{}).Client().AppsV1().Deployments("default")
	d := must(deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: named("web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: pod("").Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: pod("").ObjectMeta, Spec: pod("").Spec},
	}}, create))
	d.Spec.Replicas, d.Status.Replicas = new(int32(2)), 2
	if d = must(deployments.UpdateStatus(ctx, d, update)); *d.Spec.Replicas != 1 || d.Status.Replicas != 2 || d.Generation != 1 {
		t.Errorf("after a status update: %v", d)
	}
	d.Spec.Replicas, d.Status.Replicas = new(int32(3)), 3
	if d = must(deployments.Update(ctx, d, update)); *d.Spec.Replicas != 3 || d.Status.Replicas != 2 || d.Generation != 2 {
		t.Errorf("after an update: %v", d)
	}
}

func TestBoundPodLingersUntilItsKubeletDeletesIt(t *testing.T) {
	ctx, pods := t.Context(), apiserver.New(apiserver.Config{}).Client().CoreV1().Pods("default")
	generated := pod("")
	generated.GenerateName = "web-"
	bound, unbound := must(pods.Create(ctx, generated, create)).Name, must(pods.Create(ctx, generated, create)).Name
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: bound, Namespace: "default"}, Target: corev1.ObjectReference{Name: "node-1"},
	}
	check(pods.Bind(ctx, binding, create))
	if err := pods.Bind(ctx, binding, create); !apierrors.IsConflict(err) {
		t.Errorf("binding twice gave %v", err)
	}
	check(pods.Delete(ctx, bound, metav1.DeleteOptions{}))
	check(pods.Delete(ctx, unbound, metav1.DeleteOptions{}))
	left := must(pods.List(ctx, metav1.ListOptions{})).Items
	if len(left) != 1 || left[0].Spec.NodeName != "node-1" || *left[0].DeletionGracePeriodSeconds != 30 {
		t.Fatalf("left: %v", left)
	}
	check(pods.Delete(ctx, bound, *metav1.NewDeleteOptions(0)))
	if _, err := pods.Get(ctx, bound, get); !apierrors.IsNotFound(err) {
		t.Errorf("got %v", err)
	}
}

func TestEvictionSpendsTheBudget(t *testing.T) {
	ctx, client := t.Context(), apiserver.New(apiserver.Config{}).Client()
	budgets, pods := client.PolicyV1().PodDisruptionBudgets("default"), client.CoreV1().Pods("default")
	budget := must(budgets.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: named("web"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
	}, create))
	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1}
	must(budgets.UpdateStatus(ctx, budget, update))
	for i, name := range []string{"first", "second"} {
		p := must(pods.Create(ctx, pod(name), create))
		p.Status.Phase = corev1.PodRunning
		must(pods.UpdateStatus(ctx, p, update))
		if err := pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named(name)}); (err == nil) != (i == 0) ||
			i == 1 && !apierrors.IsTooManyRequests(err) {
			t.Errorf("evicting the %s gave %v", name, err)
		}
	}
}

func TestNamespaceGoesAfterItsContents(t *testing.T) {
	ctx, server := t.Context(), apiserver.New(apiserver.Config{})
	core := server.Client().CoreV1()
	services := core.Services("shop")
	if _, err := services.Create(ctx, balancer("web"), create); !apierrors.IsNotFound(err) {
		t.Errorf("creating in a missing namespace gave %v", err)
	}
	must(core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: named("shop")}, create))
	web := balancer("web")
	web.Finalizers = []string{"example.com/cleanup"}
	must(services.Create(ctx, web, create))
	configs := server.Dynamic().Resource(schema.GroupVersionResource{Group: "cloud.google.com", Version: "v1", Resource: "backendconfigs"}).
		Namespace("shop")
	must(configs.Create(ctx, &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "cloud.google.com/v1", "kind": "BackendConfig", "metadata": map[string]any{"name": "web"}},
	}, create))

	check(core.Namespaces().Delete(ctx, "shop", metav1.DeleteOptions{}))
	if _, err := configs.Get(ctx, "web", get); !apierrors.IsNotFound(err) {
		t.Errorf("the BackendConfig: %v", err)
	}
	if _, err := services.Create(ctx, balancer("late"), create); !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		t.Errorf("creating in a terminating namespace gave %v", err)
	}
	must(services.Patch(ctx, "web", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))
	if _, err := core.Namespaces().Get(ctx, "shop", get); !apierrors.IsNotFound(err) {
		t.Errorf("the namespace: %v", err)
	}
}

func TestListsAreSortedSelectedAndTheCallersOwn(t *testing.T) {
	ctx, pods := t.Context(), apiserver.New(apiserver.Config{}).Client().CoreV1().Pods("default")
	for _, name := range []string{"c", "a", "d", "b"} {
		must(pods.Create(ctx, pod(name), create)).Labels["app"] = "changed"
	}
	var names string
	for _, p := range must(pods.List(ctx, metav1.ListOptions{LabelSelector: "app=web", FieldSelector: "metadata.name!=c"})).Items {
		names += p.Name
	}
	if names != "abd" {
		t.Errorf("got %q", names)
	}
	if _, err := pods.List(ctx, metav1.ListOptions{FieldSelector: "spec.colour=red"}); !apierrors.IsBadRequest(err) {
		t.Errorf("an unknown field selector gave %v", err)
	}
}

func TestTLSSecret(t *testing.T) {
	secrets := apiserver.New(apiserver.Config{}).Client().CoreV1().Secrets("default")
	secret := &corev1.Secret{ObjectMeta: named("tls"), Type: corev1.SecretTypeTLS, StringData: map[string]string{"tls.key": "private"}}
	if _, err := secrets.Create(t.Context(), secret, create); !strings.HasSuffix(fmt.Sprint(err),
		"is invalid: data[tls.crt]: Required value") {
		t.Errorf("got %v", err)
	}
	secret.StringData["tls.crt"] = "public"
	if stored := must(secrets.Create(t.Context(), secret, create)); string(stored.Data["tls.crt"]) != "public" || stored.StringData != nil {
		t.Error("stringData did not become data")
	}
}

func BenchmarkThousandNodesTwentyServices(b *testing.B) {
	for b.Loop() {
		core := apiserver.New(apiserver.Config{}).Client().CoreV1()
		for i := range 1000 {
			must(core.Nodes().Create(b.Context(), &corev1.Node{ObjectMeta: named(fmt.Sprint("node-", i))}, create))
			p := must(core.Pods("default").Create(b.Context(), pod(fmt.Sprint("web-", i)), create))
			p.Status.Phase = corev1.PodRunning
			must(core.Pods("default").UpdateStatus(b.Context(), p, update))
		}
		for i := range 20 {
			must(core.Services("default").Create(b.Context(), balancer(fmt.Sprint("web-", i)), create))
		}
	}
}
