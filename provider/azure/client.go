package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/provider/internal/control"
)

type clients struct {
	balancers  *armnetwork.LoadBalancersClient
	gateways   *armnetwork.ApplicationGatewaysClient
	addresses  *armnetwork.PublicIPAddressesClient
	firewalls  *armnetwork.SecurityGroupsClient
	subnets    *armnetwork.SubnetsClient
	interfaces *armnetwork.InterfacesClient
	machines   *armcompute.VirtualMachinesClient
}

func newClients(env provider.Env, subscription string) (clients, error) {
	if env.Endpoint == "" || env.HTTP == nil {
		return clients{}, errors.New("the Azure provider needs an endpoint and an HTTP client: it never falls back to the real cloud")
	}
	options := &arm.ClientOptions{DisableRPRegistration: true, ClientOptions: policy.ClientOptions{
		Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: env.Endpoint, Audience: env.Endpoint},
		}},
		Transport:                       env.HTTP,
		InsecureAllowCredentialWithHTTP: true,
		Retry:                           policy.RetryOptions{RetryDelay: -1},
		PerCallPolicies:                 []policy.Policy{folding{}},
		PerRetryPolicies:                []policy.Policy{seededRetry(env.Seed)},
	}}
	network, err := armnetwork.NewClientFactory(subscription, fixedToken{}, options)
	if err != nil {
		return clients{}, err
	}
	machines, err := armcompute.NewVirtualMachinesClient(subscription, fixedToken{}, options)
	return clients{
		network.NewLoadBalancersClient(), network.NewApplicationGatewaysClient(), network.NewPublicIPAddressesClient(),
		network.NewSecurityGroupsClient(), network.NewSubnetsClient(), network.NewInterfacesClient(), machines,
	}, err
}

// fixedToken stands in for a credential, so that no real one is ever looked for.
type fixedToken struct{}

func (fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "lbsim", ExpiresOn: time.Now().Add(24 * time.Hour)}, nil
}

// seededRetry replaces the SDK's random back-off with about five seconds, fixed by the seed.
type seededRetry uint64

func (seed seededRetry) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if err != nil {
		control.Sleep(req.Raw().Context(), seed.delay(req))
	} else if resp.StatusCode >= http.StatusRequestTimeout && resp.Header.Get("Retry-After") == "" {
		resp.Header.Set("Retry-After-Ms", strconv.FormatInt(seed.delay(req).Milliseconds(), 10))
	}
	return resp, err
}

func (seed seededRetry) delay(req *policy.Request) time.Duration {
	jitter := fnv.New32a()
	_, _ = fmt.Fprint(jitter, uint64(seed), req.Raw().URL.Path)
	return time.Duration(4000+jitter.Sum32()%2500) * time.Millisecond
}

// ifMatch makes a write conditional on an entity tag, if there is one.
func ifMatch(ctx context.Context, etag *string) context.Context {
	if etag == nil {
		return ctx
	}
	return policy.WithHTTPHeader(ctx, http.Header{"If-Match": {*etag}})
}

// finish waits for an operation that began with the given result.
func finish[T any](ctx context.Context, poller *runtime.Poller[T], err error) (T, error) {
	if err == nil && !poller.Done() {
		_, err = poller.Poll(ctx)
	}
	var result T
	switch {
	case err != nil:
	case poller.Done():
		result, err = poller.Result(ctx)
	default:
		result, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 5 * time.Second})
	}
	return result, tidy(err)
}

// collect reads every page of a list. A resource group that is missing holds nothing.
func collect[P, T any](ctx context.Context, pager *runtime.Pager[P], items func(P) []T) ([]T, error) {
	var all []T
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if notFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, tidy(err)
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

func notFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && refused.StatusCode == status
}

func hasCode(err error, code string) bool {
	refused, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && refused.ErrorCode == code
}

// An armError says on one line what the SDK's error says on a dozen.
type armError struct {
	text  string
	cause error
}

func (e armError) Error() string { return e.text }
func (e armError) Unwrap() error { return e.cause }

func tidy(err error) error {
	refused, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok || refused.RawResponse == nil || refused.RawResponse.Request == nil {
		return err
	}
	var body struct {
		Error struct {
			Message string
			Details []struct{ Code string }
		}
	}
	if payload, unread := runtime.Payload(refused.RawResponse); unread != nil || json.Unmarshal(payload, &body) != nil {
		return err
	}
	code := refused.ErrorCode
	for _, detail := range body.Error.Details {
		code += " (" + detail.Code + ")"
	}
	request := refused.RawResponse.Request
	path := request.URL.Path
	if _, resource, found := strings.Cut(path, "/providers/"); found {
		path = resource
	}
	return armError{fmt.Sprintf("%s %s: %d %s: %s", request.Method, path, refused.StatusCode, code, body.Error.Message), err}
}

// value returns what p points at, or the zero value.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func sameText(a *string, b string) bool { return strings.EqualFold(value(a), b) }

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }
