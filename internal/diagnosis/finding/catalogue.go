package finding

// An Entry is what the manual says of a code. Its texts are Markdown.
type Entry struct {
	Code Code
	// Severity is the usual one, and Otherwise says when it is another.
	Severity   Severity
	Otherwise  string
	Cause, Fix string
	// Check is a command, for the repository's root, that gives a finding that only lbsim check makes. Any other must have a scenario.
	Check string
}

// Codes lists every code.
func Codes() (codes []Code) {
	for _, e := range Catalogue() {
		codes = append(codes, e.Code)
	}
	return codes
}

// Catalogue describes every code.
func Catalogue() []Entry {
	return []Entry{{
		Code: ProvisioningFailed, Severity: Error,
		Cause: "The controller or the cloud refuses to make or change the load balancer. The finding quotes the reason.",
		Fix:   "Change the setting that the reason names, or supply what it lacks: a subnet, a certificate, a permission, quota.",
	}, {
		Code: NoController, Severity: Error, Otherwise: "A note for a third party's class, such as `haproxy`.",
		Cause: "The object looks meant for this cloud, and no controller claims it.",
		Fix:   "Select a controller in the way that it reads: by class or by annotation, as the finding says.",
	}, {
		Code: NodeNotRegistered, Severity: Warning, Otherwise: "An error if that leaves no target, and a note if the object asks for it.",
		Cause: "The controller leaves a node out of the load balancer, for example because it has no provider ID or is labelled as excluded.",
		Fix:   "Mend what the finding names on the node or its instance.",
	}, {
		Code: NoHealthyTargets, Severity: Error, Otherwise: "A note while failing open keeps requests succeeding.",
		Cause: "A pool has no targets, or all of them fail the health check.",
		Fix:   "Mend the cause, which the finding above it gives.",
	}, {
		Code: FailingOpen, Severity: Error, Otherwise: "A warning while requests succeed.",
		Cause: "No target is healthy, so the load balancer sends traffic to all of them, dead ones too.",
		Fix:   "Mend the health check. Until then a dead node keeps its share of the traffic.",
	}, {
		Code: HealthCheckStatus, Severity: Error, Otherwise: "A warning while other targets carry the traffic.",
		Cause: "The health check reaches its target and gets the wrong answer, or none in time.",
		Fix:   "Point the health check at a path that answers with a status that the cloud accepts.",
	}, {
		Code: FirewallBlocksClient, Severity: Error,
		Cause: "A firewall drops the client's packets or the replies. The finding names it, and the rule that denies or is missing.",
		Fix:   "Allow the client's range to that port.",
	}, {
		Code: FirewallBlocksHealthCheck, Severity: Error, Otherwise: "A warning while traffic still gets through.",
		Cause: "A firewall drops the load balancer's probes.",
		Fix:   "Allow the probes' source range to the health check's port.",
	}, {
		Code: FirewallBlocksProxy, Severity: Error,
		Cause: "A firewall drops the connections that a proxying load balancer opens to its targets. Probes from another range may still pass.",
		Fix:   "Allow the range that the load balancer connects from, such as GCE's proxy-only subnet.",
	}, {
		Code: PolicyBlocksClient, Severity: Error,
		Cause: "A NetworkPolicy drops the connection of a client or of a proxy. The finding names the policy and the rule that is missing.",
		Fix:   "Admit the pod's port, not the Service's, from [the source that the policy sees](network-policy.md#the-source-that-a-policy-sees).",
	}, {
		Code: PolicyBlocksHealthCheck, Severity: Error, Otherwise: "A warning while traffic still gets through.",
		Cause: "A NetworkPolicy drops the load balancer's probes. The kubelet's still pass, so the pods' containers stay ready.",
		Fix:   "Admit the probes' source range to the health check's port.",
	}, {
		Code: SourceRangeBlocksClient, Severity: Error,
		Cause: "The address that the client arrives from is outside the manifest's source ranges.",
		Fix:   "Add that address to the ranges, if the client should get in.",
	}, {
		Code: NoEndpoints, Severity: Error, Otherwise: "A warning where `check` cannot know what will supply the endpoints.",
		Cause: "The Service has no ready pod: its selector matches none, none is ready, or none has the named port.",
		Fix:   "Match the selector and `targetPort` to the pods, or mend their readiness.",
	}, {
		Code: NoLocalEndpoints, Severity: Error, Otherwise: "A note where the health check keeps such nodes out, as it should.",
		Cause: "Under `externalTrafficPolicy: Local`, traffic goes to a node that has no ready pod of the Service.",
		Fix:   "Have the load balancer probe `healthCheckNodePort`, run a pod on every node, or use the `Cluster` policy.",
	}, {
		Code: NothingListening, Severity: Error, Otherwise: "A warning where `check` takes an undeclared `targetPort` to be open.",
		Cause: "Packets reach a pod or a node on a port where nothing listens.",
		Fix:   "Set `targetPort`, or the health check's port, to one that is open.",
	}, {
		Code: KubeProxyHostnameMismatch, Severity: Error, Otherwise: "A warning while other nodes carry the traffic.",
		Cause: "kube-proxy's name for its node differs from the Node's, so it counts no pod as local.",
		Fix:   "Set kube-proxy's `--hostname-override` to the Node's name.",
	}, {
		Code: ProxyProtocolMismatch, Severity: Error,
		Cause: "One end sends a PROXY header that the other does not expect, or expects one that does not come.",
		Fix:   "Turn the PROXY protocol on at both ends or at neither, port by port.",
	}, {
		Code: TLSMismatch, Severity: Error, Otherwise: "A warning where a certificate is for other hosts than the rules have.",
		Cause: "One end speaks TLS and the other plain text.",
		Fix:   "End TLS in exactly one place, and limit it to the ports that are meant to have it.",
	}, {
		Code: ProtocolMismatch, Severity: Error,
		Cause: "HTTP/1.1 meets HTTP/2 or gRPC, or a WebSocket meets a listener that does not pass it on.",
		Fix:   "Have the load balancer speak what the pods do, or pass TCP through. Over TLS, gRPC needs a listener that offers HTTP/2 by ALPN.",
	}, {
		Code: KeepAliveRace, Severity: Error, Otherwise: "A warning until a request has met the closing connection.",
		Cause: "The pods close idle connections no later than the load balancer does, so now and then it sends a request on one that is closing.",
		Fix:   "Have the application keep idle connections for longer than the load balancer does.",
	}, {
		Code: UnevenSpread, Severity: Note,
		Cause: "The load balancer spreads connections, and an HTTP/2 or gRPC client sends all its requests on one, so one pod gets them all.",
		Fix:   "Use a load balancer that picks a pod for each request, or have clients open several connections and servers limit their age.",
	}, {
		Code: Hairpin, Severity: Error,
		Cause: "A load balancer that keeps the client's address sends a connection back to the node that opened it.",
		Fix:   "Turn off client address preservation, or call the cluster IP from inside the cluster.",
	}, {
		Code: IdleTimeout, Severity: Error,
		Cause: "The load balancer or a pod forgot or closed a connection that was silent for longer than its idle timeout.",
		Fix:   "Raise the timeout, or send something more often.",
	}, {
		Code: Throttled, Severity: Error, Otherwise: "A note in `check`, which paces its requests below the limit.",
		Cause: "One client address opens more connections a second than the load balancer takes.",
		Fix:   "Raise the throttle or set it to 0, or keep connections alive.",
	}, {
		Code: UnreachableFromClient, Severity: Error,
		Cause: "The client has no route to the address: it is private, serves another region, or does not exist.",
		Fix:   "Call from where the address is reachable, or widen its reach.",
	}, {
		Code: BackendMissing, Severity: Error,
		Otherwise: "A warning where `check` lets a stand-in answer: without `--complete`, and if no unused Service has a near name.",
		Cause:     "A route names a Service, or an action, that does not exist.",
		Fix:       "Correct the name, or add the Service to the files.",
	}, {
		Code: RouteNotAttached, Severity: Error,
		Cause: "A route names a gateway that does not take it: the name is a near miss, no listener allows it, or their hosts differ.",
		Fix:   "Make the change that the finding names, in the route or in its gateway.",
	}, {
		Code: RefNotPermitted, Severity: Error, Otherwise: "It is a warning for a mirror, or a backend of weight 0.",
		Cause: "A route or a Gateway names a Service or a certificate in another namespace, and no ReferenceGrant there allows that.",
		Fix:   "Add the ReferenceGrant that the finding gives, in the namespace of the Service or the Secret.",
	}, {
		Code: RouteShadowed, Severity: Error,
		Otherwise: "On an Application Gateway it is also an error for a regular expression, and a note for a path that is matched exactly.",
		Cause:     "Every request for a rule ends at another rule's backend, which is tried first.",
		Fix:       "Have the narrower rule tried first, in the way that the finding names.",
	}, {
		Code: RedirectLoop, Severity: Error,
		Cause: "A client that follows redirects is still being redirected after ten.",
		Fix:   "Give the redirect's target a rule of its own, ahead of the rule that redirects.",
	}, {
		Code: PubliclyExposed, Severity: Error,
		Cause: "The manifest means the load balancer to be internal, and an internet client reached the pods. Or it asks for a login, and the controller drops that on a port where a client reached them.",
		Fix:   "Use the setting that this controller reads, which the finding names.",
	}, {
		Code: SourceRangeNotEnforced, Severity: Error,
		Cause: "A client outside the manifest's source ranges reached the pods.",
		Fix:   "Restrict clients in the way that this load balancer enforces, which the finding names.",
	}, {
		Code: AnnotationIgnored, Severity: Warning, Otherwise: "A note for another cloud's annotation, or a default backend that gets no requests.",
		Cause: "The controller in charge of the object does not read the annotation there.",
		Fix:   "Use the annotation or the controller that the finding names, or remove it.",
	}, {
		Code: AnnotationUnknown, Severity: Warning,
		Cause: "The annotation has this cloud's prefix, and no controller knows it.",
		Fix:   "Correct the key. The finding suggests the nearest.",
	}, {
		Code: HealthCheckPathUnconfirmed, Severity: Warning,
		Cause: "An HTTP probe reaches the pods on a path that no annotation, BackendConfig or readiness probe names. Simulated pods answer it; the real application may not.",
		Fix:   "Set the health check's path to one that is known to answer 200.",
	}, {
		Code: NotModelled, Severity: Warning,
		Cause: "The real cloud would act on a setting or a kind, and lbsim does not.",
		Fix:   "Try that part on a real cluster. The results leave it out.",
	}, {
		Code: Assumed, Severity: Note,
		Cause: "`check` made up something that the manifests name and do not give, such as pods or a certificate.",
		Fix:   "Nothing, if the guess is right. Otherwise add the object to the files.",
		Check: "lbsim check --cloud aws examples/service.yaml",
	}, {
		Code: LeakedResource, Severity: Warning,
		Cause: "Something that the cluster made is still in the cloud, and no controller looks after it.",
		Fix:   "Delete it by hand. Delete Services and Ingresses, and wait for them to go, before the cluster.",
	}, {
		Code: TargetUnused, Severity: Warning,
		Cause: "A target is registered and gets nothing, because its zone is not enabled on the load balancer.",
		Fix:   "Enable the zone, or create the Service again.",
	}, {
		Code: NodeDown, Severity: Error, Otherwise: "A note once the health check has taken the node out.",
		Cause: "Packets go to a machine that is down.",
		Fix:   "Replace the node. Faster health checks shorten the loss.",
	}, {
		Code: NoListener, Severity: Error, Otherwise: "A warning where `check --from` sees a port go, and a note where a certificate closes port 80.",
		Cause: "The load balancer has no listener for that port and protocol.",
		Fix:   "Call a port that the object exposes, or add this one.",
	}, {
		Code: NoRoute, Severity: Error,
		Cause: "Nothing has the address that packets are sent to, for example after a load balancer was replaced or deleted by hand.",
		Fix:   "Use the address that is now in the status, or change the object so that the controller makes a new load balancer.",
	}, {
		Code: ErrorResponse, Severity: Error,
		Cause: "The request arrives, and the application or the default backend answers with an error.",
		Fix:   "Mend the application, or add a rule for that host and path.",
	}, {
		Code: BackendTimeout, Severity: Error,
		Cause: "The pod takes longer to answer than the load balancer or the client waits, or a WebSocket outlasts that wait.",
		Fix:   "Raise the backend timeout, or answer sooner.",
	}, {
		Code: PacketLoss, Severity: Error,
		Cause: "More packets are lost on a path than retries make up for.",
		Fix:   "Mend the link, or have clients try again.",
	}, {
		Code: PacketLoop, Severity: Error,
		Cause: "Packets go round until their time to live runs out, as when a load balancer passes on a port that kube-proxy no longer has.",
		Fix:   "Call a port that the Service has now, and have the controller bring the load balancer up to date.",
	}, {
		Code: RequestsLost, Severity: Error,
		Cause: "Requests fail during a change, most often because a pod stops before the load balancer and kube-proxy have let go of it.",
		Fix:   "Add a `preStop` sleep that outlasts them, and a `terminationGracePeriodSeconds` above it.",
	}, {
		Code: AddressChanged, Severity: Error,
		Cause: "Applying the new manifests gives the object another address.",
		Fix:   "Reserve the address, or move DNS records and allow lists over while both load balancers exist.",
		Check: "lbsim check --cloud azure --from examples/service.yaml examples/internal.yaml",
	}, {
		Code: ExposureWidened, Severity: Warning, Otherwise: "An error if an internal load balancer becomes public.",
		Cause: "After the change, a client reaches an application that it could not reach before, or a login is gone.",
		Fix:   "Put the restriction back, or [accept the difference](review.md#accepting-a-difference).",
	}, {
		Code: AccessNarrowed, Severity: Warning,
		Cause: "After the change, a client no longer reaches an application that it reached before.",
		Fix:   "Nothing, if those clients have moved. Otherwise put their range or their route back.",
	}, {
		Code: BehaviourChanged, Severity: Warning, Otherwise: "A note if what failed before now works.",
		Cause: "A request ends differently after the change: its status, backend or certificate, or the URL or the client's address that the application sees.",
		Fix:   "Restore the setting that the finding names, or [accept the difference](review.md#accepting-a-difference).",
	}, {
		Code: ChangeStalled, Severity: Error, Otherwise: "A warning if it is the first apply that is slow.",
		Cause: "A change has not finished after 30 virtual minutes. The finding says what it waits for.",
		Fix:   "Remove what it waits for, such as a disruption budget that allows no eviction.",
		Check: "lbsim check --cloud aws --drain examples/service.yaml examples/budget.yaml",
	}, {
		Code: ClientAddressHidden, Severity: Note,
		Cause: "The Service has `externalTrafficPolicy: Local`, and pods still see the load balancer's address, because it is a proxy.",
		Fix:   "If the address matters, use the PROXY protocol, or an HTTP listener and `X-Forwarded-For`.",
		Check: "lbsim check --cloud linode examples/local.yaml",
	}, {
		Code: DependsOnCluster, Severity: Warning, Otherwise: "A note if it works on each of them.",
		Cause: "Common clusters do different things with the front door, and no Environment says which yours is. The finding gives the outcome on each.",
		Fix:   "Put the line that the finding gives in an [Environment](environment.md).",
		Check: "lbsim check --cloud aws examples/service.yaml",
	}, {
		Code: SnapshotDisagrees, Severity: Error, Otherwise: "A warning if the real object works, and differs in another way.",
		Cause: "A dump's own status or Events contradict the simulation. Usually the account has a fault that lbsim was not told of.",
		Fix:   "Mend what the Event names. To see the fault here, import the account as an [Environment](environment.md).",
		Check: "lbsim check --cloud aws --snapshot examples/dump.yaml",
	}}
}
