package azure

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// operationTime is how long every write takes. Real ones take from seconds to minutes.
const operationTime = time.Second

// An operation is a long-running write ("Track asynchronous Azure operations").
type operation struct {
	region       string
	id, resource string
	// state is the provisioning state of the resource meanwhile.
	state  string
	ends   time.Time
	status string
	finish func()
}

const inProgress = "InProgress"

// begin starts an operation on a resource. It supersedes earlier, if that is not nil.
func (c *Cloud) begin(resource, state string, earlier *operation, finish func()) *operation {
	if earlier != nil {
		earlier.status = "Canceled"
	}
	op := &operation{c.config.Region, c.nextVersion(resource), resource, state,
		time.Now().Add(c.config.Scaled(operationTime)), inProgress, finish}
	c.operations[op.id] = op
	c.running = append(c.running, op)
	return op
}

func (c *Cloud) finishOperations() {
	for now := time.Now(); len(c.running) > 0 && !c.running[0].ends.After(now); c.running = c.running[1:] {
		op := c.running[0]
		if op.status == inProgress {
			op.status = succeeded
			op.finish()
		}
		op.finish = nil
	}
}

// Pending describes the operations that have not finished.
func (c *Cloud) Pending() []string {
	c.lock()
	defer c.mu.Unlock()
	var pending []string
	for _, op := range c.running {
		if op.status == inProgress {
			pending = append(pending, "Azure is "+strings.ToLower(op.state)+" "+shortName(op.resource))
		}
	}
	slices.Sort(pending)
	return pending
}

// shortName returns the part of an ID that follows the provider's name.
func shortName(id string) string {
	_, rest, _ := strings.Cut(id, "/providers/")
	_, rest, _ = strings.Cut(rest, "/")
	return rest
}

func (op *operation) path(kind string) string {
	return subscriptionID + "/providers/Microsoft.Network/locations/" + op.region + "/" + kind + "/" + op.id
}

// serveOperation answers a poll of the URL in Azure-AsyncOperation or, if result is set, of the one in Location.
func (c *Cloud) serveOperation(id string, result bool) (reply, *refusal) {
	op := c.operations[id]
	if op == nil {
		return reply{}, refuse(http.StatusNotFound, "NotFound", "Operation %s not found.", id)
	}
	body := struct {
		Status string   `json:"status"`
		Error  *refusal `json:"error,omitempty"`
	}{Status: op.status}
	if op.status != inProgress && op.status != succeeded {
		body.Error = refuse(http.StatusConflict, "Canceled", "Operation was canceled.")
		body.Error.Details = []refusal{*invalid("CanceledAndSupersededDueToAnotherOperation",
			"Operation %s was canceled and superseded by another operation on %s.", op.id, op.resource)}
	}
	switch {
	case result && op.status == inProgress:
		return reply{status: http.StatusAccepted, operation: op}, nil
	case result:
		return reply{status: http.StatusOK}, body.Error
	case op.status == inProgress:
		return reply{status: http.StatusOK, body: body, retryAfter: time.Until(op.ends)}, nil
	}
	return reply{status: http.StatusOK, body: body}, nil
}
