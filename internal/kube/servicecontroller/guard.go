package servicecontroller

import (
	"sync"
	"time"
)

// A guard supplies a lock that k8s.io/cloud-provider v0.37 lacks. In
// controllers/service/controller.go a Service's worker writes cachedService.state
// (processServiceCreateOrUpdate) while the node worker reads it (allServices).
//
// Each does so soon after it takes an item from its queue. So a Service's worker
// is inside from then until it calls the cloud, the node worker until it lists the
// nodes, and the two are never inside together. Nobody sleeps inside, so waiting
// takes no virtual time and the order of the calls to the cloud stays as it is.
type guard struct {
	made time.Time
	mu   sync.Mutex
	// left is a Cond because waiting on one, unlike waiting for a mutex, lets a bubble go on.
	left     sync.Cond
	nodes    bool
	services map[string]bool
}

func newGuard() *guard {
	g := &guard{made: time.Now(), services: map[string]bool{}}
	g.left.L = &g.mu
	return g
}

func (g *guard) enterNodes(string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.services) > 0 {
		g.left.Wait()
	}
	g.nodes = true
}

func (g *guard) leaveNodes(string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.nodes = false
	g.left.Broadcast()
}

func (g *guard) enterService(key string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.nodes {
		g.left.Wait()
	}
	g.services[key] = true
}

// leaveService reports whether the Service's worker was inside.
func (g *guard) leaveService(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	inside := g.services[key]
	delete(g.services, key)
	g.left.Broadcast()
	return inside
}
