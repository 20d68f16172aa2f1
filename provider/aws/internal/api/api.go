// Package api holds the SDK's clients, and the calls that both controllers make.
package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/wafv2"
	"github.com/aws/smithy-go"

	"github.com/lbsim/lbsim/provider"
)

// An Account is one cluster's access to AWS.
type Account struct {
	EC2   EC2
	ELB   *elb.Client
	ELBv2 *elbv2.Client
	ACM   *acm.Client
	WAF   WAF
	// Cluster is the ID in the cluster's tags.
	Cluster string
	VPC     string
}

// Open makes the clients. It loads no configuration, so it can find no real credentials.
func Open(env provider.Env, region, cluster, vpc string) *Account {
	config := aws.Config{
		Region:       region,
		BaseEndpoint: &env.Endpoint,
		HTTPClient:   env.HTTP,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "lbsim", SecretAccessKey: "lbsim"}, nil
		}),
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.Backoff = backoff(env.Seed) })
		},
	}
	return &Account{
		EC2: methodsOfEC2(ec2.NewFromConfig(config)), ELB: elb.NewFromConfig(config), ELBv2: elbv2.NewFromConfig(config),
		ACM: acm.NewFromConfig(config), WAF: methodsOfWAF(wafv2.NewFromConfig(config)), Cluster: cluster, VPC: vpc,
	}
}

// backoff is the SDK's full jitter, drawn from the seed and the attempt alone so
// that the order of calls cannot change it.
type backoff uint64

func (seed backoff) BackoffDelay(attempt int, _ error) (time.Duration, error) {
	ceiling := min(time.Second<<min(attempt, 5), retry.DefaultMaxBackoff)
	return time.Duration(rand.New(rand.NewPCG(uint64(seed), uint64(attempt))).Int64N(int64(ceiling))), nil
}

// Is reports whether err is AWS's error with that code.
func Is(err error, code string) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && refusal.ErrorCode() == code
}

// Quote prefixes an error and quotes it, as cloud-provider-aws does in its events. Nil stays nil.
func Quote(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %q", what, err.Error())
}

// Wrap prefixes an error. Nil stays nil.
func Wrap(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

// Name is "k8s-NAMESPACE-NAME-HASH", the form of generated names in both controllers.
func Name(namespace, name string, hashed ...string) string {
	plain := strings.NewReplacer("-", "", ".", "").Replace
	return fmt.Sprintf("k8s-%.8s-%.8s-%s", plain(namespace), plain(name), Hash(hashed...))
}

// Hash returns ten hexadecimal digits that depend on the parts.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	return fmt.Sprintf("%x", sum[:5])
}

// Pairs turns a map into one of the SDK's many key-and-value types, in order of key.
func Pairs[T any](m map[string]string, pair func(key, value *string) T) []T {
	var pairs []T
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, pair(&key, new(m[key])))
	}
	return pairs
}

// Missing returns the items of want that are not in have, in their order.
func Missing[T comparable](want, have []T) []T {
	present := make(map[T]bool, len(have))
	for _, item := range have {
		present[item] = true
	}
	return slices.DeleteFunc(slices.Clone(want), func(item T) bool { return present[item] })
}

type pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// All reads every page of a listing.
func All[Page, Options, Item any](ctx context.Context, pages pager[Page, Options], items func(*Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// Map applies f to each item.
func Map[From, To any](items []From, f func(From) To) []To {
	var mapped []To
	for _, item := range items {
		mapped = append(mapped, f(item))
	}
	return mapped
}
