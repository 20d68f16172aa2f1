package azure

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// A refusal is ARM's error envelope, with the HTTP status that carries it.
type refusal struct {
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Details []refusal `json:"details,omitempty"`
	status  int
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{Code: code, Message: fmt.Sprintf(format, args...), status: status}
}

func invalid(code, format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, code, format, args...)
}

func badReference(id, from string) *refusal {
	return invalid("InvalidResourceReference", "Resource %s referenced by resource %s was not found. "+
		"Please make sure that the referenced resource exists, and that both resources are in the same region.", id, from)
}

func notAllowed(method string) *refusal {
	return refuse(http.StatusMethodNotAllowed, "MethodNotAllowed", "The requested resource does not support http method '%s'.", method)
}

func portInRange(id, field string, port, lowest, highest int) *refusal {
	if port >= lowest && port <= highest {
		return nil
	}
	return invalid("PortValueIsOutOfRange", "Resource %s has invalid value of %s (%d). The value must be between %d and %d.",
		nameOf(id), field, port, lowest, highest)
}

// asError returns the refusal as an error, for the methods that an operator calls.
func (r *refusal) asError() error {
	if r == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", r.Code, r.Message)
}

// faultStatuses gives the HTTP status of each code that a fault may name.
func faultStatuses() map[string]int {
	statuses := map[string]int{}
	for status, codes := range map[int][]string{
		http.StatusBadRequest: {
			"BadRequest", "DnsRecordInUse", "InvalidParameter", "InvalidRequestFormat", "InvalidResourceReference",
			"LoadBalancerCountLimitReached", "LoadBalancerFrontendIPConfigurationCountLimitReached",
			"LoadBalancerInUseByVirtualMachineScaleSet", "PrivateIPAddressInReservedRange", "PrivateIPAddressInUse",
			"PrivateIPAddressIsAllocated", "PrivateIPAddressNotInSubnet", "PublicIPAddressCannotBeDeleted", "PublicIPAddressInUse",
			"PublicIPAndLBSkuDoNotMatch", "PublicIPCountLimitReached", "PublicIPReferencedByMultipleIPConfigs",
			"ReferencedResourceNotProvisioned", "RulesUseSameBackendPortProtocolAndPool", "SecurityRuleConflict",
			"SecurityRuleInvalidAddressPrefix", "SubnetIsFull",
		},
		http.StatusUnauthorized: {"AuthenticationFailed", "ExpiredAuthenticationToken", "InvalidAuthenticationToken"},
		http.StatusForbidden:    {"AuthorizationFailed", "LinkedAuthorizationFailed", "RequestDisallowedByPolicy"},
		http.StatusNotFound:     {"NotFound", "ResourceGroupNotFound", "ResourceNotFound"},
		http.StatusConflict: {"AnotherOperationInProgress", "CanceledAndSupersededDueToAnotherOperation",
			"Conflict", "OperationNotAllowed", "QuotaExceeded", "ScopeLocked"},
		http.StatusPreconditionFailed:  {"PreconditionFailed"},
		http.StatusTooManyRequests:     {"RetryableError", "SubscriptionRequestsThrottled", "TooManyRequests"},
		http.StatusInternalServerError: {"InternalOperationError", "InternalServerError"},
		http.StatusServiceUnavailable:  {"ServerTimeout", "ServiceUnavailable"},
		http.StatusGatewayTimeout:      {"GatewayTimeout"},
	} {
		for _, code := range codes {
			statuses[code] = status
		}
	}
	return statuses
}

// ErrorCodes lists the codes that [fakecloud.Faults] can make the cloud answer.
func ErrorCodes() []string { return slices.Sorted(maps.Keys(faultStatuses())) }

func injected(code, action, scope string) *refusal {
	status, known := faultStatuses()[code]
	if !known {
		status = http.StatusBadRequest
	}
	if code == "AuthorizationFailed" {
		return refuse(status, code, "The client does not have authorization to perform action '%s' over scope '%s' or the scope is invalid. "+
			"If access was recently granted, please refresh your credentials.", action, scope)
	}
	return refuse(status, code, "The action '%s' over scope '%s' was refused.", action, scope)
}

// first returns the first of some checks that refused.
func first(checks ...*refusal) *refusal {
	for _, err := range checks {
		if err != nil {
			return err
		}
	}
	return nil
}
