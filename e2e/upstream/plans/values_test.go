//go:build e2e

package plans

import "slices"

const (
	certificate = "arn:aws:acm:us-east-1:000000000000:certificate/"
	trustStore  = "arn:aws:elasticloadbalancing:us-east-1:000000000000:truststore/clients/0123456789abcdef"
	webACL      = "arn:aws:wafv2:us-east-1:000000000000:regional/webacl/edge/0123"
	cognito     = `{"userPoolARN":"arn:aws:cognito-idp:us-east-1:000000000000:userpool/us-east-1_a",` +
		`"userPoolClientID":"c","userPoolDomain":"d"}`
	oidc = `{"issuer":"https://id.example.com","authorizationEndpoint":"https://id.example.com/a",` +
		`"tokenEndpoint":"https://id.example.com/t",` +
		`"userInfoEndpoint":"https://id.example.com/u","authenticationRequestExtraParams":{"prompt":"login"},"secretName":`
	withCognito = "auth-type: cognito\nauth-idp-cognito: " + cognito
	withOIDC    = "auth-type: oidc\nauth-idp-oidc: " + oidc
	withJWT     = `jwt-validation: {"jwksEndpoint":"https://id.example.com/keys","issuer":"https://id.example.com"`
)

// certificates gives the names in each of the account's.
var certificates = map[string][]string{
	certificate + "wild": {"*.example.com"},
	certificate + "apex": {"example.com", "shop.example.com"},
	certificate + "deep": {"*.eu.example.com", "example.org"},
}

// account is what else every account holds.
var account = []string{
	`a public subnet "subnet-0a" in zone "us-east-1a" tagged "tier=edge"`,
	`a public subnet "edge-b" in zone "us-east-1b" tagged "tier=edge"`,
	`a public subnet "edge-a" in zone "us-east-1a" tagged "tier=spare"`,
	`a security group "sg-0e"`,
	`a security group "office" that admits "203.0.113.0/24" to port 80`,
	`a prefix list "pl-0a" that holds "203.0.113.0/24"`,
	`a prefix list "pl-0b" that holds "198.51.100.0/24"`,
}

// A setting is an annotation, with values that mostly work and values that mostly do not.
// What either controller makes of them is for the test to find out. In a value, OWN is a name of the group's own.
type setting struct {
	key       string
	good, bad []string
}

func of(values ...string) []string { return values }

// shared are those on which a group's members must agree.
var shared = []setting{
	{"scheme", of("internal", "internet-facing"), of("public", "", "Internal")},
	{"load-balancer-name", of("OWN", "Edge-OWN"), of("a-name-that-is-longer-than-32-OWN", "internal-OWN", "OWN_1", "")},
	{"ip-address-type", of("ipv4"), of("ipv6", "")},
	{"subnets", of("subnet-0a, edge-b", "edge-b,edge-a"),
		of("edge-b", "edge-a,subnet-0a", "edge-a,nowhere", "subnet-0f,edge-b", "", "edge-a,edge-a,edge-b")},
	{"security-groups", of("office", "sg-0e, office", ""), of("nobody", "sg-0f", "office,office")},
	{"manage-backend-security-group-rules", of("true", "false", "1"), of("yes")},
	{"inbound-cidrs", of("203.0.113.0/24", "10.0.0.0/8, 192.0.2.7/24", "0.0.0.0/0,::/0", "2001:db8::/32", ""),
		of("203.0.113.7", "10.0.0.0/33", "a b")},
	{"security-group-prefix-lists", of("pl-0a", "pl-0b, pl-0a"), of("pl-0f")},
	{"tags", of("team=shop", "team=shop, env=", `a=x\,y,b=c=d`, ""),
		of("team", "=x", "aws:owner=me", "ingress.k8s.aws/stack=mine", "a=1,,b=2")},
	{"load-balancer-attributes", of("idle_timeout.timeout_seconds=120",
		"routing.http2.enabled=false,routing.http.preserve_host_header.enabled=true",
		"routing.http.xff_header_processing.mode=preserve", "deletion_protection.enabled=true"),
		of("idle_timeout.timeout_seconds=0", "idle_timeout=60", "routing.http2.enabled", "deletion_protection.enabled=maybe")},
	{"ssl-policy", of("ELBSecurityPolicy-TLS13-1-2-2021-06", "ELBSecurityPolicy-FS-2018-06"), of("TLS13", "")},
	{"listener-attributes.HTTP-80", of("routing.http.response.server.enabled=false"), of("server=off", "server")},
	{"listener-attributes.HTTPS-443", of("routing.http.response.strict_transport_security.header_value=max-age=300"),
		of("tcp.idle_timeout.seconds=400")},
	{"mutual-authentication", of(`[{"port":443,"mode":"passthrough"}]`, `[{"port":443,"mode":"off"},{"port":8443,"mode":"passthrough"}]`,
		`[{"port":443,"mode":"verify","trustStore":"`+trustStore+`"}]`,
		`[{"port":443,"mode":"verify","trustStore":"`+trustStore+`","ignoreClientCertificateExpiry":true,"advertiseTrustStoreCaNames":"on"}]`),
		of(`[]`, `{"port":443}`, `[{"port":443}]`, `[{"port":443,"mode":"verify"}]`, `[{"port":0,"mode":"off"}]`, `[{"port":443,"mode":"on"}]`,
			`[{"port":443,"mode":"off","ignoreClientCertificateExpiry":false}]`,
			`[{"port":443,"mode":"passthrough","advertiseTrustStoreCaNames":"on"}]`,
			`[{"port":443,"mode":"verify","trustStore":"`+trustStore+`","advertiseTrustStoreCaNames":"yes"}]`)},
	{"wafv2-acl-arn", of(webACL, "none", ""), of("edge")},
	{"shield-advanced-protection", of("false"), of("no")},
}

// These go together, so they are picked apart from the rest.
var (
	listenPorts = setting{"listen-ports",
		of(`[{"HTTP":80}]`, `[{"HTTP":80},{"HTTPS":443}]`, `[{"HTTPS": 443}, {"HTTP": 80}]`,
			`[{"HTTP":80,"HTTPS":443},{"HTTP":8080},{"HTTPS":8443}]`,
			`[{"HTTPS":443}]`, `[{"HTTP":8080},{"HTTP":8080}]`),
		of(`[]`, `[{}]`, `80`, `[{"HTTP":"80"}]`, `[{"TCP":80}]`, `[{"http":80}]`, `[{"HTTP":0}]`,
			`[{"HTTPS":80}]`, `[{"HTTP":443}]`, `[{HTTP: 80}]`, ``)}
	certificateARN = setting{"certificate-arn",
		of(certificate+"wild", certificate+"apex", certificate+"deep, "+certificate+"wild", certificate+"apex,"+certificate+"apex"),
		of(certificate+"none", "arn:aws:acm:eu-west-1:000000000000:certificate/wild", certificate+"wild,"+certificate+"none", " ")}
	sslRedirect = setting{"ssl-redirect", of("443"), of("80", "444", "true", "", "0")}
	groupName   = setting{"group.name", of("OWN", "team.OWN", "a-long-name-for-the-group-OWN"),
		of("Team-OWN", "OWN-", "", "OWN-is-a-name-that-goes-on-for-longer-than-sixty-three-characters")}
	groupOrder = setting{"group.order", of("0", "1", "2", "10", "-1", "1000", "-1000"), of("1001", "-1001", "first", "1.5", "")}
	regexPaths = setting{"use-regex-path-match", of("true", "false"), of("regex")}
)

// targets may be on an Ingress or on a Service.
var targets = []setting{
	{"backend-protocol", of("HTTP", "HTTPS"), of("http", "TCP", "")},
	{"backend-protocol-version", of("HTTP1", "HTTP1", "HTTP2", "GRPC"), of("HTTP3", "grpc")},
	{"healthcheck-port", of("traffic-port", "8081", "http"), of("metrics", "0", "70000", "", "admin")},
	{"healthcheck-protocol", of("HTTP", "HTTPS"), of("TCP", "https")},
	{"healthcheck-path", of("/ready", "/health?full=1"), of("ready", "")},
	{"healthcheck-interval-seconds", of("10", "300"), of("5", "4", "301", "10s", "0")},
	{"healthcheck-timeout-seconds", of("2", "9"), of("1", "15", "121", "")},
	{"healthy-threshold-count", of("3", "10"), of("1", "11", "two")},
	{"unhealthy-threshold-count", of("3", "10"), of("0", "2.5")},
	{"success-codes", of("200-399", "200,302", "204"), of("2xx", "500", "0", "200, 302", "")},
	{"target-group-attributes", of("deregistration_delay.timeout_seconds=30",
		"stickiness.enabled=true,stickiness.lb_cookie.duration_seconds=60",
		"slow_start.duration_seconds=30", "load_balancing.algorithm.type=least_outstanding_requests",
		"stickiness.enabled=true,stickiness.type=app_cookie,stickiness.app_cookie.cookie_name=session"),
		of("stickiness", "slow_start.duration_seconds=5", "proxy_protocol_v2.enabled=true", "stickiness.type=source_ip",
			"slow_start.duration_seconds=30,load_balancing.algorithm.type=least_outstanding_requests")},
	{"target-node-labels", of("pool=edge", "pool=edge,zone=a"), of("pool")},
	{"multi-cluster-target-group", of("true", "false"), of("both")},
}

var targetType = setting{"target-type", of("ip", "ip", "ip", "instance"), of("pod", "IP", "")}

// login has a line for each of several annotations.
var login = setting{
	good: of(
		withCognito, withCognito+"\nauth-scope: openid email\nauth-on-unauthenticated-request: deny",
		withOIDC+`"oidc"}`+"\nauth-session-cookie: login\nauth-session-timeout: 3600", "auth-type: none\nauth-idp-cognito: "+cognito,
		withJWT+`}`, withJWT+`,"additionalClaims":[{"format":"string-array","name":"groups","values":["admin"]}]}`),
	bad: of(
		"auth-type: basic", "auth-type: cognito", "auth-type: cognito\nauth-idp-cognito: {", withCognito+
			"\nauth-on-unauthenticated-request: ask",
		withCognito+"\n"+withJWT+`}`, withOIDC+`"none"}`, "auth-session-timeout: 1h", `jwt-validation: {"issuer":"https://id.example.com"}`),
}

func redirect(config string) string { return `{"type":"redirect","redirectConfig":{` + config + `}}` }

func fixed(config string) string {
	return `{"type":"fixed-response","fixedResponseConfig":{` + config + `}}`
}

func forward(targets, more string) string {
	return `{"type":"forward","forwardConfig":{"targetGroups":[` + targets + `]` + more + `}}`
}

const twoTargets = `{"serviceName":"web","servicePort":80,"weight":80},{"serviceName":"api","servicePort":"http","weight":20}`

var action = setting{"actions.",
	of(fixed(`"statusCode":"200","contentType":"application/json","messageBody":"{\"up\":true}"`), fixed(`"statusCode":"403"`),
		redirect(`"protocol":"HTTPS","port":"443","statusCode":"HTTP_301"`), redirect(`"host":"www.example.com","statusCode":"HTTP_302"`),
		redirect(`"path":"/api","statusCode":"HTTP_301"`),
		redirect(`"host":"#{host}","path":"/new/#{path}","query":"a=1&#{query}","statusCode":"HTTP_302"`),
		redirect(`"statusCode":"HTTP_301"`), `{"Type":"redirect","RedirectConfig":{"Protocol":"HTTPS","Port":"8443","StatusCode":"HTTP_301"}}`,
		forward(twoTargets, ""), forward(twoTargets, `,"targetGroupStickinessConfig":{"enabled":true,"durationSeconds":120}`),
		forward(`{"serviceName":"web","servicePort":"80"}`, ""), forward(`{"serviceName":"gone","servicePort":80}`, ""),
		forward(`{"serviceName":"web","servicePort":"admin","weight":0},{"targetGroupName":"OWN","weight":1}`, ""),
		`{"type":"forward","targetGroupName":"OWN"}`),
	of(``, `{`, `null`, `{"type":"drop"}`, `{"type":"redirect"}`, `{"type":"forward"}`, `{"type":"forward","targetGroupName":"nobody"}`,
		fixed(``), fixed(`"statusCode":200`), fixed(`"statusCode":"301"`), fixed(`"statusCode":"200","contentType":"image/png"`),
		redirect(`"protocol":"HTTPS"`), redirect(`"port":443,"statusCode":"HTTP_301"`), redirect(`"port":"443","statusCode":"301"`),
		redirect(`"path":"new","statusCode":"HTTP_301"`), redirect(`"query":"a=1","statusCode":"HTTP_301"`),
		redirect(`"protocol":"HTTP","statusCode":"HTTP_301"`),
		forward(``, ""), forward(`{"serviceName":"web"}`, ""),
		forward(`{"serviceName":"web","servicePort":80},{"serviceName":"api","servicePort":80}`, ""),
		forward(`{"serviceName":"web","servicePort":80,"weight":1},{"serviceName":"gone","servicePort":80,"weight":1}`, ""),
		forward(`{"serviceName":"web","servicePort":80,"weight":1000}`, ""), forward(`{"serviceName":"web","servicePort":81}`, ""),
		forward(`{"serviceName":"web","servicePort":80,"weight":1},{"serviceName":"web","servicePort":"80","weight":1}`, ""),
		forward(twoTargets, `,"targetGroupStickinessConfig":{"enabled":true}`))}

func condition(field, config, values string) string {
	return `{"field":"` + field + `","` + config + `Config":{` + values + `}}`
}

func list(items string) string { return "[" + items + "]" }

var (
	canary     = condition("http-header", "httpHeader", `"httpHeaderName":"X-Canary","values":["yes"]`)
	onlyPost   = condition("http-request-method", "httpRequestMethod", `"values":["POST"]`)
	conditions = setting{"conditions.",
		of(list(canary), list(onlyPost), list(canary+","+onlyPost), `[]`, `[{"field":"cookie"}]`,
			list(condition("http-header", "httpHeader", `"httpHeaderName":"User-Agent","regexValues":["^curl/.*"]`)),
			list(condition("query-string", "queryString", `"values":[{"key":"v","value":"2"},{"value":"beta"}]`)),
			list(condition("source-ip", "sourceIp", `"values":["203.0.113.0/24"]`)),
			list(condition("host-header", "hostHeader", `"values":["www.example.com"]`)),
			list(condition("path-pattern", "pathPattern", `"values":["/more/*"]`))),
		of(canary, `[{"field":"source-ip"}]`, list(onlyPost+","+onlyPost), list(condition("host-header", "hostHeader", ``)),
			list(condition("host-header", "hostHeader", `"regexValues":["^a.*"]`)),
			list(condition("path-pattern", "pathPattern", `"regexValues":["^/v[0-9]+"]`)),
			list(condition("path-pattern", "pathPattern", `"values":["/a"],"regexValues":["/b"]`)),
			list(condition("host-header", "hostHeader", `"values":["a.example.com","b.example.com","c.example.com","d.example.com"]`)),
			list(condition("http-header", "httpHeader", `"values":["yes"]`)), list(condition("source-ip", "sourceIp", `"values":["203.0.113.7"]`)),
			list(condition("query-string", "queryString", `"values":[]`)), list(condition("query-string", "queryString", `"values":[{"key":"v"}]`)),
			list(condition("http-request-method", "httpRequestMethod", `"values":["get"]`)))}

	urlRewrite  = `{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"^/api/(.*)$","replace":"/$1"}]}}`
	hostRewrite = `{"type":"host-header-rewrite",` +
		`"hostHeaderRewriteConfig":{"rewrites":[{"regex":"^(.+)\\.example\\.com$","replace":"$1.internal"}]}}`
	transforms = setting{"transforms.", of(list(urlRewrite), list(hostRewrite), list(hostRewrite+","+urlRewrite), `[]`),
		of(urlRewrite, list(urlRewrite+","+urlRewrite), `[{"type":"rewrite"}]`, `[{"type":"url-rewrite"}]`,
			`[{"type":"url-rewrite","urlRewriteConfig":{}}]`,
			`[{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"^/a"}]}}]`,
			`[{"type":"url-rewrite","urlRewriteConfig":{"rewrites":[{"regex":"(","replace":"/"}]}}]`)}
)

// Parts of an Ingress's spec.
var (
	host = setting{
		good: of("", "", "shop.example.com", "www.example.com", "example.com", "*.example.com", "a.eu.example.com"),
		bad:  of("a.b.example.com", "shop"),
	}
	plainPath    = setting{good: of("/", "/", "/api", "/api/", "/api/v1", "/static", "/a", "/Shop.html"), bad: of("/api/*", "/a?", "/a b")}
	specificPath = setting{good: of("", "/", "/*", "/api/*", "/img/*.png", "/v?/x", "/^/v[0-9]+/.*$"), bad: of("/*/*/*/*/*/*/*", "/(")}
	tlsHost      = setting{good: of("example.org", "www.example.com"), bad: of("example.net")}
	className    = setting{good: of("alb"), bad: of("alb-2")}
	paramsName   = setting{good: of("OWN"), bad: of("none")}
	serviceTags  = setting{"tags", of("team=web,tier=1"), of("tier")}
	backend      = setting{
		good: of("web:80", "web:80", "web:http", "web:admin", "api:80", "api:http", "gone:80",
			"one:use-annotation", "two:use-annotation", "web:use-annotation"),
		bad: of("web:8080", "api:https"),
	}
)

// params are fields of IngressClassParams, in JSON.
var params = []setting{
	{"scheme", of(`"internal"`, `"internet-facing"`), of(`"public"`, `""`)},
	{"targetType", of(`"ip"`, `"ip"`, `"instance"`), of(`"pod"`)},
	{"ipAddressType", of(`"ipv4"`), of(`"ipv6"`)},
	{"group", of(`{"name":"class-OWN"}`), of(`{"name":"Class"}`, `{}`)},
	{"loadBalancerName", of(`"class-OWN"`), of(`"a-name-that-is-longer-than-32-OWN"`)},
	{"subnets", of(`{"tags":{"tier":["edge"]}}`, `{"tags":{"tier":["edge","spare"]}}`),
		of(`{}`, `{"ids":["subnet-0a"]}`, `{"ids":["edge-b"]}`, `{"ids":[]}`, `{"tags":{"tier":["none"]}}`,
			`{"tags":{"tier":["edge","edge"]}}`)},
	{"inboundCIDRs", of(`["192.0.2.0/24"]`, `[]`), of(`["192.0.2.7/24"]`, `["192.0.2.7"]`)},
	{"prefixListsIDs", of(`["pl-0b"]`), of(`["pl-0f"]`)},
	{"certificateArn", of(`["` + certificate + `deep"]`), of(`["` + certificate + `none"]`)},
	{"sslPolicy", of(`"ELBSecurityPolicy-TLS13-1-3-2021-06"`), of(`"TLS13"`)},
	{"sslRedirectPort", of(`"443"`, `"https"`), of(`"444"`, `443`)},
	{"tags", of(`[{"key":"team","value":"platform"}]`), of(`[{"key":"team"}]`)},
	{"loadBalancerAttributes", of(`[{"key":"idle_timeout.timeout_seconds","value":"300"}]`), of(`[{"key":"idle","value":"1"}]`)},
	{"listeners", of(`[{"protocol":"HTTP","port":80,"listenerAttributes":[{"key":"routing.http.response.server.enabled","value":"true"}]}]`),
		of(`[{"port":"80"}]`)},
	{"namespaceSelector", of(`{}`, `{"matchLabels":{"team":"shop"}}`), of(`{"matchLabels":{"team":"other"}}`)},
}

// badValues returns every setting's. Each is known by its address.
func badValues() (all []*string) {
	for _, s := range slices.Concat(shared, targets, params, []setting{
		listenPorts, certificateARN, sslRedirect, groupName, groupOrder, regexPaths, targetType, login, action, conditions, transforms,
		host, plainPath, specificPath, tlsHost, className, paramsName, serviceTags, backend,
	}) {
		for i := range s.bad {
			all = append(all, &s.bad[i])
		}
	}
	return all
}
