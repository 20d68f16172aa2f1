package gce

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"

	fake "github.com/lbsim/lbsim/fakecloud/gce"
	"github.com/lbsim/lbsim/internal/cloud"
)

// Leaving out project-id, local-zone, network-name or token-url, or giving a
// real token-url, makes the upstream controllers ask the metadata service.
const controllerConfig = `[global]
api-endpoint = %[1]s/compute/v1/
container-api-endpoint = %[1]s/container/
token-url = nil
project-id = %[2]s
network-project-id = %[7]s
local-zone = %[3]s
network-name = %[4]s
subnetwork-name = %[5]s
node-tags = %[6]s
node-instance-prefix = node
multizone = true
`

func (a *account) ClientConfig(e cloud.Endpoint) (cloud.ClientConfig, error) {
	key, err := serviceAccountKey(e.URL + "/token")
	if err != nil {
		return cloud.ClientConfig{}, err
	}
	host, network, subnet := fake.Project, fake.Network, a.network.Nodes.Name
	if a.SharedVPC() {
		// Whole links keep the network where the fake has it.
		const project = "https://www.googleapis.com/compute/v1/projects/" + fake.Project
		host, network, subnet = fake.HostProject, project+"/global/networks/"+network, project+"/regions/"+a.config.Region+"/subnetworks/"+subnet
	}
	return cloud.ClientConfig{
		Env: []string{
			"GOOGLE_APPLICATION_CREDENTIALS=" + e.Path("service-account.json"),
			"GOOGLE_CLOUD_PROJECT=" + fake.Project,
			"GCE_METADATA_HOST=" + strings.TrimPrefix(e.URL, "http://"),
			"CLOUDSDK_CONFIG=" + e.Path("gcloud"),
			"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE=" + e.URL + "/compute/v1/",
			"CLOUDSDK_AUTH_ACCESS_TOKEN=lbsim",
			"CLOUDSDK_CORE_CHECK_GCE_METADATA=false",
			"CLOUDSDK_CORE_PROJECT=" + fake.Project,
			"CLOUDSDK_COMPUTE_REGION=" + a.config.Region,
		},
		Files: map[string][]byte{
			"service-account.json": key,
			"gce.conf": fmt.Appendf(nil, controllerConfig, e.URL, fake.Project,
				a.config.ZoneNames[0], network, subnet, fake.NodeTag, host),
		},
		ControllerConfig: e.Path("gce.conf"),
	}, nil
}

// serviceAccountKey makes a key file that Google's libraries can sign with. Nothing checks
// the signature, so the key is the smallest that they take, which is quick to make.
func serviceAccountKey(tokenURL string) ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(map[string]string{
		"type": "service_account", "project_id": fake.Project, "token_uri": tokenURL,
		"client_email": "lbsim@" + fake.Project + ".iam.gserviceaccount.com", "client_id": "1",
		"private_key_id": "lbsim", "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	}, "", "  ")
}
