// Package annotation is the form of each cloud's table of annotations.
package annotation

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
)

// A Row is one annotation in a cloud's table, from which come the findings about
// annotations and the manual. The provider reads the same keys.
type Row struct {
	// Key may hold one "*" for a part that varies, such as a port number.
	Key string
	// Kind is the kind of object that it belongs on. Empty means "service".
	Kind string
	// Meaning and Default are for the manual.
	Meaning, Default string
	Effect           Effect
	// Explains holds, for one that is NotModelled, the errors that lbsim may see only because it leaves the annotation out.
	Explains []finding.Code
	// Redact, if not nil, hides what may be secret in a value, and keeps what bears on traffic.
	Redact func(value string) string
	// Unread, if not nil, says why the controller in charge of o passes over the
	// annotation there, and what to do instead. It returns zero if it is read.
	Unread func(o metav1.Object, legacy bool) Unread
	// UnreadIn takes the place of Unread where the answer depends on what the Environment states.
	UnreadIn func(o metav1.Object, stated environment.Spec) Unread
}

// Unread is why an annotation does nothing, as a sentence, and the remedy.
type Unread struct {
	Why, Fix string
	// Misread is true if it does act, and not as its author meant.
	Misread bool
}

// An Effect is how far lbsim follows an annotation.
type Effect uint8

// The effects.
const (
	Modelled    Effect = iota // it acts as on the real cloud
	NoTraffic                 // it reaches the cloud, and has no bearing on traffic there either
	NotModelled               // the real cloud would act on it and lbsim does not
	Status                    // the controller writes it
	Partly                    // it acts, and its meaning says what is left out
	Ignored                   // no controller reads it on this kind of object, so Unread always says why
)

// Matches reports whether key is this annotation.
func (a Row) Matches(key string) bool {
	before, after, varies := strings.Cut(a.Key, "*")
	if !varies {
		return key == a.Key
	}
	return len(key) > len(before)+len(after) && strings.HasPrefix(key, before) && strings.HasSuffix(key, after)
}
