package alb

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
)

// UseAnnotation as a backend's port name makes its Service's name that of an action.
const UseAnnotation = "use-annotation"

var errNoService = errors.New(`missing required "service" field`)

// An Action is what a backend does, as an actions annotation writes it (pkg/ingress/config_types.go).
type Action struct {
	Type                            types.ActionTypeEnum
	TargetGroupARN, TargetGroupName *string
	FixedResponseConfig             *types.FixedResponseActionConfig
	RedirectConfig                  *types.RedirectActionConfig
	ForwardConfig                   *Forward
	// Missing is true if the annotation is not there, so that the controller answers 503.
	Missing bool `json:"-"`
}

// A Forward shares requests among targets.
type Forward struct {
	TargetGroups                []Target
	TargetGroupStickinessConfig *types.TargetGroupStickinessConfig
}

// A Target is a port of a Service, or a target group of the user's own.
type Target struct {
	TargetGroupARN, TargetGroupName, ServiceName *string
	ServicePort                                  *intstr.IntOrString
	Weight                                       *int32
}

// Targets is empty unless the action forwards.
func (a Action) Targets() []Target {
	if a.Type != types.ActionTypeEnumForward {
		return nil
	}
	return a.ForwardConfig.TargetGroups
}

func unavailable(body string) Action {
	return Action{Type: types.ActionTypeEnumFixedResponse, Missing: true, FixedResponseConfig: &types.FixedResponseActionConfig{
		ContentType: new("text/plain"), StatusCode: new("503"), MessageBody: &body,
	}}
}

// ActionOf returns what a path's backend does. A valid one that forwards has a ForwardConfig.
func (m *Member) ActionOf(p Path) (a Action, err error) {
	svc := p.Backend.Service
	if svc == nil {
		return a, errNoService
	}
	if svc.Port.Name != UseAnnotation {
		port := intstr.FromInt32(svc.Port.Number)
		if svc.Port.Name != "" {
			port = intstr.FromString(svc.Port.Name)
		}
		return Action{
			Type: types.ActionTypeEnumForward, ForwardConfig: &Forward{TargetGroups: []Target{{ServiceName: &svc.Name, ServicePort: &port}}},
		}, nil
	}
	key := Actions + Key(svc.Name)
	if !m.Settings.Has(key) {
		return unavailable("Backend action does not exist"), nil
	}
	if err = m.Settings.decode(key, &a); err == nil {
		err = a.validate()
	}
	if err != nil {
		return Action{}, err
	}
	if a.Type == types.ActionTypeEnumForward && a.ForwardConfig == nil {
		a.ForwardConfig = &Forward{TargetGroups: []Target{{TargetGroupARN: a.TargetGroupARN, TargetGroupName: a.TargetGroupName}}}
	}
	for _, t := range a.Targets() {
		if t.ServicePort != nil {
			*t.ServicePort = intstr.Parse(t.ServicePort.String())
		}
	}
	return a, nil
}

// Services names those that the member forwards to, perhaps more than once.
func (m *Member) Services() (names []string) {
	for _, t := range m.Targets() {
		if t.ServiceName != nil {
			names = append(names, *t.ServiceName)
		}
	}
	return names
}

func (a Action) validate() error {
	own := cmp.Or(a.TargetGroupARN, a.TargetGroupName) != nil
	switch a.Type {
	case types.ActionTypeEnumFixedResponse:
		if a.FixedResponseConfig == nil {
			return errors.New("missing FixedResponseConfig")
		} else if ptr.Deref(a.FixedResponseConfig.StatusCode, "") == "" {
			return errors.New("invalid FixedResponseConfig: statusCode is required")
		}
	case types.ActionTypeEnumRedirect:
		if a.RedirectConfig == nil {
			return errors.New("missing RedirectConfig")
		} else if a.RedirectConfig.StatusCode == "" {
			return errors.New("invalid RedirectConfig: statusCode is required")
		}
	case types.ActionTypeEnumForward:
		switch {
		case !own && a.ForwardConfig == nil:
			return errors.New("missing ForwardConfig or TargetGroupARN/TargetGroupName")
		case own && a.ForwardConfig != nil:
			return errors.New("either ForwardConfig or TargetGroupARN/TargetGroupName can be specified")
		case !own:
			return a.ForwardConfig.validate()
		}
	default:
		return fmt.Errorf("unknown action type: %s", a.Type)
	}
	return nil
}

func (f *Forward) validate() error {
	const invalid = "invalid ForwardConfig: invalid TargetGroupTuple: "
	weighted := true
	for _, t := range f.TargetGroups {
		switch own := cmp.Or(t.TargetGroupARN, t.TargetGroupName) != nil; {
		case !own && t.ServiceName == nil:
			return errors.New(invalid + "missing serviceName or targetGroupARN/targetGroupName")
		case own && t.ServiceName != nil:
			return errors.New(invalid + "either serviceName or targetGroupARN/targetGroupName can be specified")
		case !own && t.ServicePort == nil:
			return errors.New(invalid + "missing servicePort")
		}
		weighted = weighted && t.Weight != nil
	}
	if len(f.TargetGroups) > 1 && !weighted {
		return errors.New("invalid ForwardConfig: weight must be set when route to multiple target groups")
	}
	return nil
}

// actions returns those of a path on a listener. A lone Service that does not exist becomes a 503.
func (b *builder) actions(m *Member, p Path, protocol string) ([]types.Action, error) {
	action, err := m.ActionOf(p)
	if err != nil {
		return nil, err
	}
	for _, t := range action.Targets() {
		switch {
		case t.ServiceName == nil || b.Service(m.Namespace, *t.ServiceName) != nil:
		case len(action.Targets()) == 1:
			action = unavailable("Backend service does not exist")
		default:
			return nil, fmt.Errorf("Service %q not found", *t.ServiceName)
		}
	}
	actions, err := b.login(m, b.LoginSettings(m, action), protocol)
	if err != nil {
		return nil, err
	}
	last := types.Action{Type: action.Type}
	switch action.Type {
	case types.ActionTypeEnumFixedResponse:
		last.FixedResponseConfig = action.FixedResponseConfig
	case types.ActionTypeEnumRedirect:
		last.RedirectConfig = action.RedirectConfig
	default:
		last.ForwardConfig = &types.ForwardActionConfig{TargetGroupStickinessConfig: action.ForwardConfig.TargetGroupStickinessConfig}
	}
	for _, t := range action.Targets() {
		group, err := b.target(m, t)
		if err != nil {
			return nil, err
		}
		last.ForwardConfig.TargetGroups = append(last.ForwardConfig.TargetGroups,
			types.TargetGroupTuple{TargetGroupArn: &group, Weight: t.Weight})
	}
	return append(actions, last), nil
}

// target returns the ARN of the user's target group, or the ID of one in the model.
func (b *builder) target(m *Member, t Target) (string, error) {
	switch {
	case t.TargetGroupARN != nil:
		return *t.TargetGroupARN, nil
	case t.TargetGroupName == nil:
		return b.targetGroup(m, b.Service(m.Namespace, *t.ServiceName), *t.ServicePort)
	case b.TargetGroup == nil:
		return *t.TargetGroupName, nil
	}
	arn, err := b.TargetGroup(*t.TargetGroupName)
	if err != nil {
		return "", fmt.Errorf("searching TargetGroup with name %s: %w", *t.TargetGroupName, err)
	}
	return arn, nil
}

// Names reports whether the target is a binding's target group.
func (t Target) Names(b *settings.Binding) bool {
	group := cmp.Or(t.TargetGroupARN, t.TargetGroupName)
	return group != nil && (*group == b.Spec.ARN || *group == b.GroupName())
}

// Targets returns all that the member forwards to.
func (m *Member) Targets() (all []Target) {
	for _, p := range m.AllPaths() {
		action, _ := m.ActionOf(p)
		all = append(all, action.Targets()...)
	}
	return all
}
