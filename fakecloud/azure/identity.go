package azure

import (
	"encoding/json"
	"net/http"
)

// tenantID is the one tenant for which Microsoft's libraries do not ask
// login.microsoftonline.com whether the authority can be trusted.
const tenantID = "adfs"

// serveIdentity answers what a client asks before it has a token, and reports whether the request was such.
func serveIdentity(w http.ResponseWriter, q *request) bool {
	origin := q.origin()
	authority := origin + "/" + tenantID
	status := http.StatusOK
	var body any
	switch q.URL.Path {
	case "/adfs/.well-known/openid-configuration":
		body = map[string]string{
			"issuer":                 authority,
			"authorization_endpoint": authority + "/oauth2/authorize",
			"token_endpoint":         authority + "/oauth2/token",
		}
	case "/adfs/oauth2/token":
		q.Body = http.MaxBytesReader(w, q.Body, maxBody)
		body = map[string]any{"token_type": "Bearer", "access_token": "lbsim", "expires_in": 86400}
		if q.PostFormValue("grant_type") != "client_credentials" {
			// RFC 6749, section 5.2.
			status, body = http.StatusBadRequest, map[string]string{
				"error": "unsupported_grant_type", "error_description": "POST a form with grant_type=client_credentials.",
			}
		}
	case "/metadata/endpoints":
		endpoints := map[string]any{
			"name":            "AzureStackCloud",
			"resourceManager": origin + "/",
			"authentication": map[string]any{
				"loginEndpoint": authority, "audiences": []string{origin + "/"}, "tenant": tenantID, "identityProvider": "ADFS",
			},
		}
		body = endpoints
		if q.URL.Query().Get("api-version") == "2019-05-01" {
			body = []any{endpoints}
		}
	default:
		return false
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
	return true
}
