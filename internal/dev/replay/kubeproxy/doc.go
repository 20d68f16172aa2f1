// Package kubeproxy holds the node model to a recording of the real kube-proxy
// in iptables mode. Its test builds each case's topology in the simulator,
// sends the packets and compares what comes back.
//
// LBSIM_REPLAY_CASES names a directory whose kube-proxy.json is replayed
// instead of the one in ../testdata.
package kubeproxy
