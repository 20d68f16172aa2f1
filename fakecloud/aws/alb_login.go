package aws

import (
	"cmp"
	"slices"
)

// A loginConfig has the fields of the three actions that authenticate. They are kept and never acted on.
type loginConfig struct {
	Issuer, AuthorizationEndpoint, TokenEndpoint, UserInfoEndpoint, ClientId string `xml:",omitempty"`
	UserPoolArn, UserPoolClientId, UserPoolDomain, JwksEndpoint              string `xml:",omitempty"`
	OnUnauthenticatedRequest, Scope, SessionCookieName                       string `xml:",omitempty"`

	SessionTimeout                   *int
	AuthenticationRequestExtraParams []loginParameter `xml:"AuthenticationRequestExtraParams>entry"`
	AdditionalClaims                 []loginClaim     `xml:"AdditionalClaims>member"`

	ClientSecret            string `xml:"-"`
	UseExistingClientSecret bool   `xml:"-"`
}

type loginParameter struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

type loginClaim struct {
	Format, Name string
	Values       []string `xml:"Values>member"`
}

func (a listenerAction) isLogin() bool {
	return a.Type != "forward" && a.Type != "redirect" && a.Type != "fixed-response"
}

// completeLogin checks the action and fills in the API reference's defaults. Old is what its rule did before.
func (a *listenerAction) completeLogin(old decision) error {
	var required []string
	l := map[string]*loginConfig{
		"authenticate-oidc": a.AuthenticateOidcConfig, "authenticate-cognito": a.AuthenticateCognitoConfig,
		"jwt-validation": a.JwtValidationConfig,
	}[a.Type]
	switch {
	case l == nil:
		return invalid("An action of type '%s' must have its configuration", a.Type)
	case a.Type == "jwt-validation":
		required = []string{l.Issuer, l.JwksEndpoint}
	case a.Type == "authenticate-cognito":
		required = []string{l.UserPoolArn, l.UserPoolClientId, l.UserPoolDomain}
	case l.ClientSecret == "" && (!l.UseExistingClientSecret || len(old.actions) == 0 || old.actions[0].Type != a.Type):
		return badAction("You must either specify a client secret or set UseExistingClientSecret to true")
	default:
		required = []string{l.Issuer, l.AuthorizationEndpoint, l.TokenEndpoint, l.UserInfoEndpoint, l.ClientId}
	}
	if l.ClientSecret = ""; slices.Contains(required, "") {
		return invalid("The configuration of the action of type '%s' lacks a required member", a.Type)
	}
	if a.Type == "jwt-validation" {
		return nil
	}
	l.OnUnauthenticatedRequest, l.Scope = cmp.Or(l.OnUnauthenticatedRequest, "authenticate"), cmp.Or(l.Scope, "openid")
	l.SessionCookieName, l.SessionTimeout = cmp.Or(l.SessionCookieName, "AWSELBAuthSessionCookie"), cmp.Or(l.SessionTimeout, new(weekSeconds))
	if !slices.Contains([]string{"authenticate", "allow", "deny"}, l.OnUnauthenticatedRequest) {
		return invalid("OnUnauthenticatedRequest must be one of 'deny, allow, authenticate', not '%s'", l.OnUnauthenticatedRequest)
	}
	return nil
}
