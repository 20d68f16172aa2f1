package apiserver

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

type dynamicClient struct{ server *Server }

func (d dynamicClient) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	kind, _ := kinds.OfResource(resource)
	return resourceClient{server: d.server, resource: resource, kind: kind}
}

// IsWatchListSemanticsUnSupported tells reflectors to list and then watch.
func (dynamicClient) IsWatchListSemanticsUnSupported() bool { return true }

type resourceClient struct {
	server    *Server
	resource  schema.GroupVersionResource
	kind      kinds.Kind // zero for a custom resource
	namespace string
}

func (c resourceClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c resourceClient) request(ctx context.Context, name string, subresources []string) request {
	return request{ctx: ctx, resource: c.resource, namespace: c.namespace, name: name, subresource: strings.Join(subresources, "/")}
}

// send decodes the object as the server would and hands it to a verb.
func (c resourceClient) send(
	r request, u *unstructured.Unstructured, verb func(request, kinds.Object) (kinds.Object, error),
) (*unstructured.Unstructured, error) {
	kind := c.kind
	if r.subresource != "" && r.subresource != "status" {
		kind = kinds.Of(u.GroupVersionKind())
	}
	data, err := u.MarshalJSON()
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	obj, err := r.decode(kind, data)
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v",
			u.GetKind(), c.resource.Version, u.GetKind(), err))
	}
	return c.render(verb(r, obj))
}

// render makes the caller's own copy of a stored object.
func (c resourceClient) render(obj kinds.Object, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	if u, ok := obj.(*unstructured.Unstructured); ok {
		u = u.DeepCopy()
		u.SetAPIVersion(c.resource.GroupVersion().String())
		return u, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(c.kind.GroupVersionKind)
	return u, nil
}

func (c resourceClient) Create(
	ctx context.Context, obj *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string,
) (*unstructured.Unstructured, error) {
	r := c.request(ctx, "", subresources)
	r.dryRun, r.fieldValidation = len(options.DryRun) > 0, options.FieldValidation
	return c.send(r, obj, c.server.create)
}

func (c resourceClient) Update(
	ctx context.Context, obj *unstructured.Unstructured, options metav1.UpdateOptions, subresources ...string,
) (*unstructured.Unstructured, error) {
	r := c.request(ctx, "", subresources)
	r.dryRun, r.fieldValidation = len(options.DryRun) > 0, options.FieldValidation
	return c.send(r, obj, c.server.update)
}

func (c resourceClient) UpdateStatus(
	ctx context.Context, obj *unstructured.Unstructured, options metav1.UpdateOptions,
) (*unstructured.Unstructured, error) {
	return c.Update(ctx, obj, options, "status")
}

func (c resourceClient) Patch(
	ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string,
) (*unstructured.Unstructured, error) {
	r := c.request(ctx, name, subresources)
	r.dryRun, r.fieldValidation = len(options.DryRun) > 0, options.FieldValidation
	return c.render(c.server.patch(r, patchType, data))
}

func (c resourceClient) Delete(ctx context.Context, name string, options metav1.DeleteOptions, subresources ...string) error {
	r := c.request(ctx, name, subresources)
	if r.subresource != "" {
		return r.unsupported("delete")
	}
	return c.server.delete(r, options)
}

func (c resourceClient) DeleteCollection(ctx context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return c.server.deleteCollection(c.request(ctx, "", nil), options, selection)
}

func (c resourceClient) Get(
	ctx context.Context, name string, _ metav1.GetOptions, subresources ...string,
) (*unstructured.Unstructured, error) {
	if reasons := rest.IsValidPathSegmentName(name); len(reasons) > 0 {
		return nil, fmt.Errorf("invalid resource name %q: %v", name, reasons)
	}
	return c.render(c.server.get(c.request(ctx, name, subresources)))
}

func (c resourceClient) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	stored, revision, err := c.server.list(c.request(ctx, "", nil), options)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(c.resource.GroupVersion().WithKind(c.kind.Kind + "List"))
	list.SetResourceVersion(revision)
	for _, obj := range stored {
		item, err := c.render(obj, nil)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, *item)
	}
	return list, nil
}

func (c resourceClient) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.server.watch(c.request(ctx, "", nil), options, func(obj kinds.Object) runtime.Object {
		u, err := c.render(obj, nil)
		if err != nil {
			return &apierrors.NewInternalError(err).ErrStatus
		}
		return u
	})
}

// Apply is refused: server-side apply needs managed fields, which are not kept.
func (c resourceClient) Apply(
	ctx context.Context, name string, _ *unstructured.Unstructured, _ metav1.ApplyOptions, subresources ...string,
) (*unstructured.Unstructured, error) {
	return nil, c.request(ctx, name, subresources).unsupported("server-side apply")
}

func (c resourceClient) ApplyStatus(
	ctx context.Context, name string, obj *unstructured.Unstructured, options metav1.ApplyOptions,
) (*unstructured.Unstructured, error) {
	return c.Apply(ctx, name, obj, options, "status")
}
