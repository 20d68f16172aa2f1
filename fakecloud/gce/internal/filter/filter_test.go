package filter_test

import (
	"testing"

	"github.com/lbsim/lbsim/fakecloud/gce/internal/filter"
)

func resource(path string) []string {
	return filter.In([]byte(`{"name": "k8s-web", "priority": 900, "disabled": false, "region": "https://x/regions/us-central1",
		"labels": {"owner": "a b"}, "allowed": [{"ports": ["80", "443"]}]}`), path)
}

func expressions() map[string]bool {
	return map[string]bool{
		``:                                      true,
		`name eq k8s-.*`:                        true,
		`name eq k8s`:                           false,
		`name eq web|k8s`:                       false,
		`name eq (other|k8s-web)`:               true,
		`name ne .*web`:                         false,
		`name eq "k8s-web"`:                     true,
		`labels.owner eq 'a b'`:                 true,
		`description ne .+`:                     true,
		`region eq .*/regions/us-central1`:      true,
		`(name eq (a|k8s).*) (priority ne 900)`: false,
		`(name eq k8s.*) (region eq .*1$)`:      true,
		`name = k8s-web`:                        true,
		`name != "k8s-web"`:                     false,
		`name = k8s*`:                           true,
		`priority < 1000`:                       true,
		`priority >= 1000`:                      false,
		`disabled = false AND labels.owner:*`:   true,
		`labels.team:*`:                         false,
		`allowed.ports = 443`:                   true,
		`(name = a) OR (name = k8s-web) AND (priority = 900)`: true,
		`(name = k8s-web) OR (name = a) AND (priority = 1)`:   false,
	}
}

func TestExpressions(t *testing.T) {
	for expression, want := range expressions() {
		f, err := filter.Parse(expression)
		if err != nil {
			t.Errorf("%s: %v", expression, err)
		} else if got := f(resource); got != want {
			t.Errorf("%s: matches = %v, want %v", expression, got, want)
		}
	}
}

func TestBadExpressions(t *testing.T) {
	for _, expression := range []string{
		`name`, `name eq`, `name =`, `= a`, `()`, `(name = a`, `name = "a`, `name eq (`, `name eq a)|(b`, `name ~ a`,
		`(name eq a) (priority = 1)`, `(name eq a) OR (name eq b)`, `((((((((((((((((((name = a))))))))))))))))))`,
	} {
		if _, err := filter.Parse(expression); err == nil {
			t.Errorf("%s was accepted", expression)
		}
	}
}

// A filter that is accepted can be applied, and means the same when it is given twice.
func FuzzParse(f *testing.F) {
	for expression := range expressions() {
		f.Add(expression)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		_, unbalanced := filter.Parse(expression)
		once, err := filter.Parse("(" + expression + ")")
		if err != nil || unbalanced != nil {
			return
		}
		matches := once(resource)
		if twice, err := filter.Parse("(" + expression + ") (" + expression + ")"); err == nil && twice(resource) != matches {
			t.Errorf("%q means something else when repeated", expression)
		}
	})
}
