package aws

import (
	"slices"
	"strconv"
)

type zone struct {
	Name   string `xml:"zoneName"`
	ID     string `xml:"zoneId"`
	State  string `xml:"zoneState"`
	Type   string `xml:"zoneType"`
	Region string `xml:"regionName"`
	Group  string `xml:"networkBorderGroup"`
	OptIn  string `xml:"optInStatus"`
}

// ZoneName returns the name of a zone, counting from 0.
func ZoneName(i int) string { return Region + string(rune('a'+i)) }

func zones() []zone {
	all := make([]zone, Zones)
	for i := range all {
		all[i] = zone{ZoneName(i), "use1-az" + strconv.Itoa(i+1), "available", "availability-zone", Region, Region, "opt-in-not-required"}
	}
	return all
}

func findZone(nameOrID string) (zone, error) {
	for _, z := range zones() {
		if z.Name == nameOrID || z.ID == nameOrID {
			return z, nil
		}
	}
	return zone{}, badValue("Invalid availability zone: [%s]. The zones are %s to %s.", nameOrID, ZoneName(0), ZoneName(Zones-1))
}

type zonesReply struct {
	Zones []zone `xml:"availabilityZoneInfo>item"`
}

func (c *Cloud) describeAvailabilityZones(in *struct {
	ZoneName, ZoneId     []string
	AllAvailabilityZones bool
	Filter               []filter
}) (zonesReply, error) {
	named := slices.Concat(in.ZoneName, in.ZoneId)
	for _, name := range named {
		if _, err := findZone(name); err != nil {
			return zonesReply{}, err
		}
	}
	all := slices.DeleteFunc(zones(), func(z zone) bool {
		return len(named) > 0 && !slices.Contains(named, z.Name) && !slices.Contains(named, z.ID)
	})
	kept, err := filtered(all, in.Filter, fields[zone]{
		"zone-name":     func(z zone) []string { return one(z.Name) },
		"zone-id":       func(z zone) []string { return one(z.ID) },
		"zone-type":     func(z zone) []string { return one(z.Type) },
		"state":         func(z zone) []string { return one(z.State) },
		"region-name":   func(z zone) []string { return one(z.Region) },
		"opt-in-status": func(z zone) []string { return one(z.OptIn) },
	})
	return zonesReply{kept}, err
}

type regionsReply struct {
	Name string `xml:"regionInfo>item>regionName"`
}

func (c *Cloud) describeRegions(*struct{ AllRegions bool }) (regionsReply, error) {
	return regionsReply{Region}, nil
}

type accountAttributesReply struct {
	Name  string `xml:"accountAttributeSet>item>attributeName"`
	Value string `xml:"accountAttributeSet>item>attributeValueSet>item>attributeValue"`
}

func (c *Cloud) describeAccountAttributes(*struct{ AttributeName []string }) (accountAttributesReply, error) {
	return accountAttributesReply{"supported-platforms", "VPC"}, nil
}

type identityReply struct{ UserId, Account, Arn string }

func getCallerIdentity(*none) (identityReply, error) {
	return identityReply{accountID, accountID, "arn:aws:iam::" + accountID + ":root"}, nil
}

func arn(service, path string) string {
	return "arn:aws:" + service + ":" + Region + ":" + accountID + ":" + path
}
