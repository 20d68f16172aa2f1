package remedy_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/remedy"
)

func TestOnlyTheCloudsCodeAndTheControllersOwnWordsPickAFix(t *testing.T) {
	rules := []remedy.Rule{
		remedy.Code("*LimitExceeded").Fix("quota"),
		remedy.Code("InvalidParameter").And("subnet").Fix("subnet"),
		remedy.Code("CertificateNotFound").Or("no certificate").Fix("certificate"),
		remedy.Says("mixed protocols").FixBy(func(remedy.Failure) string { return "" }),
		remedy.Says("protocol").Fix("protocol"),
	}
	for _, c := range []struct{ name, annotation, code, text, want string }{
		{"web", "", "AddressLimitExceeded", "refused", "quota"},
		{"web", "", "", "api error AddressLimitExceeded: too many", "quota"},
		{"web", "", "AccessDenied", "not AddressLimitExceeded", ""},
		{"web", "", "InvalidParameter", "no such Subnet", "subnet"},
		{"web", "", "InvalidParameter", "no such group", ""},
		{"web", "", "", "no certificate is given", "certificate"},
		{"web", "", "", "mixed protocols", "protocol"},
		{"my-protocol", "", "", "cannot sync default/my-protocol", ""},
		{"my-protocol", "", "", "cannot sync default/my-protocol: bad protocol", "protocol"},
		{"web", "a=1,CertificateNotFound", "", `cannot parse "CertificateNotFound"`, ""},
		{"web", "my-subnet-group", "InvalidParameter", "no group my-subnet-group", ""},
	} {
		object := &metav1.ObjectMeta{Namespace: "default", Name: c.name, Annotations: map[string]string{"key": c.annotation}}
		if got := remedy.Find(remedy.Failure{Object: object, Code: c.code, Text: c.text}, rules); got.Text != c.want {
			t.Errorf("%+v gets the fix %q", c, got.Text)
		}
	}
}
