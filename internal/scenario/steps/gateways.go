package steps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/world"
)

type conditioned struct {
	Conditions []metav1.Condition `json:"conditions"`
	Listeners  []conditioned      `json:"listeners"`
	Parents    []conditioned      `json:"parents"`
}

func conditionStep() *Definition {
	return &Definition{
		Group: Outcomes,
		Usage: `gateway|route "name" has the condition "Type" True|False [with reason "Reason"]`,
		Meaning: "In its status. A fault counts if the Gateway, any of its listeners or any of the route's parents has it. " +
			"Otherwise the Gateway itself must have the condition, or else every listener or parent.",
		Example: `route "web" has the condition "Accepted" False with reason "NotAllowedByListeners"`,
		pattern: `(?P<kind>gateway|(?:http|grpc|tls|tcp|udp)?route) Q(name) has the condition Q(type) (?P<status>True|False)(?: ` +
			`with reason Q(reason))?`,
		run: func(w *world.World, c Call) error {
			u, err := w.Kubectl.Get(w.Context(), c.text("kind"), c.text("name"))
			if err != nil {
				return err
			}
			var object struct {
				Status conditioned `json:"status"`
			}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &object); err != nil {
				return err
			}
			return object.Status.has(metav1.Condition{
				Type: c.text("type"), Status: metav1.ConditionStatus(c.text("status")), Reason: c.text("reason"),
			})
		},
	}
}

func (s conditioned) has(wanted metav1.Condition) error {
	ofType := func(parts ...conditioned) (found []metav1.Condition) {
		for _, part := range parts {
			found = append(found, slices.DeleteFunc(slices.Clone(part.Conditions), func(c metav1.Condition) bool {
				return c.Type != wanted.Type
			})...)
		}
		return found
	}
	found, isFault := ofType(s), (wanted.Status == metav1.ConditionTrue) == (wanted.Type == "Conflicted" || wanted.Type == "PartiallyInvalid")
	if isFault || len(found) == 0 {
		found = append(found, ofType(slices.Concat(s.Listeners, s.Parents)...)...)
	}
	var others []string
	for _, c := range found {
		if c.Status != wanted.Status || wanted.Reason != "" && c.Reason != wanted.Reason {
			others = append(others, strings.TrimSuffix(fmt.Sprintf("%s with reason %s: %s", c.Status, c.Reason, c.Message), ": "))
		}
	}
	switch {
	case len(s.Conditions)+len(s.Parents) == 0:
		return errors.New("it has no status: no controller has taken it")
	case len(found) == 0:
		return fmt.Errorf("it has no condition %s", wanted.Type)
	case len(others) == 0, isFault && len(others) < len(found):
		return nil
	}
	return fmt.Errorf("%s is %s", wanted.Type, strings.Join(slices.Compact(others), "; and "))
}
