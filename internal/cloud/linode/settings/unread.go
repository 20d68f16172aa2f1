package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/linode/linodego"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

// An unread says why a controller passes over an annotation, or returns zero.
type unread = func(o metav1.Object, legacy bool) annotation.Unread

func unreadIf(applies bool, why, fix string) annotation.Unread {
	if !applies {
		return annotation.Unread{}
	}
	return annotation.Unread{Why: why, Fix: fix}
}

func unknownToLegacy(otherwise unread) unread {
	return func(o metav1.Object, legacy bool) annotation.Unread {
		if legacy || otherwise == nil {
			return unreadIf(legacy, "The legacy controller, v0.2.3, predates it.", "upgrade the controller, or remove the annotation.")
		}
		return otherwise(o, legacy)
	}
}

func unreadProtocol(o metav1.Object, legacy bool) annotation.Unread {
	fix := "rename it to " + defaultProtocolKey + "."
	if o.GetAnnotations()[ProtocolKey] == "https" {
		fix = "remove it, and set " + portExample(o) + "."
	}
	return unreadIf(!legacy, "The controller has not read it since v0.3.11.", fix)
}

func unreadTLS(o metav1.Object, legacy bool) annotation.Unread {
	if !legacy {
		return unreadIf(true, "The controller has not read it since v0.3.11.", "remove it, and set "+portExample(o)+".")
	}
	return unreadIf(o.GetAnnotations()[ProtocolKey] != "https", "It is read only when the protocol is https.",
		"set "+ProtocolKey+" to https.")
}

// portExample spells the tls annotation the way that today's controller reads.
func portExample(o metav1.Object) string {
	var entries []tlsEntry
	if svc, ok := o.(*corev1.Service); ok {
		entries, _ = TLSEntriesOf(svc) // JSON that cannot be read gets the general example
	}
	if len(entries) == 0 {
		entries = []tlsEntry{{"NAME", 443}}
	}
	examples := make([]string, len(entries))
	for i, e := range entries {
		examples[i] = fmt.Sprintf(`%s%d: '{"protocol": "https", "tls-secret-name": %q}'`, portKey, e.Port, e.Secret)
	}
	return strings.Join(examples, " and ")
}

func unlessNumber(o metav1.Object, _ bool) annotation.Unread {
	value := o.GetAnnotations()[ThrottleKey]
	_, err := strconv.Atoi(value)
	return unreadIf(err != nil, fmt.Sprintf("%q is not a whole number, so the default applies.", value), `give a number from "0" to "20".`)
}

func unlessBoolean(key string) unread {
	return func(o metav1.Object, _ bool) annotation.Unread {
		value := o.GetAnnotations()[key]
		_, err := strconv.ParseBool(value)
		return unreadIf(err != nil, fmt.Sprintf("%q is not a Boolean, so it counts as false.", value), `write "true" or "false".`)
	}
}

func misreadRetention(o metav1.Object, legacy bool) annotation.Unread {
	u := unlessBoolean(RetainAddressKey)(o, legacy)
	if u.Why != "" {
		u.Why, u.Misread = u.Why+" The reserved address is released with the Service.", true
	}
	return u
}

func unlessCheck(types ...string) unread {
	return func(o metav1.Object, _ bool) annotation.Unread {
		return unreadIf(!slices.Contains(types, o.GetAnnotations()[CheckTypeKey]),
			"It is read only when the check's type is "+strings.Join(types, " or ")+".", "set "+CheckTypeKey+" to "+types[0]+".")
	}
}

func outrankedBy(key string) unread {
	return func(o metav1.Object, _ bool) annotation.Unread {
		return unreadIf(Has(o, key), key+" is set, and wins.", "remove one of the two.")
	}
}

func unreadPlan(o metav1.Object, _ bool) annotation.Unread {
	value := o.GetAnnotations()[planKey]
	return unreadIf(!strings.EqualFold(value, string(PlanOf(o, ""))),
		fmt.Sprintf("%q is not a type of NodeBalancer, so one of the default type is made.", value), "use common, premium or premium_40gb.")
}

// everyPort reports whether the protocols of all of a Service's ports are among those given.
func everyPort(o metav1.Object, protocols ...linodego.ConfigProtocol) bool {
	svc, ok := o.(*corev1.Service)
	return ok && !slices.ContainsFunc(Ports(svc, false), func(p Port) bool {
		return !slices.Contains(protocols, linodego.ConfigProtocol(p.Protocol))
	})
}

func unreadStickiness(o metav1.Object, _ bool) annotation.Unread {
	return unreadIf(everyPort(o, linodego.ProtocolTCP), "The controller never sends stickiness for a tcp port.",
		"set "+defaultProtocolKey+" to http, or "+DefaultAlgorithmKey+" to source.")
}

func unreadPassive(o metav1.Object, _ bool) annotation.Unread {
	return unreadIf(everyPort(o, linodego.ProtocolUDP), "A UDP port has no passive checks.", "remove the annotation.")
}

func unreadUDPCheckPort(o metav1.Object, _ bool) annotation.Unread {
	if everyPort(o, linodego.ProtocolTCP, linodego.ProtocolHTTP, linodego.ProtocolHTTPS) {
		return unreadIf(true, "The Service has no UDP port.", "remove the annotation.")
	}
	return unreadIf(!Has(o, CheckTypeKey) && !Has(o, defaultProtocolKey), "A UDP port is not checked unless a type of check is given.",
		"set "+CheckTypeKey+" to connection or http.")
}
