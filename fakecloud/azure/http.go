package azure

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/internal/support/apicall"
)

// maxBody is ARM's limit on a request.
const maxBody = 4 << 20

// A request is an API call with its path taken apart.
type request struct {
	*http.Request
	body []byte
	// group, name and child are empty where the path does not go that deep.
	group, name, child string
}

// A reply is the answer to a request that was not refused.
type reply struct {
	status     int
	etag       string
	body       any
	operation  *operation
	retryAfter time.Duration
}

// ServeHTTP answers Azure Resource Manager's API and the token endpoint of an AD FS tenant.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q := &request{Request: r}
	if serveIdentity(w, q) {
		return
	}
	var err *refusal
	q.body, err = readBody(w, r)

	c.lock()
	to := c.route(q)
	var answer reply
	if err == nil {
		answer, err = c.answer(q, to)
	}
	if err != nil {
		answer = reply{status: err.status, body: map[string]*refusal{"error": err}}
		if err.status == http.StatusTooManyRequests {
			answer.retryAfter = c.config.Scaled(time.Second)
		}
	}
	// Replies share memory with the account, so they are encoded under the lock.
	body := answer.encode(q, w.Header())
	c.mu.Unlock()

	call := fakecloud.Call{Action: to.typ + "/" + verbOf(r.Method), Resource: q.name, Write: to.writes(q)}
	if err != nil {
		call.Code, call.Message = err.Code, err.Message
	} else if call.Write {
		c.reconfigure()
	}
	apicall.Answered(r.Context(), c.config, call)
	w.WriteHeader(answer.status)
	_, _ = w.Write(body)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "RequestContentTooLarge",
			"The request content size exceeds the maximum size of 4 MB.")
	}
	if err != nil {
		return nil, invalid("InvalidRequestContent", "The request content could not be read.")
	}
	return body, nil
}

func (c *Cloud) answer(q *request, to route) (reply, *refusal) {
	if scheme, token, _ := strings.Cut(q.Header.Get("Authorization"), " "); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return reply{}, refuse(http.StatusUnauthorized, "AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing.")
	}
	if q.URL.Query().Get("api-version") == "" {
		return reply{}, invalid("MissingApiVersionParameter", "The api-version query parameter (?api-version=) is required for all requests.")
	}
	verb := "read"
	if to.writes(q) {
		verb = verbOf(q.Method)
	}
	if err := c.throttle(verb); err != nil {
		return reply{}, err
	}
	if c.config.Faults != nil {
		names := actionNames(to.typ, q.Method, to.list)
		if code, refused := c.config.Faults.Refusal(names...); refused {
			return reply{}, injected(code, names[0], q.URL.Path)
		}
	}
	return to.serve(q)
}

func (q *request) decode(into any) *refusal {
	if err := json.Unmarshal(q.body, into); err != nil {
		return invalid("InvalidRequestContent", "The request content was invalid and could not be deserialized: '%v'.", err)
	}
	return nil
}

// origin returns the scheme and host by which the client reached the cloud.
func (q *request) origin() string {
	if q.TLS != nil || q.URL.Scheme == "https" {
		return "https://" + q.Host
	}
	return "http://" + q.Host
}

// link returns the URL of another path of the API.
func (q *request) link(path string) string {
	return q.origin() + path + "?api-version=" + url.QueryEscape(q.URL.Query().Get("api-version"))
}

// encode sets the reply's headers and returns its body.
func (r reply) encode(q *request, header http.Header) []byte {
	if r.etag != "" {
		header.Set("ETag", r.etag)
	}
	if op := r.operation; op != nil {
		header.Set("Azure-AsyncOperation", q.link(op.path("operations")))
		if r.status == http.StatusAccepted {
			header.Set("Location", q.link(op.path("operationResults")))
		}
		r.retryAfter = time.Until(op.ends)
	}
	if r.retryAfter > 0 {
		roundUp := func(unit time.Duration) string { return strconv.FormatInt(int64((r.retryAfter+unit-1)/unit), 10) }
		header.Set("Retry-After", roundUp(time.Second))
		header.Set("Retry-After-Ms", roundUp(time.Millisecond))
	}
	if r.body == nil {
		return nil
	}
	header.Set("Content-Type", "application/json; charset=utf-8")
	// The documents hold nothing that JSON cannot carry.
	body, _ := json.Marshal(r.body)
	return body
}
