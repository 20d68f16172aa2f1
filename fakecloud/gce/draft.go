package gce

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A draft is a resource on its way into the store. It keeps the first fault
// that its checks find, which is the one that the API reports.
type draft struct {
	c   *Cloud
	ref ref
	// old is nil for a new resource.
	old *object
	// raw is the request's JSON, where there is one, to tell zero from absent.
	raw    []byte
	byHand bool

	uses    []ref
	private any
	err     *apiError
}

// life names this resource apart from earlier ones of its name.
func (d *draft) life() string { return d.ref.path() + "#" + strconv.Itoa(d.c.lives[d.ref]) }

func (d *draft) fail(err *apiError) {
	if d.err == nil {
		d.err = err
	}
}

// require refuses the field's value unless ok, which it returns.
func (d *draft) require(ok bool, field string, value any, why string) bool {
	if !ok {
		d.fail(invalid("resource."+field, value, why))
	}
	return ok
}

// oneOf checks an enumeration, whose first value is the default.
func (d *draft) oneOf(field string, value *string, allowed ...string) {
	if *value == "" {
		*value = allowed[0]
	}
	if !slices.Contains(allowed, *value) {
		d.require(false, field, *value, "Must be one of "+strings.Join(allowed, ", ")+".")
	}
}

// between checks a number for which zero means the default.
func (d *draft) between(field string, value *int64, preset, least, most int64) {
	if *value == 0 {
		*value = preset
	}
	if *value < least {
		d.require(false, field, *value, fmt.Sprintf("Must be greater than or equal to %d", least))
	} else if *value > most {
		d.require(false, field, *value, fmt.Sprintf("Must be less than or equal to %d", most))
	}
}

// cidr reads a range, or an address as a range of one.
func (d *draft) cidr(field, value string) netip.Prefix {
	prefix, ok := parseRange(value)
	d.require(ok, field, value, "Must be a CIDR address range.")
	return prefix
}

func parseRange(s string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(s)
	return prefix.Masked(), err == nil
}

// resolve rewrites a link in full and returns its resource, or fails and returns nil.
func (d *draft) resolve(field string, link *string, collections ...string) *object {
	if *link == "" {
		d.fail(refuse(http.StatusBadRequest, "required", "Required field 'resource.%s' not specified", field))
		return nil
	}
	r, ok := parseRef(*link)
	if !d.require(ok, field, *link, "The URL is malformed.") ||
		!d.require(slices.Contains(collections, r.collection), field, *link, "Unexpected resource collection '"+r.collection+"'.") {
		return nil
	}
	o := d.c.find(r)
	if o == nil {
		d.fail(notFound(r.path()))
		return nil
	}
	*link = r.link()
	return o
}

// use is resolve for a resource that cannot be deleted while this one refers to it.
func (d *draft) use(field string, link *string, collections ...string) *object {
	o := d.resolve(field, link, collections...)
	if o != nil {
		d.uses = append(d.uses, o.ref)
	}
	return o
}

// useBeside is use for a resource that must be in this one's scope.
func (d *draft) useBeside(field string, link *string, collections ...string) *object {
	o := d.use(field, link, collections...)
	if o == nil || !d.require(o.scope == d.ref.scope, field, *link,
		"The referenced resource must be in the same scope ("+string(d.ref.scope)+").") {
		return nil
	}
	return o
}

// network checks a link to the network, which is also the default.
func (d *draft) network(link *string) {
	if *link == "" {
		*link = ref{Global, "networks", Network}.link()
	}
	d.resolve("network", link, "networks")
}

func at(field string, i int) string { return field + "[" + strconv.Itoa(i) + "]" }
