package conformance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	servicehelpers "k8s.io/cloud-provider/service/helpers"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/provider"
)

// services reads from status and events how far a controller has come with each Service.
// The events of Kubernetes' service controller also tell when an attempt begins and ends.
type services struct {
	cloud  cloud.Reviewer
	env    provider.Env
	lister listers.ServiceLister
	worked *atomic.Bool

	mu      sync.Mutex
	stopped bool
	warned  map[types.UID]bool
	// attempts holds the end of each that is under way.
	attempts map[types.UID]func(error)
}

func watchServices(ctx context.Context, c cloud.Reviewer, env provider.Env, worked *atomic.Bool) (*services, error) {
	core := env.Informers.Core().V1()
	s := &services{
		cloud: c, env: env, lister: core.Services().Lister(), worked: worked,
		warned: map[types.UID]bool{}, attempts: map[types.UID]func(error){},
	}
	_, err := core.Events().Informer().AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(o any, old bool) {
			if !old {
				s.saw(o)
			}
		},
		UpdateFunc: func(_, o any) { s.saw(o) },
	})
	env.Informers.Start(ctx.Done())
	env.Informers.WaitForCacheSync(ctx.Done())
	return s, err
}

func (s *services) saw(o any) {
	event, ok := o.(*corev1.Event)
	if !ok || event.InvolvedObject.Kind != "Service" {
		return
	}
	s.worked.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	about := event.InvolvedObject
	begin := func() {
		if s.attempts[about.UID] == nil && !s.stopped {
			s.attempts[about.UID] = s.env.Reconciling(provider.Object{Kind: "service", Namespace: about.Namespace, Name: about.Name})
		}
	}
	s.warned[about.UID] = s.warned[about.UID] || event.Type == corev1.EventTypeWarning
	switch event.Reason {
	case "EnsuringLoadBalancer", "DeletingLoadBalancer":
		begin()
	case "EnsuredLoadBalancer", "DeletedLoadBalancer":
		begin()
		s.end(about.UID, nil)
		delete(s.warned, about.UID)
	case "SyncLoadBalancerFailed":
		begin()
		s.end(about.UID, errors.New(providerError(event.Message)))
	}
}

// providerError takes off what the service controller puts before a provider's error.
func providerError(message string) string {
	for _, prefix := range []string{"(combined from similar events): ", "Error syncing load balancer: ",
		"failed to ensure load balancer: ", "failed to delete load balancer: "} {
		message = strings.TrimPrefix(message, prefix)
	}
	return message
}

func (s *services) end(uid types.UID, err error) {
	if done := s.attempts[uid]; done != nil {
		delete(s.attempts, uid)
		done(err)
	}
}

// waiting says which Services the controller has yet to answer. After a long
// silence attempts count as over: client-go drops the events of a much-changed object.
func (s *services) waiting(longSilence bool) (work []string) {
	all, _ := s.lister.List(labels.Everything())
	s.mu.Lock()
	defer s.mu.Unlock()
	ours := map[types.UID]bool{}
	for _, svc := range all {
		wanted := svc.Spec.Type == corev1.ServiceTypeLoadBalancer && svc.DeletionTimestamp == nil
		if wanted && !s.cloud.Intent(svc).Claimed {
			continue
		}
		ours[svc.UID] = true
		name, addressed := "service "+svc.Namespace+"/"+svc.Name, len(svc.Status.LoadBalancer.Ingress) > 0
		s.worked.CompareAndSwap(false, addressed)
		switch {
		case s.warned[svc.UID]:
		case wanted && !addressed:
			work = append(work, name+" has neither an address nor a Warning event")
		case !wanted && servicehelpers.HasLBFinalizer(svc):
			work = append(work, name+" still has its finalizer, and no Warning event")
		}
	}
	for uid := range s.attempts {
		if longSilence || !ours[uid] {
			s.end(uid, nil)
		}
	}
	slices.Sort(work)
	return work
}

func (s *services) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for uid := range s.attempts {
		s.end(uid, nil)
	}
}
