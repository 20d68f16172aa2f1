package aws

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// ec2Done is EC2's reply when there is nothing to tell.
type ec2Done struct {
	Return bool `xml:"return"`
}

func done(err error) (ec2Done, error) { return ec2Done{true}, err }

type filter struct {
	Name  string
	Value []string
}

// A listing holds the parameters that EC2's Describe actions share.
type listing struct {
	Filter     []filter
	MaxResults *int
	NextToken  string
}

// fields gives, for each filter name, the values that a resource has for it.
type fields[T any] map[string]func(T) []string

func one(value string) []string { return []string{value} }

func flag(value bool) []string { return one(strconv.FormatBool(value)) }

// ours is the filter owner-id: there is one account.
func ours[T any](T) []string { return one(accountID) }

// A kind is a type of EC2 resource, with the words for one that is not there.
type kind struct{ prefix, noun, notFound string }

func find[T stored](t *table[T], k kind, id string) (T, error) {
	item, ok := t.get(id)
	switch {
	case ok:
		return item, nil
	case id == "":
		return item, missing(k.noun + " ID")
	case !strings.HasPrefix(id, k.prefix+"-"):
		return item, refuse(strings.Replace(k.notFound, "NotFound", "Malformed", 1), "Invalid id: %q (expecting \"%s-...\")", id, k.prefix)
	}
	return item, refuse(k.notFound, "The %s ID '%s' does not exist", k.noun, id)
}

// describe picks resources by identifier, filter and page. Filters must all
// match, each by any of its values.
func describe[T stored](
	t *table[T], findOne func(string) (T, error), ids []string, l listing, known fields[T],
) (items []T, next string, err error) {
	items = t.all()
	if len(ids) > 0 {
		if l.MaxResults != nil {
			return nil, "", refuse("InvalidParameterCombination", "A list of IDs cannot be used with the parameter maxResults")
		}
		if items, err = lookUp(ids, findOne); err != nil {
			return nil, "", err
		}
	}
	if items, err = filtered(items, l.Filter, withTagFilters(known, l.Filter)); err != nil {
		return nil, "", err
	}
	size := valueOr(l.MaxResults, math.MaxInt)
	if l.MaxResults != nil && (size < 5 || size > 1000) {
		return nil, "", badValue("Value ( %d ) for parameter maxResults is invalid. Expecting a value between 5 and 1000.", size)
	}
	items, next, ok := page(items, l.NextToken, size)
	if !ok {
		return nil, "", refuse("InvalidPaginationToken", "The pagination token is not valid")
	}
	return items, next, nil
}

func withTagFilters[T stored](known fields[T], filters []filter) fields[T] {
	for _, f := range filters {
		key, byKey := strings.CutPrefix(f.Name, "tag:")
		if !byKey && f.Name != "tag-key" && f.Name != "tag-value" {
			continue
		}
		known[f.Name] = func(item T) (values []string) {
			for k, v := range item.base().tags {
				if f.Name == "tag-key" {
					values = append(values, k)
				} else if !byKey || k == key {
					values = append(values, v)
				}
			}
			return values
		}
	}
	return known
}

func filtered[T any](items []T, filters []filter, known fields[T]) ([]T, error) {
	const maxValues = 200
	count := 0
	for _, f := range filters {
		field, ok := known[f.Name]
		if !ok {
			return nil, badValue("The filter '%s' is invalid", f.Name)
		}
		if count += len(f.Value); count > maxValues {
			return nil, refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is %d", maxValues)
		}
		items = slices.DeleteFunc(slices.Clone(items), func(item T) bool {
			return !slices.ContainsFunc(field(item), func(has string) bool {
				return slices.ContainsFunc(f.Value, func(want string) bool { return wildcardMatch(want, has) })
			})
		})
	}
	return items, nil
}

// wildcardMatch knows EC2's "*", "?" and "\". Unlike in path.Match, "*" spans slashes.
func wildcardMatch(pattern, s string) bool {
	star, resume := -1, 0
	for p, i := 0, 0; p < len(pattern) || i < len(s); {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, resume = p, i
			continue
		}
		if p < len(pattern) && i < len(s) {
			wild := pattern[p] == '?'
			if pattern[p] == '\\' && p+1 < len(pattern) {
				p++
			}
			if wild || pattern[p] == s[i] {
				p, i = p+1, i+1
				continue
			}
		}
		if star < 0 || resume == len(s) {
			return false
		}
		resume++
		p, i = star, resume
	}
	return true
}
