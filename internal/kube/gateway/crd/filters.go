package crd

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
)

// filters is a list of those of some types.
func filters(types string) node {
	values := list(object(fields{"name": headerName, "value": text(1, 4096, "")}, "name", "value"), 0, 16).by("name")
	headers := object(fields{"set": values, "add": values, "remove": list(text(0, 0, ""), 0, 16).by(wholeItem)})
	status := number(0, 0).or("302")
	status.enum = strings.Fields("301 302 303 307 308")
	is := oneOf(types)
	if slices.Contains(is.enum, "CORS") {
		is.enum = append(is.enum, string(v1.HTTPRouteFilterExternalAuth))
	}
	filter := ruled(object(fields{
		"type": is, "requestHeaderModifier": headers, "responseHeaderModifier": headers,
		"requestMirror": mirror(), "extensionRef": localRef, "cors": cors(),
		"urlRewrite": object(fields{"hostname": preciseName, "path": pathModifier()}),
		"requestRedirect": object(fields{
			"scheme": oneOf("http https"), "hostname": preciseName, "path": pathModifier(), "port": port, "statusCode": status,
		}),
	}, "type"), checkFilter)
	return ruled(list(filter, 0, 16), func(all []v1.HTTPRouteFilter, f *faults) {
		of := func(is string) int {
			return count(all, func(f v1.HTTPRouteFilter) bool { return string(f.Type) == is })
		}
		f.when(of("RequestRedirect") > 0 && of("URLRewrite") > 0,
			"May specify either httpRouteFilterRequestRedirect or httpRouteFilterRequestRewrite, but not both")
		for is := range strings.FieldsSeq("CORS RequestHeaderModifier ResponseHeaderModifier RequestRedirect URLRewrite") {
			f.when(of(is) > 1, is+" filter cannot be repeated")
		}
	})
}

func checkFilter(filter v1.HTTPRouteFilter, f *faults) {
	for _, part := range []struct {
		is, key string
		given   bool
	}{
		{"CORS", "cors", filter.CORS != nil},
		{"RequestHeaderModifier", "requestHeaderModifier", filter.RequestHeaderModifier != nil},
		{"ResponseHeaderModifier", "responseHeaderModifier", filter.ResponseHeaderModifier != nil},
		{"RequestMirror", "requestMirror", filter.RequestMirror != nil},
		{"RequestRedirect", "requestRedirect", filter.RequestRedirect != nil},
		{"URLRewrite", "urlRewrite", filter.URLRewrite != nil},
		{"ExtensionRef", "extensionRef", filter.ExtensionRef != nil},
	} {
		f.when(part.given && string(filter.Type) != part.is, "filter."+part.key+" must be nil if the filter.type is not "+part.is)
		f.when(!part.given && string(filter.Type) == part.is, "filter."+part.key+" must be specified for "+part.is+" filter.type")
	}
}

func pathModifier() node {
	return ruled(object(fields{
		"type": oneOf("ReplaceFullPath ReplacePrefixMatch"), "replaceFullPath": text(0, 1024, ""), "replacePrefixMatch": text(0, 1024, ""),
	}, "type"), func(p v1.HTTPPathModifier, f *faults) {
		for is, given := range inOrder(map[string]bool{"ReplaceFullPath": p.ReplaceFullPath != nil,
			"ReplacePrefixMatch": p.ReplacePrefixMatch != nil}) {
			key := "r" + is[1:]
			f.when(string(p.Type) == is && !given, key+" must be specified when type is set to '"+is+"'")
			f.when(string(p.Type) != is && given, "type must be '"+is+"' when "+key+" is set")
		}
	})
}

func mirror() node {
	fraction := ruled(object(fields{"numerator": number(0, 0), "denominator": number(1, 0).or("100")},
		"numerator"), func(share v1.Fraction, f *faults) {
		f.when(share.Numerator > ptr.Deref(share.Denominator, 0), "numerator must be less than or equal to denominator")
	})
	return ruled(object(fields{"backendRef": backend(), "percent": number(0, 100), "fraction": fraction}, "backendRef"),
		func(m v1.HTTPRequestMirrorFilter, f *faults) {
			f.when(m.Percent != nil && m.Fraction != nil, "Only one of percent or fraction may be specified in HTTPRequestMirrorFilter")
		})
}

func cors() node {
	starAlone := func(item node, most int64, message string) node {
		return ruled(list(item, 0, most).by(wholeItem), func(all []string, f *faults) {
			f.when(len(all) > 1 && slices.Contains(all, "*"), message)
		})
	}
	origin := text(1, 253, `(^\*$)|(^(http(s)?):\/\/(((\*\.)?([a-zA-Z0-9\-]+\.)*[a-zA-Z0-9-]+|\*)(:([0-9]{1,5}))?)$)`)
	return object(fields{
		"allowOrigins":     starAlone(origin, 64, "AllowOrigins cannot contain '*' alongside other origins"),
		"allowMethods":     starAlone(oneOf(methods+" *"), 9, "AllowMethods cannot contain '*' alongside other methods"),
		"allowHeaders":     starAlone(headerName, 64, "AllowHeaders cannot contain '*' alongside other methods"),
		"exposeHeaders":    list(headerName, 0, 64).by(wholeItem),
		"allowCredentials": {is: "boolean"},
		"maxAge":           number(1, 0).or("5"),
	})
}
