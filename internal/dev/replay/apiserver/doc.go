// Package apiserver holds only a test. It replays kubectl commands that were
// recorded against a real kube-apiserver through the manifest reader, package
// kubectl and the embedded API, and fails where the results differ.
//
// The environment variable LBSIM_REPLAY_CASES names a directory whose
// apiserver.json is replayed in place of those under ../testdata.
package apiserver
