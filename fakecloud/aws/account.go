package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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

// ZoneName returns the name of a zone of the default region, counting from 0.
func ZoneName(i int) string { return ZoneIn(Region, i) }

// ZoneIn returns the name of a zone of a region, counting from 0.
func ZoneIn(region string, i int) string { return region + string(rune('a'+i)) }

func (c *Cloud) region() string { return cmp.Or(c.config.Region, Region) }

func (c *Cloud) zones() []zone {
	// A zone's ID shortens its region: use1 for us-east-1, apse2 for ap-southeast-2.
	short := strings.NewReplacer("-", "", "north", "n", "south", "s", "east", "e", "west", "w", "central", "c", "gov", "g").
		Replace(c.region())
	all := make([]zone, Zones)
	for i := range all {
		all[i] = zone{
			ZoneIn(c.region(), i), short + "-az" + strconv.Itoa(i+1), "available", "availability-zone",
			c.region(), c.region(), "opt-in-not-required",
		}
	}
	return all
}

func (c *Cloud) findZone(nameOrID string) (zone, error) {
	for _, z := range c.zones() {
		if z.Name == nameOrID || z.ID == nameOrID {
			return z, nil
		}
	}
	return zone{}, badValue("Invalid availability zone: [%s]. The zones are %s to %s.",
		nameOrID, ZoneIn(c.region(), 0), ZoneIn(c.region(), Zones-1))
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
		if _, err := c.findZone(name); err != nil {
			return zonesReply{}, err
		}
	}
	all := slices.DeleteFunc(c.zones(), func(z zone) bool {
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
	return regionsReply{c.region()}, nil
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

func arn(region, service, path string) string {
	return "arn:aws:" + service + ":" + region + ":" + accountID + ":" + path
}
