package podspec

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// unknownWord stands for a part of a script whose value the manifest does not give.
const unknownWord = "\x00"

// An environment is the variables of a container.
type environment struct {
	// values holds unknownWord for one that comes from another object.
	values map[string]string
	// open is true if envFrom may bring any other.
	open bool
}

var envReference = regexp.MustCompile(`\$\(\w+\)`)

// environmentOf expands $(NAME) from earlier entries ("Define Dependent Environment Variables").
func environmentOf(c *corev1.Container) environment {
	env := environment{values: map[string]string{}, open: len(c.EnvFrom) > 0}
	for _, v := range c.Env {
		value := envReference.ReplaceAllStringFunc(v.Value, func(reference string) string {
			if earlier, set := env.values[strings.Trim(reference, "$()")]; set {
				return earlier
			}
			return unknownWord
		})
		if v.ValueFrom != nil {
			value = unknownWord
		}
		env.set(v.Name, value)
	}
	return env
}

// set keeps values short, since references to references double their length.
func (e environment) set(name, value string) {
	const longest = 4096
	if e.values[name] = value; len(value) > longest {
		e.values[name] = unknownWord
	}
}

var (
	// expansion matches $NAME, ${NAME}, ${NAME:-default} and $(NAME) (POSIX, "Word Expansions").
	expansion = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)(?:(:?[-=])([^{}$]*))?\}|\((\w+)\))`)
	// scriptToken matches a comment, a redirection, an operator, or a word with its quotes.
	scriptToken = regexp.MustCompile(`#.*|[\d&]?[<>]+&?[ \t]*[^\s;&|]+|&&|\|\||[;&|\n]|(?:'[^']*'|"[^"]*"|\$\([^)]*\)|[^\s;&|<>])+`)
	redirection = regexp.MustCompile(`^[\d&]?[<>]`)
	wordPart    = regexp.MustCompile(`'[^']*'|"[^"]*"|[^'"]+`)
)

// expand returns the arguments that one word of a script becomes.
func (e environment) expand(word string) []string {
	text := wordPart.ReplaceAllStringFunc(word, func(part string) string {
		if part[0] == '\'' {
			return strings.Trim(part, "'")
		}
		part = expansion.ReplaceAllStringFunc(strings.Trim(part, `"`), e.lookUp)
		return strings.NewReplacer("$", unknownWord, "`", unknownWord).Replace(part)
	})
	if strings.ContainsAny(word, `'"`) {
		return []string{text}
	}
	return strings.Fields(text)
}

func (e environment) lookUp(text string) string {
	m := expansion.FindStringSubmatch(text)
	operator, fallback, command := m[3], m[4], m[5]
	value, set := e.values[m[1]+m[2]+command]
	switch {
	case command != "" && (set || command == strings.ToUpper(command)):
		// The kubelet expands $(NAME) in a container's command, and passes a hook's on as it is
		// (pkg/kubelet/lifecycle/handlers.go). The shell then finds no command of that name.
		return ""
	case command != "":
		return unknownWord
	case set && (value != "" || !strings.HasPrefix(operator, ":")):
		return value
	case operator != "" && (set || !e.open):
		return fallback
	}
	// The image may set it.
	return unknownWord
}

// A statement is a simple command of a script, and the operator that ends it.
type statement struct {
	words []string
	then  string
}

func statements(script string) (all []statement) {
	var words []string
	for _, token := range append(scriptToken.FindAllString(strings.ReplaceAll(script, "\\\n", ""), -1), ";") {
		switch {
		case token[0] == '#' || redirection.MatchString(token):
		case !slices.Contains([]string{";", "\n", "&&", "||", "&", "|"}, token):
			words = append(words, token)
		case len(words) > 0:
			all, words = append(all, statement{words, token}), nil
		}
	}
	return all
}
