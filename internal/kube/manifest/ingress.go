package manifest

import (
	"strconv"
	"strings"
)

// convertedIngress writes a v1beta1 Ingress as the v1 one that means the same.
func convertedIngress(o Object) string {
	u := o.DeepCopy()
	Strip(u)
	u.SetAPIVersion("networking.k8s.io/v1")
	spec, _ := u.Object["spec"].(map[string]any)
	if backend, has := spec["backend"]; has {
		delete(spec, "backend")
		spec["defaultBackend"] = backend
		convertBackend(backend)
	}
	for _, rule := range mapsIn(spec["rules"]) {
		http, _ := rule["http"].(map[string]any)
		for _, path := range mapsIn(http["paths"]) {
			if path["pathType"] == nil {
				path["pathType"] = "ImplementationSpecific" // v1beta1's default
			}
			convertBackend(path["backend"])
		}
	}
	text, _ := Marshal(u.Object) // it holds only JSON's types
	return strings.TrimSpace(text)
}

func convertBackend(value any) {
	backend, _ := value.(map[string]any)
	if backend["serviceName"] == nil {
		return
	}
	port := map[string]any{"number": backend["servicePort"]}
	if name, isText := backend["servicePort"].(string); isText {
		if number, err := strconv.Atoi(name); err == nil {
			port["number"] = number
		} else {
			port = map[string]any{"name": name}
		}
	}
	backend["service"] = map[string]any{"name": backend["serviceName"], "port": port}
	delete(backend, "serviceName")
	delete(backend, "servicePort")
}

func mapsIn(value any) (maps []map[string]any) {
	list, _ := value.([]any)
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			maps = append(maps, m)
		}
	}
	return maps
}
