package aws

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
)

// isCertificateARN takes ACM's form, in any region and account, and IAM's. A placeholder is neither.
func isCertificateARN(arn string) bool {
	return regexp.MustCompile(
		`^arn:aws[a-z-]*:(acm:[a-z]{2}(-[a-z]+)+-\d:\d{12}:certificate/[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|` +
			`iam::\d{12}:server-certificate/[\w+=,.@/-]+)$`).MatchString(arn)
}

// isID reports whether s is the prefix and the 8 or 17 hexadecimal digits of an EC2 identifier.
func isID(s, prefix string) bool {
	digits, ok := strings.CutPrefix(s, prefix)
	return ok && (len(digits) == 8 || len(digits) == 17) && strings.Trim(digits, "0123456789abcdef") == ""
}

// isReference reports whether s is a well-formed ID, or else could be a Name tag and not an unfilled template.
func isReference(s, prefix string) bool {
	return isID(s, prefix) || !strings.HasPrefix(s, prefix) && !strings.ContainsAny(s, "<>${}")
}

// An assumer makes up what one object names.
type assumer struct {
	*account
	about metav1.Object
	// svc is nil unless that is a Service.
	svc   *corev1.Service
	owner settings.Owner
	try   func(cloud.Assumption) bool
}

// Assume skips what cannot be made: the controller then says what is missing.
func (a *account) Assume(all []runtime.Object, try func(cloud.Assumption) bool) {
	for _, o := range all {
		svc, ok := o.(*corev1.Service)
		if !ok || a.cluster().OwnerOf(svc) == settings.Nobody {
			continue
		}
		s := assumer{a, svc, svc, a.cluster().OwnerOf(svc), try}
		s.assumeCertificates()
		s.assumeSubnets(subnetsOn(svc))
		if s.owner != settings.Classic {
			s.assumeAddresses(listIn(svc, "eip-allocations"))
		}
		s.assumeGroups()
		s.assumeNodeLabels()
		if s.owner == settings.LBC {
			a.assumePrefixLists(svc, settings.PrefixLists.List(svc), try)
		}
	}
	a.assumeForGateways(all, try)
	a.assumeForIngresses(all, try)
}

func (s *assumer) note(what, step string) bool {
	return s.try(cloud.Assumption{For: s.about, What: what, Step: step})
}

func (s *assumer) assumeCertificates() {
	for _, arn := range listIn(s.svc, "ssl-cert") {
		s.assumeCertificate(arn, "example.com")
	}
}

func (s *assumer) assumeCertificate(arn, hosts string) {
	if isCertificateARN(arn) && !s.fake.HasCertificate(arn) && !s.inOtherRegion(arn) {
		s.note(fmt.Sprintf("Certificate %q exists, in the cluster's account and region.", arn),
			fmt.Sprintf(`a cloud certificate %q for %q`, arn, hosts))
	}
}

func (s *assumer) assumeAddresses(ids []string) {
	for _, id := range ids {
		if _, exists := s.ReservedAddress(id); !exists && isID(id, "eipalloc-") && len(s.config.Stated.Network.Addresses) == 0 {
			s.note(fmt.Sprintf("Elastic IP %q exists and is free.", id), fmt.Sprintf("a reserved external address %q", id))
		}
	}
}

func (s *assumer) assumeGroups() {
	if s.owner == settings.NLB {
		return
	}
	for _, name := range listIn(s.svc, "security-groups") {
		if s.assumeGroup(name) {
			s.note(fmt.Sprintf("Security group %q admits everyone.", name), fmt.Sprintf(`security group %q admits "0.0.0.0/0" to every port`, name))
		}
		managed, _ := strconv.ParseBool(setting(s.svc, "manage-backend-security-group-rules"))
		if s.owner == settings.LBC && !managed && !s.statesNodeGroups() {
			s.note(fmt.Sprintf(`The nodes' security group admits group %q. `+
				`The controller sees to that only if aws-load-balancer-manage-backend-security-group-rules is "true".`, name),
				fmt.Sprintf("security group %q admits security group %q to every port", nodeGroupName, name))
		}
	}
	if s.owner == settings.Classic {
		for _, name := range listIn(s.svc, "extra-security-groups") {
			s.assumeGroup(name)
		}
	}
}

// assumeGroup reports whether it made the group. Only the AWS Load Balancer Controller takes names.
func (s *assumer) assumeGroup(name string) bool {
	_, exists := s.groupID(name)
	usable := isID(name, "sg-") || s.owner == settings.LBC && isReference(name, "sg-")
	return !exists && usable && !s.statesGroups() &&
		s.note(fmt.Sprintf("Security group %q exists.", name), fmt.Sprintf("a security group %q", name))
}

func (s *assumer) assumeNodeLabels() {
	if s.cluster().CandidacyOf(s.svc, &corev1.Node{}).PodTargets {
		return
	}
	s.assumeLabels(settings.NodeLabels.Pairs(s.svc))
}

func (s *assumer) assumeLabels(asked map[string]string) {
	wanted := map[string]string{}
	for key, value := range asked {
		// Nodes have these already, each with a value of its own.
		standard := key == corev1.LabelHostname || key == corev1.LabelTopologyZone
		if standard || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
			continue
		}
		wanted[key] = value
	}
	if len(wanted) > 0 {
		s.try(cloud.Assumption{For: s.about, NodeLabels: wanted})
	}
}

// inOtherRegion reports whether an ARN names a region, and the Environment another.
func (a *account) inOtherRegion(arn string) bool {
	parts := strings.Split(arn, ":")
	return len(parts) > 3 && parts[3] != "" && a.config.Stated.Region != "" && parts[3] != a.region()
}

// assumeSubnets puts each subnet that an object names in the first zone that has none of its others.
func (s *assumer) assumeSubnets(names []string) {
	for _, name := range names {
		free := slices.DeleteFunc(slices.Clone(s.config.ZoneNames), func(zone string) bool {
			return slices.ContainsFunc(names, func(other string) bool { return s.zoneOf(other) == zone })
		})
		if s.zoneOf(name) == "" && isReference(name, "subnet-") && len(free) > 0 && !s.statesSubnets() {
			s.note(fmt.Sprintf("Subnet %q exists in zone %s, with a route to an internet gateway.", name, free[0]),
				fmt.Sprintf("a public subnet %q in zone %q", name, free[0]))
		}
	}
}
