package azure

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

// The provisioning states.
const (
	succeeded = "Succeeded"
	updating  = "Updating"
	deleting  = "Deleting"
)

// A resource is a top-level ARM document whose properties are a P.
type resource[P any] struct {
	Name       string            `json:"name"`
	ID         string            `json:"id"`
	Etag       string            `json:"etag,omitempty"`
	Type       string            `json:"type"`
	Location   string            `json:"location"`
	Tags       map[string]string `json:"tags,omitempty"`
	SKU        *sku              `json:"sku,omitempty"`
	Zones      []string          `json:"zones,omitempty"`
	Properties P                 `json:"properties"`

	group string
	// handMade is true if an operator, and not the API, created it.
	handMade bool
	// operation is the write or deletion in progress, or nil.
	operation *operation
}

type sku struct {
	Name string `json:"name"`
	Tier string `json:"tier"`
}

// admitSKU fills in a missing SKU, which means Basic, and refuses a change of SKU.
func admitSKU[P any](r, old *resource[P]) *refusal {
	if r.SKU == nil {
		r.SKU = &sku{}
	}
	if err := choose("sku.name", &r.SKU.Name, "Basic", "Standard"); err != nil {
		return err
	}
	if old != nil && old.SKU.Name != r.SKU.Name {
		return invalid("SkuCannotBeChangedOnUpdate",
			"Sku property is set at creation time and cannot be changed from %s to %s on resource update for resource %s.",
			old.SKU.Name, r.SKU.Name, r.ID)
	}
	return choose("sku.tier", &r.SKU.Tier, "Regional")
}

// provisioning is embedded in the properties of every resource.
type provisioning struct {
	State string `json:"provisioningState,omitempty"`
}

func (p *provisioning) setState(state string) { p.State = state }

func setState[P any](properties *P, state string) {
	if p, ok := any(properties).(interface{ setState(string) }); ok {
		p.setState(state)
	}
}

func (r *resource[P]) state() string {
	if r.operation == nil {
		return succeeded
	}
	return r.operation.state
}

// hooks are what differs between resource types. Any may be nil, and a type
// without admit cannot be written through the API.
type hooks[P any] struct {
	// admit validates and completes a write, and changes nothing else. Old is nil for a new resource.
	admit func(r, old *resource[P]) *refusal
	inUse func(r *resource[P]) *refusal
	// index enters a resource in the account's indexes, or takes it out.
	index func(r *resource[P], add bool)
	// render adds what is derived to a shallow copy.
	render func(r *resource[P])
}

// A table holds the resources of one type.
type table[P any] struct {
	hooks[P]
	cloud *Cloud
	typ   string
	items map[string]*resource[P]
}

func newTable[P any](c *Cloud, typ string, h hooks[P]) *table[P] {
	t := &table[P]{h, c, typ, map[string]*resource[P]{}}
	c.collections[strings.ToLower(typ)] = t
	return t
}

func (t *table[P]) find(id string) *resource[P] { return t.items[keyOf(id)] }

func (t *table[P]) named(group, name string) *resource[P] {
	return t.find(resourceID(group, t.typ, name))
}

func (t *table[P]) sorted() []*resource[P] {
	all := make([]*resource[P], 0, len(t.items))
	for _, key := range slices.Sorted(maps.Keys(t.items)) {
		all = append(all, t.items[key])
	}
	return all
}

// view returns the resource as the API shows it.
func (t *table[P]) view(r *resource[P]) *resource[P] {
	shown := *r
	setState(&shown.Properties, r.state())
	if t.render != nil {
		t.render(&shown)
	}
	return &shown
}

// draft returns a copy that can be changed and stored.
func (r *resource[P]) draft() *resource[P] {
	var copied resource[P]
	// The documents hold nothing that JSON cannot carry.
	text, _ := json.Marshal(r)
	_ = json.Unmarshal(text, &copied)
	return &copied
}

// store validates r and puts it in the place of any resource of that name.
func (t *table[P]) store(group, name string, r *resource[P]) *refusal {
	r.Name, r.ID, r.Type, r.group = name, resourceID(group, t.typ, name), t.typ, group
	old := t.find(r.ID)
	if old != nil {
		if old.state() == deleting {
			return refuse(http.StatusConflict, "AnotherOperationInProgress",
				"Another operation on this or dependent resource is in progress. Resource %s is being deleted.", old.ID)
		}
		r.Name, r.ID, r.group, r.handMade, r.operation = old.Name, old.ID, old.group, old.handMade, old.operation
	}
	if err := checkName(name); err != nil {
		return err
	}
	if err := t.cloud.admitPlace(&r.Location, r.Zones); err != nil {
		return err
	}
	if t.admit != nil {
		if err := t.admit(r, old); err != nil {
			return err
		}
	}
	if old != nil {
		t.drop(old)
	} else {
		t.cloud.lives[keyOf(r.ID)]++
	}
	t.items[keyOf(r.ID)] = r
	if t.index != nil {
		t.index(r, true)
	}
	t.touch(r)
	return nil
}

// byHand is store for an operator: it takes no time.
func (t *table[P]) byHand(group, name string, r *resource[P]) error {
	r.Location, r.handMade = t.cloud.config.Region, true
	return t.store(group, name, r).asError()
}

// touch gives r a new entity tag.
func (t *table[P]) touch(r *resource[P]) { r.Etag = `W/"` + t.cloud.nextVersion(r.ID) + `"` }

func (c *Cloud) nextVersion(id string) string {
	key := keyOf(id)
	c.versions[key]++
	return alloc.UUID(c.config.Seed, key, strconv.Itoa(c.versions[key]))
}

func (t *table[P]) drop(r *resource[P]) {
	if t.index != nil {
		t.index(r, false)
	}
	delete(t.items, keyOf(r.ID))
}

func (t *table[P]) created() []fakecloud.Resource {
	var made []fakecloud.Resource
	for _, r := range t.items {
		if !r.handMade {
			made = append(made, fakecloud.Resource{Kind: t.typ, Name: r.Name})
		}
	}
	return made
}

func (t *table[P]) holds(group string) bool {
	for _, r := range t.items {
		if strings.EqualFold(r.group, group) {
			return true
		}
	}
	return false
}

func (c *Cloud) admitPlace(location *string, zones []string) *refusal {
	switch {
	case *location == "":
		return invalid("LocationRequired", "The location property is required for this definition.")
	case !strings.EqualFold(strings.ReplaceAll(*location, " ", ""), c.config.Region):
		return invalid("LocationNotAvailableForResourceType",
			"The provided location '%s' is not available. List of available regions is '%s'.", *location, c.config.Region)
	}
	*location = c.config.Region
	for _, zone := range zones {
		if !slices.Contains(zoneNames(), zone) {
			return invalid("InvalidAvailabilityZone", "The zone '%s' is not supported. The supported zones for location '%s' are '1,2,3'.",
				zone, c.config.Region)
		}
	}
	return nil
}

func zoneNames() []string { return []string{"1", "2", "3"} }
