package gce

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/fakecloud/internal/alloc"
)

const (
	// Real operations take from seconds to minutes. These keep their order and are short.
	operationTime  = time.Second
	ruleInsertTime = 2 * time.Second
	// backendInsertTime lets ingress-gce make a NEG in each zone, one after another, before it looks for them. It is assumed.
	backendInsertTime = 10 * time.Second
	// waitLimit is how long wait blocks before it returns an unfinished operation.
	waitLimit = 2 * time.Minute
	// keptOperations bounds what a long-running server remembers.
	keptOperations = 10000
)

// An operation reports on a change. The change itself is stored when it begins.
type operation struct {
	ref
	target       ref
	id, targetID uint64
	method       string
	start, end   time.Time
	err          *apiError
}

type operations struct {
	byRef map[ref]*operation
	order []*operation
	count map[ref]int // by target
}

func (c *Cloud) begin(r *request, err *apiError) *compute.Operation {
	length := operationTime
	if r.collection == "forwardingRules" && r.method == "insert" {
		length = ruleInsertTime
	} else if r.collection == "backendServices" && r.method == "insert" {
		length = backendInsertTime
	}
	ops := &c.operations
	ops.count[r.ref]++
	serial := []string{"operation", r.path(), strconv.Itoa(ops.count[r.ref])}
	now := time.Now()
	op := &operation{
		ref:    ref{r.scope, "operations", "operation-" + alloc.UUID(c.config.Seed, serial...)},
		id:     alloc.Number(c.config.Seed, serial...) >> 1,
		target: r.ref, method: r.method, start: now, end: now.Add(c.config.Scaled(length)), err: err,
	}
	if o := c.find(r.ref); o != nil {
		op.targetID = o.id
	}
	ops.byRef[op.ref], ops.order = op, append(ops.order, op)
	if len(ops.order) > keptOperations && !ops.order[0].end.After(now) {
		delete(ops.byRef, ops.order[0].ref)
		ops.order = ops.order[1:]
	}
	return op.wire()
}

func (op *operation) wire() *compute.Operation {
	w := &compute.Operation{
		Kind: "compute#operation", Id: op.id, Name: op.name, SelfLink: op.link(),
		OperationType: op.method, TargetLink: op.target.link(), TargetId: op.targetID,
		InsertTime: timestamp(op.start), StartTime: timestamp(op.start), Status: "RUNNING",
	}
	w.Region, w.Zone = op.scope.links()
	if time.Now().Before(op.end) {
		return w
	}
	w.Status, w.Progress, w.EndTime = "DONE", 100, timestamp(op.end)
	if op.err != nil {
		w.HttpErrorStatusCode, w.HttpErrorMessage = int64(op.err.status), strings.ToUpper(http.StatusText(op.err.status))
		w.Error = &compute.OperationError{Errors: []*compute.OperationErrorErrors{{Code: op.err.reason, Message: op.err.message}}}
	}
	return w
}

// await blocks, without the lock, until an operation has ended.
func (c *Cloud) await(ctx context.Context, r ref) {
	c.mu.Lock()
	op := c.operations.byRef[r]
	c.mu.Unlock()
	if op == nil {
		return
	}
	timer := time.NewTimer(min(time.Until(op.end), waitLimit))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}

func (c *Cloud) readOperations(r *request) (any, *apiError) {
	if r.method != "list" {
		if op := c.operations.byRef[r.ref]; op != nil {
			return op.wire(), nil
		}
		return nil, notFound(r.path())
	}
	var entries []entry
	for _, op := range c.operations.order {
		if op.scope == r.scope {
			entries = append(entries, entryOf(op.name, op.wire()))
		}
	}
	return r.listed("operationList", entries)
}

// Pending describes the operations that have not finished.
func (c *Cloud) Pending() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pending []string
	now := time.Now()
	for _, op := range slices.Backward(c.operations.order) {
		if now.Sub(op.start) >= c.config.Scaled(ruleInsertTime) {
			break
		}
		if now.Before(op.end) {
			pending = append(pending, op.target.collection+"."+op.method+" of "+op.target.name+" is running")
		}
	}
	slices.Sort(pending)
	return pending
}
