package aws

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/lbsim/lbsim/fakecloud"
	"github.com/lbsim/lbsim/fakecloud/aws/internal/query"
	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
	"github.com/lbsim/lbsim/internal/support/apicall"
)

// Both Elastic Load Balancing APIs have one signing name and many of the same
// actions, so only the version tells them apart.
const (
	ec2Version     = "2016-11-15"
	classicVersion = "2012-06-01"
	elbv2Version   = "2015-12-01"
	stsVersion     = "2011-06-15"
)

const maxRequest = 1 << 20

// A service is one API.
type service struct {
	// name is its prefix in IAM actions.
	name, version string
	dialect       query.Dialect
	actions       map[string]action
}

// An action decodes its request and returns the function that carries it out.
type action func(query.Dialect, url.Values) (run func() (any, error), err error)

func handle[In, Out any](f func(*In) (Out, error)) action {
	return func(d query.Dialect, form url.Values) (func() (any, error), error) {
		in := new(In)
		return func() (any, error) { return f(in) }, d.Decode(form, in)
	}
}

// none is an empty request or reply.
type none struct{}

// Actions lists the API actions that the cloud serves.
func (c *Cloud) Actions() []string {
	var names []string
	for _, s := range c.services {
		names = slices.AppendSeq(names, maps.Keys(s.actions))
	}
	for _, s := range c.jsonServices {
		names = slices.AppendSeq(names, maps.Keys(s.actions))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ServeHTTP answers EC2, both Elastic Load Balancing APIs, STS's GetCallerIdentity, and what a
// balancer's controller asks of ACM, WAF and Shield, on any host and path. It does not look at credentials.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if target := r.Header.Get("X-Amz-Target"); target != "" {
		c.serveJSON(w, r, target)
		return
	}
	form, err := readForm(w, r)
	name := form.Get("Action")
	s, known := c.services[form.Get("Version")]
	if !known {
		s = c.services[elbv2Version]
		if strings.Contains(r.Header.Get("Authorization"), "/ec2/") {
			s = c.services[ec2Version]
		}
	}
	switch {
	case err != nil:
	case name == "":
		err = refuse("MissingAction", "The request is missing an action.")
	case !known:
		err = refuse("InvalidAction", "Could not find operation %s for version %s", name, cmp.Or(form.Get("Version"), "NO_VERSION_SPECIFIED"))
	}
	call := fakecloud.Call{Action: name, Resource: subject(form), Write: isWrite(name)}

	// Errors quote the ID, so it must not depend on the order of requests.
	requestID := alloc.UUID(c.config.Seed, "request", name, call.Resource)
	var body []byte
	if err == nil {
		body, err = c.answer(s, name, form, requestID)
	}
	status := http.StatusOK
	if err != nil {
		refusal := &apiError{"InternalFailure", err.Error()}
		errors.As(err, &refusal)
		call.Code, call.Message = refusal.code, refusal.message
		status = s.status(refusal.code)
		body = s.encodeError(refusal, status, requestID)
	}
	apicall.Answered(r.Context(), c.config, call)
	w.Header().Set("Content-Type", "text/xml;charset=UTF-8")
	w.Header().Set("X-Amzn-Requestid", requestID)
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// answer encodes the reply under the lock, because replies share memory with the account's state.
func (c *Cloud) answer(s *service, name string, form url.Values, requestID string) ([]byte, error) {
	run, err := s.decode(name, form)
	if err != nil {
		return nil, err
	}
	if code, refused := c.config.Faults.Refusal(name, s.name+":"+name); refused {
		return nil, injected(code, s.name+":"+name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	reply, err := run()
	if err != nil {
		return nil, err
	}
	if isWrite(name) {
		c.config.Network.Reconfigure(c.plan)
	}
	return s.encode(name, reply, requestID)
}

func isWrite(action string) bool {
	return !strings.HasPrefix(action, "Describe") && !strings.HasPrefix(action, "Get") && !strings.HasPrefix(action, "List")
}

func subject(form url.Values) string {
	for _, key := range []string{
		"LoadBalancerName", "LoadBalancerNames.member.1", "Name", "Names.member.1", "ListenerArn", "RuleArn",
		"TargetGroupArn", "LoadBalancerArn", "GroupId", "GroupName", "ResourceId.1", "SubnetId",
	} {
		if v := form.Get(key); v != "" {
			return v
		}
	}
	return ""
}

func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	text := r.URL.RawQuery
	if r.Method == http.MethodPost {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if tooLarge := (*http.MaxBytesError)(nil); errors.As(err, &tooLarge) {
			return nil, refuse("RequestEntityTooLarge", "The request is larger than %d bytes.", maxRequest)
		} else if err != nil {
			return nil, refuse("RequestTimeout", "The body of the request could not be read.")
		}
		text += "&" + string(body)
	} else if r.Method != http.MethodGet {
		return nil, refuse("UnsupportedHttpVerb", "The requested HTTP verb is not supported: %s", r.Method)
	}
	form, err := url.ParseQuery(text)
	if err != nil {
		return form, refuse("MalformedQueryString", "The query string contains a syntax error.")
	}
	return form, nil
}

func (s *service) decode(name string, form url.Values) (run func() (any, error), err error) {
	act, ok := s.actions[name]
	if !ok {
		return nil, refuse("InvalidAction", "The action %s is not valid for this web service.", name)
	}
	dryRun := s.dialect == query.EC2 && form.Get("DryRun") == "true"
	maps.DeleteFunc(form, func(key string, _ []string) bool {
		return key == "Action" || key == "Version" || key == "DryRun" || key == "ClientToken" || strings.HasPrefix(key, "X-Amz-")
	})
	run, err = act(s.dialect, form)
	var bad *query.Error
	switch {
	case errors.As(err, &bad) && bad.Unknown:
		return nil, refuse("UnknownParameter", "%v", err)
	case err != nil && s.dialect == query.EC2:
		return nil, badValue("%v", err)
	case err != nil:
		return nil, invalid("%v", err)
	case dryRun:
		return nil, refuse("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	return run, nil
}

func (s *service) namespace() string {
	return "http://" + s.name + ".amazonaws.com/doc/" + s.version + "/"
}

func (s *service) encode(action string, reply any, requestID string) ([]byte, error) {
	w := writers.Get().(*bufio.Writer)
	defer writers.Put(w)
	const usualSize = 2048
	document := bytes.NewBuffer(make([]byte, 0, usualSize))
	w.Reset(document)
	defer w.Reset(nil)

	document.WriteString(xml.Header + "<" + action + `Response xmlns="` + s.namespace() + `">`)
	start, result := document.Len(), action+"Result"
	if err := xml.NewEncoder(w).EncodeElement(reply, xml.StartElement{Name: xml.Name{Local: result}}); err != nil {
		return nil, err
	}
	if s.dialect == query.EC2 {
		// EC2 puts the fields straight into the response element.
		fields := strings.TrimSuffix(strings.TrimPrefix(document.String()[start:], "<"+result+">"), "</"+result+">")
		document.Truncate(start)
		document.WriteString("<requestId>" + requestID + "</requestId>")
		document.WriteString(fields)
	} else {
		document.WriteString("<ResponseMetadata><RequestId>" + requestID + "</RequestId></ResponseMetadata>")
	}
	document.WriteString("</" + action + "Response>")
	return document.Bytes(), nil
}

// writers spares each XML encoder a buffer of its own.
var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

func (s *service) encodeError(e *apiError, status int, requestID string) []byte {
	detail := "<Code>" + escape(e.code) + "</Code><Message>" + escape(e.message) + "</Message>"
	if s.dialect == query.EC2 {
		return []byte(xml.Header + "<Response><Errors><Error>" + detail + "</Error></Errors><RequestID>" + requestID + "</RequestID></Response>")
	}
	blame := "Sender"
	if status >= http.StatusInternalServerError {
		blame = "Receiver"
	}
	return []byte(xml.Header + `<ErrorResponse xmlns="` + s.namespace() + `"><Error><Type>` + blame + "</Type>" + detail +
		"</Error><RequestId>" + requestID + "</RequestId></ErrorResponse>")
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text))
	return b.String()
}
