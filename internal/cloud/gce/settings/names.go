package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// Hash returns n hexadecimal digits that stand for the parts.
func Hash(n int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, ";")))
	return hex.EncodeToString(sum[:])[:n]
}

// Fit joins parts for a resource's name, which has 63 characters and no dots.
// The longest parts are cut until all together have at most room characters.
func Fit(room int, parts ...string) string {
	cut := make([]string, len(parts))
	for i, part := range parts {
		cut[i] = strings.ReplaceAll(part, ".", "-")
		room -= len(part)
	}
	for ; room < 0; room++ {
		longest := 0
		for i := range cut {
			if len(cut[i]) > len(cut[longest]) {
				longest = i
			}
		}
		cut[longest] = cut[longest][:len(cut[longest])-1]
	}
	return strings.Join(cut, "-")
}

// NEGPrefix begins the generated names of a cluster's NEGs.
func NEGPrefix(clusterID string) string { return "k8s1-" + clusterID[:8] + "-" }

// NEGName names the NEGs of a Service's port, and the backend service and health check in front of them.
func NEGName(clusterID, namespace, service string, port int32) string {
	number := strconv.Itoa(int(port))
	return NEGPrefix(clusterID) + Fit(38, namespace, service, number) + "-" + Hash(8, clusterID[:8], namespace, service, number)
}
