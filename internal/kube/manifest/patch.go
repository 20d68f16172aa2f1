package manifest

import "encoding/json"

// Patch reads one map, written in YAML or JSON, and returns it as JSON.
func Patch(name string, data []byte) ([]byte, error) {
	r := Options{}.reader()
	var values []any
	if text, ok := r.text(name, data); ok {
		for _, d := range r.split(name, text, nil) {
			for _, root := range d.parse() {
				value, _ := d.value(root)
				values = append(values, value)
			}
		}
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	if len(values) == 1 {
		if content, ok := values[0].(map[string]any); ok {
			return json.Marshal(content)
		}
	}
	return nil, Problems{
		{File: name, Line: 1, Message: "expected one map of the fields to change",
			Fix: "write it as in the manifest, for example spec: {externalTrafficPolicy: Local}; null removes a field"},
	}
}
