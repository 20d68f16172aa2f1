package aws

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tags map[string]string

const (
	maxTags     = 50
	maxTagKey   = 128
	maxTagValue = 256
)

// A tag is how requests to every API, and Elastic Load Balancing's replies, write one.
type tag struct{ Key, Value string }

type ec2Tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func (t tags) list() []tag {
	return mapSlice(slices.Sorted(maps.Keys(t)), func(k string) tag { return tag{k, t[k]} })
}

func (t tags) ec2() []ec2Tag { return mapSlice(t.list(), func(t tag) ec2Tag { return ec2Tag(t) }) }

func (t tags) with(more []tag) tags {
	merged := tags{}
	maps.Copy(merged, t)
	for _, m := range more {
		merged[m.Key] = m.Value
	}
	return merged
}

func (t tag) wellSized() bool {
	return t.Key != "" && utf8.RuneCountInString(t.Key) <= maxTagKey && utf8.RuneCountInString(t.Value) <= maxTagValue
}

func (t tag) reserved() bool { return strings.HasPrefix(strings.ToLower(t.Key), "aws:") }

// withEC2 returns the tags with more added, if EC2 would allow it.
func (t tags) withEC2(more []tag) (tags, error) {
	for _, m := range more {
		if !m.wellSized() {
			return nil, badValue("Tag keys must have 1 to %d characters, and values at most %d", maxTagKey, maxTagValue)
		}
		if m.reserved() {
			return nil, badValue("Tag keys starting with 'aws:' are reserved for internal use")
		}
	}
	merged := t.with(more)
	if len(merged) > maxTags {
		return nil, refuse("TagLimitExceeded", "The maximum number of Tags for this resource has been reached.")
	}
	return merged, nil
}

// withELB is withEC2 for Elastic Load Balancing, which also limits the characters.
func (t tags) withELB(more []tag) (tags, error) {
	forbidden := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Z, unicode.N) && !strings.ContainsRune("_.:/=+-@", r)
	}
	seen := map[string]bool{}
	for _, m := range more {
		switch {
		case !m.wellSized():
			return nil, invalid("Tag keys must have 1 to %d characters, and values at most %d", maxTagKey, maxTagValue)
		case strings.ContainsFunc(m.Key+m.Value, forbidden):
			return nil, invalid(`Tag '%s' failed to satisfy constraint: Member must satisfy regular expression pattern: `+
				`^([\p{L}\p{Z}\p{N}_.:/=+\-@]*)$`, m.Key)
		case m.reserved():
			return nil, invalid("Tag keys starting with 'aws:' are reserved for internal use")
		case seen[m.Key]:
			return nil, refuse("DuplicateTagKeys", "The tag key '%s' was specified more than once", m.Key)
		}
		seen[m.Key] = true
	}
	merged := t.with(more)
	if len(merged) > maxTags {
		return nil, refuse("TooManyTags", "A resource cannot have more than %d tags", maxTags)
	}
	return merged, nil
}

// addTo tags all of the resources or none.
func addTo(resources []*resource, more []tag, with func(tags, []tag) (tags, error)) error {
	merged := make([]tags, len(resources))
	for i, r := range resources {
		var err error
		if merged[i], err = with(r.tags, more); err != nil {
			return err
		}
	}
	for i, r := range resources {
		r.tags = merged[i]
	}
	return nil
}
