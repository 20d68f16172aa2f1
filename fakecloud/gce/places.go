package gce

import (
	"strconv"

	compute "google.golang.org/api/compute/v1"
)

// projectNumber names the project as well as its ID does.
const projectNumber = "123456789012"

// isPlace reports whether a collection is one of those that resources live in.
func isPlace(collection string) bool {
	return collection == "projects" || collection == "regions" || collection == "zones"
}

func (c *Cloud) readPlaces(r *request) (any, *apiError) {
	var entries []entry
	switch r.collection {
	case "projects":
		id, _ := strconv.ParseUint(projectNumber, 10, 64)
		return &compute.Project{
			Kind: "compute#project", Id: id, Name: Project, SelfLink: linkRoot + projectPath,
			DefaultNetworkTier: "PREMIUM", XpnProjectStatus: "UNSPECIFIED_XPN_PROJECT_STATUS", Quotas: c.quotaReport(Global),
		}, nil
	case "regions":
		region := &compute.Region{
			Kind: "compute#region", Id: 1000, Name: c.config.Region, Status: "UP", SelfLink: c.regional().link(), Quotas: c.quotaReport(Regional),
		}
		for _, zone := range c.site.Zones {
			region.Zones = append(region.Zones, zonal(zone).link())
		}
		entries = append(entries, entryOf(c.config.Region, region))
	case "zones":
		for i, zone := range c.site.Zones {
			entries = append(entries, entryOf(zone, &compute.Zone{
				Kind: "compute#zone", Id: uint64(2000 + i), Name: zone, Status: "UP", SelfLink: zonal(zone).link(), Region: c.regional().link(),
			}))
		}
	}
	if r.method == "list" {
		return r.listed(r.collection[:len(r.collection)-1]+"List", entries)
	}
	for _, e := range entries {
		if e.name == r.name {
			return e.encode(), nil
		}
	}
	return nil, notFound(projectPath + "/" + r.collection + "/" + r.name)
}
