package containers_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
)

// A conversation is the calls made to one endpoint, and their replies.
type conversation struct {
	t       *testing.T
	account aws.Config
	api     string
	calls   []string
	replies map[string]reply
	raw     map[string][]byte
	// names maps what the endpoint chose, such as identifiers, to names that both sides share.
	names map[string]string

	vpc, group *string
	subnets    []string
	instance   *string
}

// A reply maps the path of each field to its value. A refusal has the one field Error.
type reply map[string]string

func scripts() map[string]func(*conversation) {
	return map[string]func(*conversation){"ec2": (*conversation).ec2, "elb": (*conversation).classic, "elbv2": (*conversation).network}
}

func converse(t *testing.T, endpoint string, apis []string) *conversation {
	c := &conversation{
		t: t, account: config(endpoint), api: "ec2", replies: map[string]reply{}, raw: map[string][]byte{}, names: map[string]string{},
	}
	c.layOut()
	for _, c.api = range apis {
		script, ok := scripts()[c.api]
		if !ok {
			t.Fatalf("LBSIM_EMULATOR_APIS has %q: choose from ec2, elb and elbv2", c.api)
		}
		script(c)
	}
	// The longest go first, because an ARN or a host name may hold another name.
	var pairs []string
	for _, chosen := range slices.SortedFunc(maps.Keys(c.names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, chosen, "$"+c.names[chosen])
	}
	rename := strings.NewReplacer(pairs...)
	for call, text := range c.raw {
		var tree any
		check(json.Unmarshal(generalise([]byte(rename.Replace(string(text)))), &tree))
		c.replies[call] = flatten(tree)
	}
	return c
}

// name gives a shared name to something that the endpoint chose.
func (c *conversation) name(name string, chosen *string) *string {
	c.names[*chosen] = name
	return chosen
}

// try makes a call and records the reply or the refusal. The note tells calls of one action apart.
func try[In, Out, Option any](
	c *conversation, note string, action func(context.Context, *In, ...Option) (*Out, error), in *In,
) (*Out, error) {
	_, name, _ := strings.Cut(strings.TrimSuffix(fmt.Sprintf("%T", in), "Input"), ".")
	call := c.api + ":" + name
	if note != "" {
		call += "(" + note + ")"
	}
	if slices.Contains(c.calls, call) {
		c.t.Fatalf("%s is called twice: give it a note", call)
	}
	c.calls = append(c.calls, call)
	out, err := action(c.t.Context(), in)
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		c.raw[call] = must(json.Marshal(struct{ Error string }{refusal.ErrorCode()}))
	} else if err != nil {
		c.t.Fatalf("%s at %s: %v", call, *c.account.BaseEndpoint, err)
	} else {
		c.raw[call] = must(json.Marshal(out))
	}
	return out, err
}

// call is for what both sides must carry out.
func call[In, Out, Option any](c *conversation, note string, action func(context.Context, *In, ...Option) (*Out, error), in *In) *Out {
	c.t.Helper()
	out, err := try(c, note, action, in)
	if err != nil {
		c.t.Fatalf("at %s: %v", *c.account.BaseEndpoint, err)
	}
	return out
}

// refuse is for what AWS refuses. If one side carries it out, that is a difference.
func refuse[In, Out, Option any](c *conversation, note string, action func(context.Context, *In, ...Option) (*Out, error), in *In) {
	if _, err := try(c, note, action, in); err == nil {
		c.raw[c.calls[len(c.calls)-1]] = []byte(`{"Error":"none"}`)
	}
}

// generalise keeps only the form of accounts, times, and identifiers that have no name.
func generalise(text []byte) []byte {
	text = regexp.MustCompile(`\b([a-z-]+)-[0-9a-f]{8,17}\b`).ReplaceAll(text, []byte("$1-ID"))
	text = regexp.MustCompile(`\b\d{12}\b`).ReplaceAll(text, []byte("ACCOUNT"))
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT[^"]+`).ReplaceAll(text, []byte("TIME"))
}

// flatten leaves out what is empty, false or zero, which the SDK's users cannot well tell from what is absent.
// AWS promises no order in a list, so a field of a list's items has all their values, sorted. Attributes go by their keys.
func flatten(tree any) reply {
	values := map[string][]string{}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			if key, ok := node["Key"].(string); ok && len(node) == 2 {
				walk(path+"."+key, node["Value"])
				return
			}
			for name, child := range node {
				walk(strings.TrimPrefix(path+"."+name, "."), child)
			}
		case []any:
			for _, item := range node {
				walk(path, item)
			}
		default:
			if node != nil && node != "" && node != false && node != 0.0 {
				values[path] = append(values[path], fmt.Sprint(node))
			}
		}
	}
	walk("", tree)
	r := reply{}
	for path, all := range values {
		r[path] = strings.Join(slices.Sorted(slices.Values(all)), " ")
	}
	return r
}
