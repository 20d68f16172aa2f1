package world

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	"github.com/lbsim/lbsim/internal/world/bubble"
)

// quietKubernetes changes the process-wide settings of Kubernetes' libraries
// that cannot stand on virtual time: the default error handler remembers a real
// timestamp and would sleep for decades, and a panic would end every scenario.
var quietKubernetes = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil
	utilruntime.ReallyCrash = false
	utilruntime.PanicHandlers = []func(context.Context, any){func(ctx context.Context, recovered any) {
		if c, ok := ctx.Value(crashKey{}).(*crash); ok {
			c.record(bubble.Panic(recovered))
		}
	}}
})
