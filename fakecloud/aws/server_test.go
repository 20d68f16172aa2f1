package aws_test

import (
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	v2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/sim"
)

func (w *world) send(method, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	w.cloud.ServeHTTP(reply, httptest.NewRequest(method, "/", strings.NewReader(body)))
	return reply
}

// element returns the text of the first element with a name, having checked that the whole reply is XML.
func (w *world) element(reply *httptest.ResponseRecorder, name string) (text string) {
	w.Helper()
	for d := xml.NewDecoder(strings.NewReader(reply.Body.String())); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		w.check(err)
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name && text == "" {
			w.check(d.DecodeElement(&text, &start))
		}
	}
}

func TestBadRequestsGetAWSErrors(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, tc := range []struct {
			method, body string
			status       int
			code         string
		}{
			{"POST", "", 400, "MissingAction"},
			{"PUT", "", 400, "UnsupportedHttpVerb"},
			{"POST", "Action=%zz", 400, "MalformedQueryString"},
			{"POST", "Action=DescribeVpcs", 400, "InvalidAction"},
			{"POST", "Action=<b>%00&Version=2016-11-15", 400, "InvalidAction"},
			{"POST", "Action=DescribeVpcs&Version=2016-11-15&Colour=red", 400, "UnknownParameter"},
			{"POST", "Action=DescribeVpcs&Version=2016-11-15&MaxResults=many", 400, "InvalidParameterValue"},
			{"POST", "Action=DescribeLoadBalancers&Version=2012-06-01&PageSize=many", 400, "ValidationError"},
			{"POST", "Action=CreateLoadBalancer&Version=2012-06-01&LoadBalancerName=a", 400, "ValidationError"},
			{"POST", "Name=" + strings.Repeat("a", 1<<20), 413, "RequestEntityTooLarge"},
		} {
			reply := w.send(tc.method, tc.body)
			w.equal(tc.code, []any{reply.Code, w.element(reply, "Code")}, []any{tc.status, tc.code})
		}
		w.equal("account", w.element(w.send("POST", "Action=GetCallerIdentity&Version=2011-06-15"), "Account"), "000000000000")
	})
}

func TestFaultsAndTheCallLog(t *testing.T) {
	inWorld(t, func(w *world) {
		w.faults.Refuse("CreateLoadBalancer", "TooManyLoadBalancers", 1)
		_, err := w.createNLB("web")
		_, typed := errors.AsType[*v2types.TooManyLoadBalancersException](err)
		w.equal("the SDK's own error type", typed, true)
		w.equal("created by a refused call", w.cloud.Created(), []fakecloud.Resource(nil))
		w.nlb("web")
		w.faults.Refuse("ec2:DescribeVpcs", "RequestLimitExceeded", 1)
		w.equal("status", w.send("POST", "Action=DescribeVpcs&Version=2016-11-15").Code, http.StatusServiceUnavailable)
		w.equal("calls", w.calls[1:], []fakecloud.Call{
			{Action: "CreateLoadBalancer", Resource: "web", Write: true},
			{Action: "DescribeVpcs", Code: "RequestLimitExceeded", Message: "Request limit exceeded."},
		})
	})
}

// Order does matter when two names hash to one address, so the balancers get a subnet in which these do not.
func TestPlanIgnoresTheOrderOfRequests(t *testing.T) {
	planAfter := func(names ...string) (plan sim.Plan) {
		inWorld(t, func(w *world) {
			roomy := *must(w.createSubnet(w.vpc, "10.0.64.0/18", 0)).Subnet.SubnetId
			w.check(w.cloud.SetPublic(roomy, true))
			w.subnets = []string{roomy, *must(w.createSubnet(w.vpc, "10.0.128.0/18", 1)).Subnet.SubnetId}
			for i, name := range names {
				front, group := w.securityGroup(name), w.targetGroup(name)
				w.check(w.authorize(w.group, allFrom(front)))
				w.classic(name, func(in *classicInput) { in.SecurityGroups = []string{front} })
				must(w.listen(w.nlb(name), group, 80))
				w.check(w.register(group, slices.Concat(w.instances[i:], w.instances[:i])...))
			}
			w.pass(10 * time.Second)
			plan = w.network.Plan()
		})
		return plan
	}
	first, second := planAfter("a", "b", "c"), planAfter("c", "a", "b")
	if diff := cmp.Diff(first, second, cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{})); diff != "" || len(first.Balancers) != 6 {
		t.Errorf("%d balancers; the plans differ by:\n%s", len(first.Balancers), diff)
	}
}

// FuzzRequest sends any parameters to any action, with $ words standing for resources that exist.
func FuzzRequest(f *testing.F) {
	for action := range uint8(120) {
		f.Add(action, "")
		f.Add(action, "LoadBalancerName=web&LoadBalancerArn=$nlb&TargetGroupArn=$tg&ListenerArn=$listener")
	}
	f.Add(uint8(4), "GroupId=$sg&IpPermissions.1.IpProtocol=tcp&IpPermissions.1.IpRanges.1.CidrIp=0.0.0.0/0")
	f.Fuzz(func(t *testing.T, action uint8, parameters string) {
		inWorld(t, func(w *world) {
			nlb, group := w.nlb("web"), w.targetGroup("web")
			w.classic("web")
			names := strings.NewReplacer("$nlb", *nlb, "$tg", *group, "$listener", *must(w.listen(nlb, group, 80)),
				"$sg", w.group, "$vpc", w.vpc, "$subnet", w.subnets[0])
			actions := w.cloud.Actions()
			for _, version := range []string{"2016-11-15", "2012-06-01", "2015-12-01"} {
				reply := w.send("POST", "Action="+actions[int(action)%len(actions)]+"&Version="+version+"&"+names.Replace(parameters))
				if code := w.element(reply, "Code"); reply.Code >= 500 {
					t.Errorf("status %d, %s", reply.Code, code)
				}
			}
			w.pass(6 * time.Second)
			must(w.ec2.DescribeNetworkInterfaces(w.ctx, &ec2.DescribeNetworkInterfacesInput{}))
		})
	})
}
