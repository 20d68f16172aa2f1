package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// compare returns how the outcome differs from the recorded one, if it does.
func compare(want step, got outcome, drawn *allocations) string {
	if want.Accepted != (got.err == nil) || !want.Accepted && !sameRefusal(want.Error, got.err) {
		return fmt.Sprintf("the real server said: %s%s\nand here: %v", want.Stdout, want.Error, got.err)
	}
	if !want.Accepted {
		return ""
	}
	for i, line := range strings.Split(want.Stdout, "\n") {
		if i < len(got.verdicts) && !strings.HasSuffix(line, " "+got.verdicts[i]) {
			return fmt.Sprintf("kubectl said %q, and here: %s", line, got.verdicts[i])
		}
	}
	var warnings []string
	for _, text := range got.warnings {
		warnings = append(warnings, "Warning: "+text)
	}
	if diff := cmp.Diff(want.Warnings, warnings, cmpopts.EquateEmpty()); diff != "" {
		return "warnings (-real +here):\n" + diff
	}
	if want.Stored == nil {
		return ""
	}
	if diff := cmp.Diff(want.Stored, drawn.translate("", asRecorded(got), want.Stored)); diff != "" {
		return "stored object (-real +here):\n" + diff
	}
	return ""
}

// asRecorded gives the parts of the object that the recording keeps.
func asRecorded(got outcome) any {
	if got.stored == nil {
		return nil
	}
	parts := map[string]any{"spec": got.stored.Object["spec"], "status": got.stored.Object["status"]}
	annotations := got.stored.GetAnnotations()
	if delete(annotations, "kubectl.kubernetes.io/last-applied-configuration"); len(annotations) > 0 {
		parts["annotations"] = annotations
	}
	maps.DeleteFunc(parts, func(_ string, part any) bool { return part == nil })
	var plain any
	data, _ := json.Marshal(parts)
	_ = json.Unmarshal(data, &plain)
	return plain
}

// allocations pairs each value that the real server drew at random with the
// one drawn here. The pairing is one to one, so a value that was kept, shared
// or replaced there must be so here.
type allocations struct {
	ours, theirs map[string]string
	written      string // the input so far; a value in it was not drawn
}

// translate returns our value with the real server's draws in place of ours.
func (a *allocations) translate(field string, ours, theirs any) any {
	switch value := ours.(type) {
	case map[string]any:
		other, _ := theirs.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = a.translate(key, value[key], other[key])
		}
	case []any:
		other, _ := theirs.([]any)
		for i := range min(len(value), len(other)) {
			value[i] = a.translate(field, value[i], other[i])
		}
	default:
		our, their := fmt.Sprint(ours), fmt.Sprint(theirs)
		if !couldBeDrawn(field, our) || !couldBeDrawn(field, their) {
			break
		}
		if a.ours[their] == "" && a.theirs[our] == "" && !strings.Contains(a.written, their) && !strings.Contains(a.written, our) {
			a.ours[their], a.theirs[our] = our, their
		}
		if a.ours[their] == our {
			return theirs
		}
	}
	return ours
}

func couldBeDrawn(field, value string) bool {
	if field == "nodePort" || field == "healthCheckNodePort" {
		port, _ := strconv.Atoi(value)
		return port >= 30086 && port <= 32767
	}
	ip, _ := netip.ParseAddr(value)
	return strings.HasPrefix(field, "clusterIP") && netip.MustParsePrefix("10.96.0.0/16").Contains(ip)
}

// collides reports whether the step asks for a value that was drawn here.
func (a *allocations) collides(s step) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a.theirs)), func(our string) bool {
		return strings.Contains(s.Command+s.Manifest, our)
	})
}

var (
	invalidObject = regexp.MustCompile(`(?s)^The \w+ ".*?" is invalid: (.*)`)
	// A field, the type of fault, and the rest: its value and reason.
	cause = regexp.MustCompile(
		`^(\S+): (Invalid value|Required value|Forbidden|Duplicate value|Unsupported value|Too long|Too many|Not found)(.*)`)
	quotedValue  = regexp.MustCompile(`^: (null|true|false|-?\d+|"(\\.|[^"\\])*"|\[.*?\]|\{.*\})(:|$)`)
	unknownField = regexp.MustCompile(`unknown field \\?"([^"\\]+)`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type`)
	subscript    = regexp.MustCompile(`\[[^\]]*\]`)
	yamlError    = regexp.MustCompile(`error converting YAML to JSON: (?:yaml: )?(?:line \d+: )?(.*)`)
	noSuchKind   = regexp.MustCompile(`no (?:matches for )?kind "(\w+)" (?:in|is registered for) version "(.*?)"`)
	// All that the server says of a value of the wrong type in a strategic patch.
	unconvertible = regexp.MustCompile(`unrecognized type: \w+$|cannot restore \w+ from|cannot convert \w+ to`)
)

// sameRefusal reports whether both name the same fields for the same reasons.
func sameRefusal(real string, err error) bool {
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return sameProblem(real, problems)
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return err != nil && strings.HasSuffix(real, err.Error())
	}
	if _, reason, isPatch := strings.Cut(status.ErrStatus.Message, " patch: Invalid value: "); isPatch {
		// The real server quotes the whole patched object before the reason.
		return strings.Contains(real, " patch: Invalid value: ") && strings.HasSuffix(real, reason)
	}
	invalid := invalidObject.FindStringSubmatch(real)
	if invalid == nil || status.ErrStatus.Details == nil {
		return strings.HasSuffix(real, status.ErrStatus.Message)
	}
	var ours []string
	for _, c := range status.ErrStatus.Details.Causes {
		ours = append(ours, c.Field+": "+c.Message)
	}
	return slices.Equal(reasons(strings.Split(invalid[1], "\n* ")), reasons(ours))
}

// reasons sorts the causes and takes out what is random or differs by release:
// the quoted value, and the wording of apimachinery's rules for names.
func reasons(causes []string) []string {
	var all []string
	for _, text := range causes {
		if parts := cause.FindStringSubmatch(text); parts != nil {
			text = parts[1] + ": " + parts[2] + quotedValue.ReplaceAllString(parts[3], "$3")
		}
		text, _, _ = strings.Cut(strings.Replace(text, "a valid label key must", "a qualified name must", 1), " (e.g. ")
		if text = strings.TrimSpace(strings.Replace(text, " bytes", " characters", 1)); text != "" {
			all = append(all, text)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// sameProblem is for input that the manifest reader refuses before any request.
// The reader reports every fault, where kubectl or the server stops at the first.
func sameProblem(real string, problems manifest.Problems) bool {
	says := func(words ...string) bool {
		return slices.ContainsFunc(problems, func(p manifest.Problem) bool {
			return !slices.ContainsFunc(words, func(word string) bool {
				return !strings.Contains(p.Message, word) && !strings.Contains(subscript.ReplaceAllString(p.Message, ""), word)
			})
		})
	}
	if m := wrongType.FindStringSubmatch(real); m != nil {
		found := map[string]string{"number": "a number", "string": "text", "bool": "a boolean", "object": "a map", "array": "a list"}[m[1]]
		return says(m[2]+" must be", "but is "+found)
	}
	if all := unknownField.FindAllStringSubmatch(real, -1); all != nil {
		return len(all) == len(problems) && !slices.ContainsFunc(all, func(m []string) bool {
			return !says("unknown field " + strconv.Quote(m[1]))
		})
	}
	if m := noSuchKind.FindStringSubmatch(real); m != nil {
		return says("no matches for kind", strconv.Quote(m[1]), strconv.Quote(m[2])) || says(m[2]+" "+m[1], "was removed")
	}
	if unconvertible.MatchString(real) {
		return says(" must be ", ", but is ")
	}
	if m := yamlError.FindStringSubmatch(real); m != nil {
		// For the usual slips the reader names the cause, not the parser's symptom.
		return says(m[1]) || says("a tab in the indentation") || says("unrendered") || says("curly quotes")
	}
	for symptom, words := range map[string]string{
		"apiVersion not set": "missing apiVersion", "kind not set": "kind", "Object 'Kind' is missing": "kind",
		"resource name may not be empty": "missing metadata.name", "illegal base64 data": "not valid base64",
		"invalid object to validate": "expected a Kubernetes object", "quantities must match": "quantities must match",
	} {
		if strings.Contains(real, symptom) && says(words) {
			return true
		}
	}
	return false
}
