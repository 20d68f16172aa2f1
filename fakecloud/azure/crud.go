package azure

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/lbsim/lbsim/fakecloud"
)

// pageSize is how many resources a page of a list holds.
const pageSize = 100

// A collection answers the requests for one resource type.
type collection interface {
	// path is the type's name, such as "Microsoft.Network/virtualNetworks/subnets".
	path() string
	serve(*request) (reply, *refusal)
	created() []fakecloud.Resource
	holds(group string) bool
}

type page[T any] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink,omitempty"`
}

func (t *table[P]) path() string { return t.typ }

func (t *table[P]) serve(q *request) (reply, *refusal) {
	if q.name == "" {
		if q.Method != http.MethodGet {
			return reply{}, notAllowed(q.Method)
		}
		return t.list(q), nil
	}
	if q.Method != http.MethodGet && t.admit == nil {
		return reply{}, notAllowed(q.Method)
	}
	old := t.named(q.group, q.name)
	if old == nil && (q.Method == http.MethodGet || q.Method == http.MethodPatch) {
		return reply{}, t.notFound(q)
	}
	switch q.Method {
	case http.MethodGet:
		return reply{status: http.StatusOK, etag: old.Etag, body: t.view(old)}, nil
	case http.MethodPut:
		r := &resource[P]{}
		if err := q.decode(r); err != nil {
			return reply{}, err
		}
		if err := t.write(q, r); err != nil {
			return reply{}, err
		}
		return reply{status: statusOfPut(old == nil), etag: r.Etag, body: t.view(r), operation: r.operation}, nil
	case http.MethodPatch:
		var patch struct{ Tags map[string]string }
		if err := first(q.decode(&patch), precondition(q, old)); err != nil {
			return reply{}, err
		}
		old.Tags = patch.Tags
		t.touch(old)
		return reply{status: http.StatusOK, etag: old.Etag, body: t.view(old)}, nil
	case http.MethodDelete:
		return t.delete(q, old)
	}
	return reply{}, notAllowed(q.Method)
}

func statusOfPut(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func (t *table[P]) notFound(q *request) *refusal {
	return refuse(http.StatusNotFound, "ResourceNotFound", "The Resource '%s/%s' under resource group '%s' was not found. "+
		"For more details please go to https://aka.ms/ARMResourceNotFoundFix", t.typ, q.name, q.group)
}

func (t *table[P]) list(q *request) reply {
	result := page[*resource[P]]{Value: []*resource[P]{}}
	after := q.URL.Query().Get("$skiptoken")
	for _, r := range t.sorted() {
		if q.group != "" && !strings.EqualFold(r.group, q.group) || keyOf(r.ID) <= after {
			continue
		}
		if len(result.Value) == pageSize {
			result.NextLink = q.link(q.URL.EscapedPath()) + "&$skiptoken=" + url.QueryEscape(keyOf(result.Value[pageSize-1].ID))
			break
		}
		result.Value = append(result.Value, t.view(r))
	}
	return reply{status: http.StatusOK, body: result}
}

// write stores r and starts the operation that stands for its provisioning.
func (t *table[P]) write(q *request, r *resource[P]) *refusal {
	if err := precondition(q, t.named(q.group, q.name)); err != nil {
		return err
	}
	if err := t.store(q.group, q.name, r); err != nil {
		return err
	}
	id := r.ID
	r.operation = t.cloud.begin(id, updating, r.operation, func() {
		if current := t.find(id); current != nil {
			current.operation = nil
		}
	})
	return nil
}

func (t *table[P]) delete(q *request, r *resource[P]) (reply, *refusal) {
	if r == nil {
		return reply{status: http.StatusNoContent}, nil
	}
	if r.state() != deleting {
		if err := precondition(q, r); err != nil {
			return reply{}, err
		}
		if t.inUse != nil {
			if err := t.inUse(r); err != nil {
				return reply{}, err
			}
		}
		r.operation = t.cloud.begin(r.ID, deleting, r.operation, func() { t.drop(r) })
	}
	return reply{status: http.StatusAccepted, operation: r.operation}, nil
}

func precondition[P any](q *request, r *resource[P]) *refusal {
	want, have := q.Header.Get("If-Match"), ""
	if r != nil {
		have = r.Etag
	}
	if want == "" || r != nil && (want == "*" || want == have) {
		return nil
	}
	err := refuse(http.StatusPreconditionFailed, "PreconditionFailed", "Precondition failed.")
	err.Details = []refusal{
		*invalid("PreconditionFailedEtagMismatch",
			"Etag provided in if-match header %s does not match etag %s of resource %s in NRP data store.", want, have, q.URL.Path),
	}
	return err
}
