package alb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

const (
	ownFinalizer    = "ingress.k8s.aws/resources"
	sharedFinalizer = "group.ingress.k8s.aws/"
	// The limits of group.order.
	FirstOrder, LastOrder = -1000, 1000
)

// A GroupID names the Ingresses that share a load balancer. It has a namespace if it is one Ingress's own.
type GroupID struct{ Namespace, Name string }

func (id GroupID) String() string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// Finalizer is what the controller puts on the group's members.
func (id GroupID) Finalizer() string {
	if id.Namespace == "" {
		return sharedFinalizer + id.Name
	}
	return ownFinalizer
}

// HeldBy returns the groups whose finalizers an Ingress has.
func HeldBy(ing *networkingv1.Ingress) (ids []GroupID) {
	for _, finalizer := range ing.Finalizers {
		if name, ok := strings.CutPrefix(finalizer, sharedFinalizer); ok {
			ids = append(ids, GroupID{Name: name})
		} else if finalizer == ownFinalizer {
			ids = append(ids, GroupID{ing.Namespace, ing.Name})
		}
	}
	return ids
}

// A Group is the Ingresses of one load balancer.
type Group struct {
	ID GroupID
	// Members are in the order of their rules.
	Members []*Member
	// Leaving still have the group's finalizer.
	Leaving []*networkingv1.Ingress
	// Err, a [*Fault], says why the controller cannot load the group.
	Err error
}

// A Fault is an error in a group, with the Ingress to mend. That is nil if no one member is the cause.
type Fault struct {
	Err     error
	Ingress *networkingv1.Ingress
}

func (f *Fault) Error() string { return f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// Groups returns all that have a member, or an Ingress that is leaving (pkg/ingress/group_loader.go).
func (c Cluster) Groups() map[GroupID]*Group {
	groups := map[GroupID]*Group{}
	of := func(id GroupID) *Group {
		if groups[id] == nil {
			groups[id] = &Group{ID: id}
		}
		return groups[id]
	}
	ingresses := slices.SortedStableFunc(slices.Values(c.Ingresses), func(a, b *networkingv1.Ingress) int {
		return cmp.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	})
	for _, ing := range ingresses {
		var joins GroupID
		m, err := c.Classify(ing)
		if m != nil && err == nil && ing.DeletionTimestamp == nil && c.Flags.Runs(m.Auto) {
			joins = m.Group
			of(joins).Members = append(of(joins).Members, m)
		}
		for _, id := range HeldBy(ing) {
			if id == joins {
				continue
			}
			g := of(id)
			g.Leaving = append(g.Leaving, ing)
			if errors.Is(err, ErrClass) && ing.DeletionTimestamp == nil {
				g.fail(ing, fmt.Errorf("Ingress: %s/%s: Ingress has invalid IngressClass configuration: %w", ing.Namespace, ing.Name, err))
			}
		}
	}
	for _, g := range groups {
		g.sort()
	}
	return groups
}

func (g *Group) fail(ing *networkingv1.Ingress, err error) {
	if g.Err == nil {
		g.Err = &Fault{err, ing}
	}
}

// Order is the member's group.order, or 0.
func (m *Member) Order() int32 {
	order, _ := m.Settings.Number(GroupOrder, 0)
	return order
}

func (g *Group) sort() {
	for _, m := range g.Members {
		switch order, err := m.Settings.Number(GroupOrder, 0); {
		case err != nil:
			g.fail(m.Ingress, fmt.Errorf("failed to load Ingress group order for ingress: %s: %w", m.Key(), err))
		case order < FirstOrder || order > LastOrder:
			g.fail(m.Ingress, fmt.Errorf("explicit Ingress group order must be within [%d:%d], Ingress: %s, order: %d",
				FirstOrder, LastOrder, m.Key(), order))
		}
	}
	slices.SortStableFunc(g.Members, func(a, b *Member) int { return cmp.Compare(a.Order(), b.Order()) })
}
