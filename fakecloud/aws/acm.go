package aws

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// acmRegion returns the region of a certificate in ACM, and "" for one in IAM or a bad ARN.
func acmRegion(arn string) string {
	if parts := strings.SplitN(arn, ":", 6); len(parts) == 6 && parts[2] == "acm" {
		return parts[3]
	}
	return ""
}

// inOtherRegion is false for what was added to an account whose region nobody gave, because that region is only assumed.
func (c *Cloud) inOtherRegion(arn string) bool {
	_, added := c.certificates[arn]
	region := acmRegion(arn)
	return region != "" && region != c.region() && (c.config.Region != "" || !added)
}

func (c *Cloud) checkCertificate(arn string) error {
	if c.inOtherRegion(arn) {
		return refuse("CertificateNotFound",
			"Certificate '%s' not found: it is in the region %s, and a load balancer in %s can use only those of its own region",
			arn, acmRegion(arn), c.region())
	}
	if _, ok := c.certificates[arn]; !ok {
		return refuse("CertificateNotFound", "Certificate '%s' not found", arn)
	}
	return nil
}

// A certificateDetail has the fields of both a summary and a description.
type certificateDetail struct {
	CertificateArn, DomainName, Status, Type, KeyAlgorithm string

	SubjectAlternativeNames, SubjectAlternativeNameSummaries []string `json:",omitempty"`
}

func (c *Cloud) findACMCertificate(arn string) (certificateDetail, error) {
	if acmRegion(arn) == "" || c.checkCertificate(arn) != nil {
		return certificateDetail{}, refuse("ResourceNotFoundException", "Could not find certificate %s.", arn)
	}
	d, cert := certificateDetail{CertificateArn: arn, Status: "ISSUED", Type: "IMPORTED"}, c.certificates[arn]
	leaf := cert.Leaf
	if leaf == nil && len(cert.Certificate) > 0 {
		leaf, _ = x509.ParseCertificate(cert.Certificate[0])
	}
	if leaf == nil {
		return d, nil
	}
	d.DomainName, d.SubjectAlternativeNames = leaf.Subject.CommonName, leaf.DNSNames
	switch key := leaf.PublicKey.(type) {
	case *rsa.PublicKey:
		d.KeyAlgorithm = "RSA_" + strconv.Itoa(key.N.BitLen())
	case *ecdsa.PublicKey:
		d.KeyAlgorithm = map[int]string{256: "EC_prime256v1", 384: "EC_secp384r1", 521: "EC_secp521r1"}[key.Params().BitSize]
	}
	return d, nil
}

type certificateList struct {
	CertificateSummaryList []certificateDetail
	NextToken              string `json:",omitempty"`
}

// listCertificates gives only RSA keys of 1024 and 2048 bits unless it is asked for others, as ACM's API reference says.
func (c *Cloud) listCertificates(in *struct {
	CertificateStatuses []string
	Includes            struct{ KeyTypes []string }
	MaxItems            int
	NextToken           string
}) (certificateList, error) {
	keys := in.Includes.KeyTypes
	if len(keys) == 0 {
		keys = []string{"RSA_1024", "RSA_2048"}
	}
	list := certificateList{CertificateSummaryList: []certificateDetail{}}
	for _, arn := range slices.Sorted(maps.Keys(c.certificates)) {
		d, err := c.findACMCertificate(arn)
		wanted := len(in.CertificateStatuses) == 0 || slices.Contains(in.CertificateStatuses, d.Status)
		if err != nil || !wanted || !slices.Contains(keys, d.KeyAlgorithm) || arn < in.NextToken {
			continue
		}
		if len(list.CertificateSummaryList) == cmp.Or(max(in.MaxItems, 0), 1000) {
			list.NextToken = arn
			break
		}
		d.SubjectAlternativeNames, d.SubjectAlternativeNameSummaries = nil, d.SubjectAlternativeNames
		list.CertificateSummaryList = append(list.CertificateSummaryList, d)
	}
	return list, nil
}

type certificateRequest struct{ CertificateArn string }

type certificateReply struct{ Certificate certificateDetail }

func (c *Cloud) describeCertificate(in *certificateRequest) (certificateReply, error) {
	d, err := c.findACMCertificate(in.CertificateArn)
	return certificateReply{d}, err
}

type certificateTags struct{ Tags []tag }

func (c *Cloud) listCertificateTags(in *certificateRequest) (certificateTags, error) {
	_, err := c.findACMCertificate(in.CertificateArn)
	return certificateTags{[]tag{}}, err
}
