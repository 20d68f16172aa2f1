package alb

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Over returns the annotations of one of the member's Services over its own.
func (c Cluster) Over(m *Member, service string) Annotations {
	if svc := c.Service(m.Namespace, service); svc != nil {
		return Annotations(labels.Merge(labels.Set(m.Settings), svc.Annotations))
	}
	return m.Settings
}

// LoginSettings returns the annotations that decide an action's login. A Service's count only if it is the one target.
func (c Cluster) LoginSettings(m *Member, a Action) Annotations {
	if targets := a.Targets(); len(targets) == 1 && targets[0].ServiceName != nil {
		return c.Over(m, *targets[0].ServiceName)
	}
	return m.Settings
}

type oidc struct {
	types.AuthenticateOidcActionConfig
	SecretName string
}

// OIDCSecret names the Secret that holds a login's client, or is "".
func (a Annotations) OIDCSecret() string {
	var provider oidc
	if a.Get(LoginType) != "oidc" || a.decode(LoginOIDC, &provider) != nil {
		return ""
	}
	return provider.SecretName
}

// login returns the action that comes before a backend's. On HTTP the settings are parsed, and then dropped without a word.
func (b *builder) login(m *Member, a Annotations, protocol string) ([]types.Action, error) {
	var cognito *types.AuthenticateCognitoActionConfig
	var provider *oidc
	kind := a.Or(LoginType, "none")
	if kind != "none" && kind != "cognito" && kind != "oidc" {
		return nil, fmt.Errorf("unknown authType: %s", kind)
	}
	timeout, badTimeout := strconv.ParseInt(a.Or(LoginTimeout, "604800"), 10, 64)
	jwt, badJWT := m.jwt()
	err := cmp.Or(a.malformed("int64", LoginTimeout, badTimeout), a.decode(LoginCognito, &cognito), a.decode(LoginOIDC, &provider), badJWT)
	scope, cookie, otherwise := a.Or(LoginScope, "openid"), a.Or(LoginCookie, "AWSELBAuthSessionCookie"), a.Or(LoginOtherwise, "authenticate")
	switch {
	case err != nil || protocol != HTTPS || kind == "none" && jwt == nil:
		return nil, err
	case kind == "none":
		return []types.Action{{Type: types.ActionTypeEnumJwtValidation, JwtValidationConfig: jwt}}, nil
	case kind == "cognito" && cognito == nil:
		return nil, errors.New("missing IDPConfigCognito")
	case kind == "oidc" && provider == nil:
		return nil, errors.New("missing IDPConfigOIDC")
	case jwt != nil:
		return nil, errors.New("authentication and jwt validation can't both be configured")
	case kind == "cognito":
		return []types.Action{{Type: types.ActionTypeEnumAuthenticateCognito, AuthenticateCognitoConfig: &types.AuthenticateCognitoActionConfig{
			UserPoolArn: filled(cognito.UserPoolArn), UserPoolClientId: filled(cognito.UserPoolClientId),
			UserPoolDomain:                   filled(cognito.UserPoolDomain),
			AuthenticationRequestExtraParams: cognito.AuthenticationRequestExtraParams, Scope: &scope,
			SessionCookieName: &cookie, SessionTimeout: &timeout,
			OnUnauthenticatedRequest: types.AuthenticateCognitoActionConditionalBehaviorEnum(otherwise),
		}}}, nil
	}
	id, secret, err := b.Client(m.Namespace, provider.SecretName)
	return []types.Action{{Type: types.ActionTypeEnumAuthenticateOidc, AuthenticateOidcConfig: &types.AuthenticateOidcActionConfig{
		Issuer: filled(provider.Issuer), AuthorizationEndpoint: filled(provider.AuthorizationEndpoint),
		TokenEndpoint:    filled(provider.TokenEndpoint),
		UserInfoEndpoint: filled(provider.UserInfoEndpoint), ClientId: &id, ClientSecret: &secret,
		AuthenticationRequestExtraParams: provider.AuthenticationRequestExtraParams, Scope: &scope,
		SessionCookieName: &cookie, SessionTimeout: &timeout,
		OnUnauthenticatedRequest: types.AuthenticateOidcActionConditionalBehaviorEnum(otherwise),
	}}}, err
}

// filled sends an empty string for a field that is left out, as upstream does, so that AWS and not the SDK refuses it.
func filled(s *string) *string { return cmp.Or(s, new("")) }

// Client reads the ID and the secret of a login from a Secret.
func (l Lookups) Client(namespace, name string) (id, secret string, err error) {
	if l.Secret == nil {
		return "", "", nil
	}
	found, err := l.Secret(namespace, name)
	if err != nil {
		return "", "", err
	}
	rawID, ok := found.Data["clientID"]
	if !ok {
		rawID, ok = found.Data["clientId"]
	}
	if !ok {
		return "", "", fmt.Errorf("missing clientID, secret: %s/%s", namespace, name)
	}
	rawSecret, ok := found.Data["clientSecret"]
	if !ok {
		return "", "", fmt.Errorf("missing clientSecret, secret: %s/%s", namespace, name)
	}
	return strings.TrimRightFunc(string(rawID), unicode.IsSpace), strings.TrimRightFunc(string(rawSecret), unicode.IsControl), nil
}

func (m *Member) jwt() (*types.JwtValidationActionConfig, error) {
	config := &types.JwtValidationActionConfig{}
	switch err := m.Settings.decode(LoginJWT, config); {
	case err != nil || !m.Settings.Has(LoginJWT):
		return nil, err
	case ptr.Deref(config.JwksEndpoint, "") == "":
		return nil, errors.New("jwksEndpoint is a required field for jwt validation")
	case ptr.Deref(config.Issuer, "") == "":
		return nil, errors.New("issuer is a required field for jwt validation")
	}
	for _, claim := range config.AdditionalClaims {
		switch {
		case claim.Format == "":
			return nil, errors.New("format is a required field for additional claims for jwt validation")
		case ptr.Deref(claim.Name, "") == "":
			return nil, errors.New("name is a required field for additional claims for jwt validation")
		case len(claim.Values) == 0:
			return nil, errors.New("values must not be empty for additional claims for jwt validation")
		}
	}
	return config, nil
}
