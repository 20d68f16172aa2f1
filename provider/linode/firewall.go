package linode

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

// firewallForNew returns the ID of the firewall that a new NodeBalancer starts with, or 0.
func (c *current) firewallForNew(ctx context.Context, cluster string, svc *corev1.Service) (int, error) {
	switch {
	case settings.Has(svc, settings.FirewallIDKey):
		return strconv.Atoi(svc.Annotations[settings.FirewallIDKey])
	case settings.Has(svc, settings.FirewallACLKey):
		return c.createFirewall(ctx, cluster, svc)
	}
	return 0, nil
}

// createFirewall makes the firewall for an ACL. As upstream, it makes another
// after each refusal of the call that was to attach it, and never deletes the earlier ones.
func (c *current) createFirewall(ctx context.Context, cluster string, svc *corev1.Service) (int, error) {
	name := label(svc, c.memory.of(svc).refusals)
	rules, err := rulesFor(svc, name)
	if err != nil {
		return 0, err
	}
	made, err := c.api.CreateFirewall(ctx, linodego.FirewallCreateOptions{Label: name, Tags: tagsOf(cluster, svc), Rules: rules})
	if err == nil {
		return made.ID, nil
	}
	if !labelTaken(err) {
		return 0, err
	}
	// An attempt that was cut short made it.
	earlier, listErr := c.api.ListFirewalls(ctx, where("label", name))
	if len(earlier) == 0 {
		return 0, errors.Join(err, listErr)
	}
	return earlier[0].ID, c.syncRules(ctx, svc, &earlier[0])
}

func (c *current) syncRules(ctx context.Context, svc *corev1.Service, firewall *linodego.Firewall) error {
	rules, err := rulesFor(svc, firewall.Label)
	if err != nil || sameEffect(rules, firewall.Rules) {
		return err
	}
	_, err = c.api.UpdateFirewallRules(ctx, firewall.ID, rules)
	return err
}

// attachedFirewall returns the NodeBalancer's firewall, or nil.
func (c *current) attachedFirewall(ctx context.Context, nb *linodego.NodeBalancer) (*linodego.Firewall, error) {
	firewalls, err := c.api.ListNodeBalancerFirewalls(ctx, nb.ID, nil)
	if err != nil || len(firewalls) == 0 {
		return nil, err
	}
	if len(firewalls) > 1 {
		return nil, errors.New("too many firewalls attached to a nodebalancer")
	}
	return &firewalls[0], nil
}

// syncFirewall treats whatever firewall is attached as the controller's own,
// whoever made it: an ACL overwrites its rules, and no annotation removes it.
func (c *current) syncFirewall(ctx context.Context, cluster string, svc *corev1.Service, nb *linodego.NodeBalancer) error {
	attached, err := c.attachedFirewall(ctx, nb)
	switch {
	case err != nil:
		return err
	case settings.Has(svc, settings.FirewallIDKey):
		return c.switchFirewall(ctx, svc, nb, attached)
	case settings.Has(svc, settings.FirewallACLKey) && attached != nil:
		return c.syncRules(ctx, svc, attached)
	case settings.Has(svc, settings.FirewallACLKey):
		id, err := c.createFirewall(ctx, cluster, svc)
		if err != nil {
			return err
		}
		if err = c.attach(ctx, id, nb); refused(err) {
			c.memory.edit(svc, func(m *memo) { m.refusals++ })
		}
		return err
	case attached != nil:
		devices, err := c.deleteUnlessShared(ctx, attached)
		if len(devices) == 0 {
			return err
		}
		return c.detach(ctx, attached.ID, devices, nb)
	}
	return nil
}

// switchFirewall attaches the named firewall before it detaches the old one.
func (c *current) switchFirewall(ctx context.Context, svc *corev1.Service, nb *linodego.NodeBalancer, old *linodego.Firewall) error {
	id, err := strconv.Atoi(svc.Annotations[settings.FirewallIDKey])
	if err != nil || old == nil && id == 0 || old != nil && old.ID == id {
		return err
	}
	if err := c.attach(ctx, id, nb); err != nil || old == nil {
		return err
	}
	devices, err := c.api.ListFirewallDevices(ctx, old.ID, nil)
	if err != nil {
		return err
	}
	return c.detach(ctx, old.ID, devices, nb)
}

func (c *current) attach(ctx context.Context, firewallID int, nb *linodego.NodeBalancer) error {
	_, err := c.api.CreateFirewallDevice(ctx, firewallID,
		linodego.FirewallDeviceCreateOptions{ID: nb.ID, Type: linodego.FirewallDeviceNodeBalancer})
	return err
}

func (c *current) detach(ctx context.Context, firewallID int, devices []linodego.FirewallDevice, nb *linodego.NodeBalancer) error {
	i := slices.IndexFunc(devices, func(d linodego.FirewallDevice) bool { return d.Entity.ID == nb.ID })
	if i < 0 {
		return nil
	}
	return c.api.DeleteFirewallDevice(ctx, firewallID, devices[i].ID)
}

// deleteUnlessShared deletes a firewall that guards one thing, and otherwise returns its devices.
func (c *current) deleteUnlessShared(ctx context.Context, firewall *linodego.Firewall) ([]linodego.FirewallDevice, error) {
	devices, err := c.api.ListFirewallDevices(ctx, firewall.ID, nil)
	if err != nil || len(devices) > 1 {
		return devices, err
	}
	return nil, c.api.DeleteFirewall(ctx, firewall.ID)
}

// deleteOwnFirewall goes by the ACL annotation alone, so with both annotations it deletes the firewall named by ID.
func (c *current) deleteOwnFirewall(ctx context.Context, svc *corev1.Service, nb *linodego.NodeBalancer) error {
	if !settings.Has(svc, settings.FirewallACLKey) {
		return nil
	}
	attached, err := c.attachedFirewall(ctx, nb)
	if attached != nil {
		_, err = c.deleteUnlessShared(ctx, attached)
	}
	return err
}
