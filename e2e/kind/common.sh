# Shared by the scripts in this folder. Sourced, not run.

kubernetes=1.34.3
suite=trixie
image=lbsim.invalid/node:v$kubernetes
cache=${LBSIM_KIND_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lbsim/kind}
packages=systemd,containerd,runc,crun,containernetworking-plugins,iptables,nftables,conntrack,iproute2,procps,etcd-server,tini
debian=$cache/debian-$suite-$(cksum <<<"$packages" | cut -d' ' -f1)
programs=$cache/kubernetes-$kubernetes
engine=$cache/engine-$suite

say() { echo "e2e/kind: $*" >&2; }
die() { say "$*"; exit 2; }

# alone waits until no other copy of this script is filling the cache.
alone() {
	mkdir -p "$cache"
	exec 9>"$cache/$(basename "$0").lock"
	flock 9
}

# need PROGRAM... stops at the first program that is not installed.
need() {
	for program; do
		command -v "$program" >/dev/null || die "$program is not installed"
	done
}
