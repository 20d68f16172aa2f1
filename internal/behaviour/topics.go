package behaviour

import (
	"slices"
	"strings"
)

// A Topic is the kind of a difference, or of a request's departure from a route's plain one. Topics never change.
type Topic string

// The topics that are edges too.
const (
	Clients        Topic = "clients"
	TrailingSlash  Topic = "trailing-slash"
	LetterCase     Topic = "letter-case"
	LongerWord     Topic = "longer-word"
	OtherPath      Topic = "other-path"
	DotsAndSlashes Topic = "dots-and-slashes"
	Query          Topic = "query"
	Method         Topic = "method"
	PlainHTTP      Topic = "plain-http"
	UnknownHost    Topic = "unknown-host"
	Subdomain      Topic = "subdomain"
	BodySize       Topic = "body-size"
	SlowAnswer     Topic = "slow-answer"
)

// The other topics.
const (
	Public        Topic = "public"
	Login         Topic = "login"
	Route         Topic = "route"
	Backend       Topic = "backend"
	Rewrite       Topic = "rewrite"
	Redirect      Topic = "redirect"
	Status        Topic = "status"
	Failure       Topic = "failure"
	ClientAddress Topic = "client-address"
	Certificate   Topic = "certificate"
	HSTS          Topic = "hsts"
)

// A subject is what is said of a topic, unless that depends on the way that it changes, and
// the words by which the settings that bear on it are known, the likeliest first.
type subject struct{ what, words string }

const (
	listWords  = "sourcerange allowlist whitelist denylist cidr ipblock sourceip firewall securitygroup authorization conditions middlewares"
	matchWords = "useregex rewritetarget pathtype"
)

var subjects = map[Topic]subject{
	Clients:        {"", listWords},
	Public:         {"", "scheme internal loadbalancertype private classname class"},
	Login:          {"", "authurl authtype authtlssecret basicauth digestauth forwardauth extauth apikeyauth oidc jwt /iap/enabled"},
	TrailingSlash:  {"A trailing slash is treated differently", matchWords},
	LetterCase:     {"Letter case in the path is treated differently", matchWords},
	LongerWord:     {"A longer word at the end of the path is treated differently", matchWords},
	OtherPath:      {"Other paths of the host are treated differently", matchWords + " approot defaultbackend"},
	DotsAndSlashes: {"Dot segments and doubled slashes are treated differently", "sanitizepath mergeslashes escapedslashes normalization"},
	Query:          {"A query is treated differently", "rewrite query"},
	Method:         {"Another method is treated differently", "method conditions"},
	PlainHTTP:      {"Plain HTTP is treated differently", "redirect allowhttp listenports"},
	UnknownHost:    {"A host that no rule names is treated differently", "defaultbackend"},
	Subdomain:      {"A host two labels below a wildcard is treated differently", ""},
	BodySize:       {"The limit on a request's body differs", "bodysize requestbody buffering"},
	SlowAnswer:     {"The time that the application has to answer differs", "readtimeout timeouts/request requesttimeout timeout attributes"},
	Route:          {"", "serveralias conditions"},
	Backend:        {"Another backend serves it", "weight canary backend destination selector actions"},
	Rewrite:        {"The application sees another URL", "rewrite stripprefix replacepath addprefix transforms pathprefix vhost hostheader"},
	Redirect:       {"It is redirected differently", "redirect approot actions"},
	Status:         {"It gets another status", "directresponse actions"},
	Failure:        {"", "protocol port selector healthcheck health"},
	ClientAddress: {"The application learns the client's address differently",
		"proxyprotocol externaltrafficpolicy forwarded clientip targettype"},
	Certificate: {"The certificate differs", "secretname certificate credentialname sslcert tls"},
	HSTS:        {"Strict-Transport-Security differs", "hsts stricttransportsecurity stsseconds"},
}

// isMatching is true of an edge that tries which rule takes a request.
func (t Topic) isMatching() bool {
	return slices.Contains([]Topic{TrailingSlash, LetterCase, LongerWord, OtherPath, DotsAndSlashes,
		Query, Method, PlainHTTP, UnknownHost, Subdomain}, t)
}

func (t Topic) words() []string { return strings.Fields(subjects[t].words) }
