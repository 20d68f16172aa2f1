package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

type syntaxError struct {
	line    int
	message string
}

// jsonParser builds the tree that YAML would. The YAML parser cannot stand in:
// it refuses surrogate pairs, and the unseparated objects that jq prints.
type jsonParser struct {
	*json.Decoder
	text           string
	line, consumed int
}

func parseJSON(text string) ([]*yaml.Node, *syntaxError) {
	p := jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	var roots []*yaml.Node
	for strings.TrimSpace(text[p.consumed:]) != "" {
		root, err := p.node(0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, &syntaxError{p.line, err.Error()}
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.Token()
	offset := int(p.InputOffset())
	p.line += strings.Count(p.text[p.consumed:offset], "\n")
	p.consumed = offset
	return token, err
}

func (p *jsonParser) node(depth int) (*yaml.Node, error) {
	if depth > maxNesting {
		return nil, errors.New(nestingMessage())
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch t := token.(type) {
	case string:
		n.Value, n.Style = t, yaml.DoubleQuotedStyle
	case nil:
		n.Value = "null"
	case json.Delim:
		if n.Kind = yaml.SequenceNode; t == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.More() {
			child, err := p.node(depth + 1)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = p.token()
	default:
		n.Value = fmt.Sprint(t)
	}
	return n, err
}
