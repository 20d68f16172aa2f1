// Package importer makes an Environment of a kubectl dump and of the AWS CLI's output. It reads
// files only, and copies only the fields that it names: no annotation, variable, description or Secret.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/environment/load"
	"github.com/lbsim/lbsim/internal/kube/manifest"
)

// An Import gathers what the files say.
type Import struct {
	// Clouds are all that lbsim knows. Cloud and VPC choose where the files do not.
	Clouds     []cloud.Definition
	Cloud, VPC string

	account  account
	problems manifest.Problems

	objects []manifest.Object
	nodes   []*corev1.Node
	cloud   cloud.Definition
	spec    environment.Spec
	notes   []string
}

func (im *Import) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(im.notes, note) {
		im.notes = append(im.notes, note)
	}
}

// Environment returns the text of one, made of these objects and of what [Import.TakeReply] has taken. Its comments say what was guessed.
func (im *Import) Environment(objects []manifest.Object) (string, error) {
	if len(im.problems) > 0 {
		return "", im.problems
	}
	im.objects, im.nodes = objects, typed[*corev1.Node](objects)
	if len(im.nodes) == 0 && len(im.account.Subnets)+len(im.account.SecurityGroups)+len(im.account.Vpcs) == 0 {
		return "", errors.New("the files hold no Node, and no output of aws ec2 describe-vpcs, " +
			"-subnets or -security-groups\n  fix: " + DumpCommand)
	}
	if err := im.findCloud(); err != nil {
		return "", err
	}
	im.readNodes()
	im.readPlugin()
	im.readControllers()
	if err := im.readAccount(); err != nil {
		return "", err
	}
	im.readPodRange()
	text, err := load.Marshal(environment.New(cmp.Or(im.clusterName(), "imported"), im.spec), im.notes...)
	if err != nil {
		return "", err
	}
	if _, err := load.Parse("the result", []byte(text), 0, im.Clouds); err != nil {
		//nolint:errorlint // its places are in no file
		return text, fmt.Errorf("the files do not describe one cluster, so mend the result by hand:\n%v", err)
	}
	return text, nil
}

// DumpCommand fetches all of a cluster that is read.
const DumpCommand = "kubectl get nodes,deployments,daemonsets,mutatingwebhookconfigurations -A -o yaml > cluster.yaml"

// typed returns the objects of one built-in kind.
func typed[T any](objects []manifest.Object) (all []T) {
	for _, o := range objects {
		object, _ := o.Typed()
		if t, ok := object.(T); ok {
			all = append(all, t)
		}
	}
	return all
}
