package azure

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

// A fold keeps other Services' frontends, rules, probes and public IPs from the SDK during one reconcile. All Services share
// one load balancer, which each of them reads and writes whole, and the SDK parses a document once for each level of its nesting.
//
// In a response, each run of list entries that do not mention the Service gives way to one blank entry.
// In a request the run takes its place again, so the cloud sees the calls and the documents that it would without this.
type fold struct {
	mentions [][]byte
	runs     [][]byte
}

type foldKey struct{}

// withFold leaves alone a Service that names an address, which may be anyone's.
func withFold(ctx context.Context, s settings.Service) context.Context {
	additional, _ := s.AdditionalAddresses() // the reconcile reports a bad list
	if s.Address() != "" || s.Annotations[settings.KeyAddressName] != "" || len(additional) > 0 {
		return ctx
	}
	f := &fold{mentions: [][]byte{[]byte(s.BaseName()), []byte(s.FullName()), []byte(settings.SharedProbeName)}}
	return context.WithValue(ctx, foldKey{}, f)
}

// folding is the SDK's policy that applies the fold of a request's context.
type folding struct{}

func (folding) Do(req *policy.Request) (*http.Response, error) {
	f, _ := req.Raw().Context().Value(foldKey{}).(*fold)
	path, lists := req.Raw().URL.Path, []string{"frontendIPConfigurations", "loadBalancingRules", "probes"}
	switch {
	case f != nil && strings.HasSuffix(path, "/publicIPAddresses"):
		lists = []string{"value"}
	case f == nil || !strings.Contains(path, "/loadBalancers"):
		return req.Next()
	}
	if req.Body() != nil {
		body, err := io.ReadAll(req.Body())
		if err == nil {
			err = req.SetBody(streaming.NopCloser(bytes.NewReader(f.open(body))), "application/json")
		}
		if err != nil {
			return nil, err
		}
	}
	resp, err := req.Next()
	if err != nil || resp.StatusCode >= http.StatusMultipleChoices {
		return resp, err
	}
	body, err := runtime.Payload(resp)
	resp.Body = io.NopCloser(bytes.NewReader(f.close(body, lists)))
	return resp, err
}

var blank = regexp.MustCompile(`\{"id":"folded-(\d+)","properties":\{\}\}|\{"id":"folded-(\d+)"\}`)

// open puts the runs back.
func (f *fold) open(document []byte) []byte {
	return blank.ReplaceAllFunc(document, func(entry []byte) []byte {
		number := blank.ReplaceAll(entry, []byte("$1$2"))
		if i, err := strconv.Atoi(string(number)); err == nil && i < len(f.runs) {
			return f.runs[i]
		}
		return entry
	})
}

// close folds the lists of some names. It leaves what is not compact JSON for the SDK to read or to refuse.
func (f *fold) close(document []byte, lists []string) (folded []byte) {
	copied := 0
	for at := 0; at < len(document); at++ {
		if document[at] != '"' {
			continue
		}
		key := document[at+1 : endOfString(document, at)]
		if at += len(key) + 1; !bytes.HasPrefix(document[at:], []byte(`":[{`)) || !slices.Contains(lists, string(key)) {
			continue
		}
		at += len(`":[`)
		for inRun := false; at < len(document) && document[at] == '{'; at++ {
			end := endOfObject(document, at)
			switch entry := document[at:end]; {
			case slices.ContainsFunc(f.mentions, func(name []byte) bool { return bytes.Contains(entry, name) }):
				inRun = false
			case inRun:
				run := &f.runs[len(f.runs)-1]
				*run, copied = (*run)[:len(*run)+end-copied], end
			default:
				folded = append(folded, document[copied:at]...)
				folded = append(folded, `{"id":"folded-`+strconv.Itoa(len(f.runs))+`","properties":{}}`...)
				f.runs, copied, inRun = append(f.runs, entry), end, true
			}
			if at = end; at == len(document) || document[at] != ',' {
				break
			}
		}
		at--
	}
	return append(folded, document[copied:]...)
}

// endOfString returns the index of the quote that closes the one at start, or the text's length.
func endOfString(text []byte, start int) int {
	for at := start + 1; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		at += next
		escapes := 0
		for text[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

// endOfObject returns the index after the brace that closes the one at start, or the text's length.
func endOfObject(text []byte, start int) int {
	for at, depth := start, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = endOfString(text, at)
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}
