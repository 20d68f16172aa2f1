package finding

import (
	"encoding/json"
	"strings"
)

// NothingToFix is the fix of a note about something that works as designed.
const NothingToFix = "nothing."

// A Fix is what to do, in words, and as edits where it is a change to the manifests.
type Fix struct {
	// Text starts in lower case and ends with a full stop.
	Text  string
	Edits []Edit
}

// An Edit sets or removes one field of a manifest.
type Edit struct {
	// Object is "kind/namespace/name". The diagnosis fills in an empty one with the finding's own.
	Object string `json:"object"`
	Path   Path   `json:"path"`
	// Value is nil if Remove is true.
	Value  json.RawMessage `json:"value,omitempty"`
	Remove bool            `json:"remove,omitempty"`
}

// A Path leads to a field, by keys and indexes.
type Path []string

// MarshalText writes it as a JSON Pointer (RFC 6901).
func (p Path) MarshalText() ([]byte, error) {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	var pointer []byte
	for _, key := range p {
		pointer = append(append(pointer, '/'), escape.Replace(key)...)
	}
	return pointer, nil
}

// Set returns the edit that gives a field a value, which must be plain data.
func Set[T any](path Path, value T) Edit {
	encoded, _ := json.Marshal(value)
	return Edit{Path: path, Value: encoded}
}

// Remove returns the edit that takes a field out.
func Remove(path Path) Edit { return Edit{Path: path, Remove: true} }

// Annotate returns the edit that sets an annotation.
func Annotate(key, value string) Edit { return Set(AnnotationField(key), value) }

// With returns the finding with a fix.
func (f Finding) With(fix Fix) Finding {
	f.Fix, f.Edits = fix.Text, fix.Edits
	return f
}
