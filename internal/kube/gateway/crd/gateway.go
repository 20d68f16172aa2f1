package crd

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"
)

const keyName = `([A-Za-z0-9][-A-Za-z0-9_.]{0,61})?[A-Za-z0-9]`

func gateway() node {
	frontend := object(fields{"validation": object(fields{
		"caCertificateRefs": list(objectRef, 1, 16), "mode": oneOf("AllowValidOnly AllowInsecureFallback").or(`"AllowValidOnly"`),
	}, "caCertificateRefs")})
	perPort := ruled(list(object(fields{"port": port, "tls": frontend}, "port", "tls"), 0, 64).by("port"),
		func(all []v1.TLSPortConfig, f *faults) {
			f.when(anyPair(all, func(a, b v1.TLSPortConfig) bool { return a.Port == b.Port }),
				"Port for TLS configuration must be unique within the Gateway")
		})
	return object(fields{
		"gatewayClassName": name, "listeners": listeners(), "addresses": addresses(),
		"allowedListeners": object(fields{"namespaces": namespaces("All Selector Same None", "None")}),
		"infrastructure": object(fields{
			"annotations":   keyed("Annotation", text(0, 4096, ""), 16),
			"labels":        keyed("Label", text(0, 63, `^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$`), 8),
			"parametersRef": localRef,
		}),
		"tls": object(fields{
			"backend":  object(fields{"clientCertificateRef": refTo(`""`, "Secret")}),
			"frontend": object(fields{"default": frontend, "perPort": perPort}, "default"),
		}),
	}, "gatewayClassName", "listeners")
}

func keyed(what string, value node, most int64) node {
	return ruled(mapOf(value, most), func(m map[string]string, f *faults) {
		keys := slices.Collect(maps.Keys(m))
		f.when(slices.ContainsFunc(keys, func(key string) bool { return !matches(`^(`+subdomain+`/)?`+keyName+`$`, key) }),
			what+" keys must be in the form of an optional DNS subdomain prefix followed by a required name segment of up to 63 characters.")
		f.when(slices.ContainsFunc(keys, func(key string) bool { return len(strings.Split(key, "/")[0]) >= 253 }),
			"If specified, the "+strings.ToLower(what)+" key's prefix must be a DNS subdomain not longer than 253 characters in total.")
	})
}

func namespaces(from, usual string) node {
	requirement := object(fields{"key": text(0, 0, ""), "operator": text(0, 0, ""), "values": list(text(0, 0, ""), 0, 0)}, "key", "operator")
	selector := object(fields{"matchLabels": mapOf(text(0, 0, ""), 0), "matchExpressions": list(requirement, 0, 0)})
	return object(fields{"from": oneOf(from).or(`"` + usual + `"`), "selector": selector}).or("{}")
}

// An address is as the API's own type, in which an empty value would look like none.
type address struct {
	Type  v1.AddressType
	Value *string
}

func (a address) is(wanted v1.AddressType) bool { return a.Type == wanted && a.Value != nil }

func addresses() node {
	one := ruled(object(fields{
		"type": text(1, 253, `^Hostname|IPAddress|NamedAddress|`+subdomain+`\/`+pathLike+`$`).or(`"IPAddress"`), "value": text(0, 253, ""),
	}), func(a address, f *faults) {
		_, err := netip.ParseAddr(ptr.Deref(a.Value, ""))
		f.when(a.is(v1.IPAddressType) && err != nil, "value must be of type ipv4 or ipv6, unless type is NamedAddress or Hostname")
		f.when(a.is(v1.HostnameAddressType) && !matches(hostLike, *a.Value),
			"Hostname value must be empty or contain only valid characters (matching "+hostLike+")")
	})
	return ruled(list(one, 0, 16), func(all []address, f *faults) {
		for _, t := range []v1.AddressType{v1.IPAddressType, v1.HostnameAddressType} {
			f.when(anyPair(all, func(a, b address) bool { return a.is(t) && b.is(t) && *a.Value == *b.Value }), string(t)+" values must be unique")
		}
	})
}

func listeners() node {
	tls := ruled(object(fields{
		"mode": oneOf("Terminate Passthrough").or(`"Terminate"`), "certificateRefs": list(refTo(`""`, "Secret"), 0, 64), "options": options,
	}), func(t v1.ListenerTLSConfig, f *faults) {
		f.when(ptr.Deref(t.Mode, "") == v1.TLSModeTerminate && len(t.CertificateRefs)+len(t.Options) == 0,
			"certificateRefs or options must be specified when mode is Terminate")
	})
	allowed := object(fields{
		"namespaces": namespaces("All Selector Same", "Same"),
		"kinds":      list(object(fields{"group": group.or(ownGroup), "kind": kind}, "kind"), 0, 8),
	})
	return ruled(list(object(fields{
		"name": preciseName, "hostname": hostname, "port": port, "tls": tls, "allowedRoutes": allowed.or("{}"),
		"protocol": text(1, 255, `^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$|`+subdomain+`\/[A-Za-z0-9]+$`),
	}, "name", "port", "protocol"), 1, 64).by("name"), checkListeners)
}

func checkListeners(all []v1.Listener, f *faults) {
	some := func(message string, broken func(v1.Listener) bool, protocols ...v1.ProtocolType) {
		f.when(slices.ContainsFunc(all, func(l v1.Listener) bool { return slices.Contains(protocols, l.Protocol) && broken(l) }), message)
	}
	some("tls must not be specified for protocols ['HTTP', 'TCP', 'UDP']",
		func(l v1.Listener) bool { return l.TLS != nil }, "HTTP", "TCP", "UDP")
	some("tls mode must be Terminate for protocol HTTPS",
		func(l v1.Listener) bool { return l.TLS != nil && ptr.Deref(l.TLS.Mode, "") != v1.TLSModeTerminate }, "HTTPS")
	some("tls mode must be set for protocol TLS", func(l v1.Listener) bool { return l.TLS == nil }, "TLS")
	some("hostname must not be specified for protocols ['TCP', 'UDP']",
		func(l v1.Listener) bool { return ptr.Deref(l.Hostname, "") != "" }, "TCP", "UDP")
	f.when(anyPair(all, func(a, b v1.Listener) bool { return a.Name == b.Name }), "Listener name must be unique within the Gateway")
	f.when(anyPair(all, func(a, b v1.Listener) bool {
		return a.Port == b.Port && a.Protocol == b.Protocol && ptr.Equal(a.Hostname, b.Hostname)
	}), "Combination of port, protocol and hostname must be unique for each listener")
}
