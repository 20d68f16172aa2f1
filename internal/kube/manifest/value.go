package manifest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// converter turns a tree into the values that kubectl would send as JSON.
type converter struct {
	*document
	failed bool
}

func (d *document) value(root *yaml.Node) (any, bool) {
	c := converter{document: d}
	value := c.convert(root, 0, nil)
	return value, !c.failed && !d.stopped
}

func nestingMessage() string {
	return fmt.Sprintf("nesting is over the limit of %d levels", maxNesting)
}

func (d *document) tooDeep(line int) {
	d.stop(Problem{
		File: d.file, Line: d.lines.of(line), Message: nestingMessage(), Fix: "look for unclosed brackets, or an alias inside its own anchor",
	})
}

// convert expands aliases; via is the outermost one that led to the node.
func (c *converter) convert(n *yaml.Node, depth int, via *yaml.Node) any {
	if depth > maxNesting {
		c.tooDeep(n.Line)
	}
	if via != nil {
		if c.aliased += 1 + len(n.Value)/64; c.aliased > maxAliased {
			c.stop(Problem{
				File:    c.file,
				Line:    c.lines.of(via.Line),
				Message: fmt.Sprintf("alias expansion is over the limit of %d values", maxAliased),
				Fix:     "do not nest aliases to anchors that hold aliases",
			})
		}
	}
	if c.stopped {
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		if via == nil {
			via = n
		}
		return c.convert(n.Alias, depth, via)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = c.convert(item, depth+1, via)
		}
		return list
	case yaml.MappingNode:
		return c.mapping(n, depth, via)
	}
	value, err := scalar(n)
	if err != nil {
		c.failed = true
		c.fault(n.Line, err.Error(), "put the value in quotes, without a tag")
	}
	return value
}

// mapping lets a later key replace an earlier one. In kubectl that goes for
// the keys that "<<" merges in too, against the YAML specification.
func (c *converter) mapping(n *yaml.Node, depth int, via *yaml.Node) map[string]any {
	content := make(map[string]any, len(n.Content)/2)
	for pair := range slices.Chunk(n.Content, 2) {
		if !isMerge(pair[0]) {
			c.convert(pair[0], depth, via) // a key counts towards the limits too
			content[keyText(pair[0])] = c.convert(pair[1], depth+1, via)
			continue
		}
		for _, source := range slices.Backward(merged(pair[1])) {
			from, ok := c.convert(source, depth+1, via).(map[string]any)
			if !ok {
				c.failed = true
				c.fault(pair[0].Line, `"<<" merges only a map or a list of maps`, "name an anchor that is on a map")
			}
			for key, value := range from {
				content[key] = value
			}
		}
	}
	return content
}

func isMerge(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" }

func merged(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// keyText is the key as JSON has it: an unquoted "on" is "true".
func keyText(key *yaml.Node) string {
	value, _ := scalar(resolved(key))
	if text, ok := value.(string); ok {
		return text
	}
	return fmt.Sprint(value)
}

// scalar reads a value by the rules of YAML 1.1, in which "yes" is true and 0443 is 291.
func scalar(n *yaml.Node) (any, error) {
	if n.Style != 0 && n.Style&yaml.TaggedStyle == 0 {
		return n.Value, nil
	}
	if n.Style == 0 || n.Tag == "!!bool" {
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false":
			return false, nil
		}
	}
	if n.Tag == "!!str" || n.Tag == "!!timestamp" || n.Tag == "!!merge" {
		return n.Value, nil
	}
	if number, err := strconv.ParseInt(n.Value, 0, 64); err == nil && n.Style == 0 {
		return number, nil
	}
	// The parser takes a sign after "0o", and kubectl's does not.
	if digits, octal := strings.CutPrefix(strings.ReplaceAll(n.Value, "_", ""), "0o"); octal &&
		n.Style == 0 && strings.ContainsAny(digits, "+-") {
		return n.Value, nil
	}
	var value any
	if n.Decode(&value) != nil {
		return nil, fmt.Errorf("the value is not a valid %s", n.Tag)
	}
	switch v := value.(type) {
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, errors.New("JSON has no number for " + n.Value)
		}
		if v == math.Trunc(v) && math.Abs(v) < 1<<63 {
			return int64(v), nil
		}
	}
	return value, nil
}

func describe(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "a boolean"
	case int64, float64:
		return "a number"
	case []any:
		return "a list"
	case nil:
		return "nothing"
	}
	return "a map"
}

// keepBareTags makes text of a value such as "! 80", as kubectl does (YAML 1.2, section 6.9.1).
// The parser drops that tag, but no plain value can begin with "!", so the source tells.
func keepBareTags(text string, roots []*yaml.Node) {
	if !strings.Contains(text, "!") {
		return
	}
	var lines [][]rune
	for line := range strings.Lines(text) {
		lines = append(lines, []rune(line))
	}
	var walk func(nodes []*yaml.Node)
	walk = func(nodes []*yaml.Node) {
		for _, n := range nodes {
			walk(n.Content)
			if n.Kind != yaml.ScalarNode || n.Style != 0 || isMerge(n) || n.Line < 1 || n.Line > len(lines) {
				continue
			}
			if line := lines[n.Line-1]; 0 < n.Column && n.Column <= len(line) && line[n.Column-1] == '!' {
				n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
			}
		}
	}
	walk(roots)
}
