#!/usr/bin/env bash
# engine.sh [--empty] COMMAND... runs a command beside a Docker engine of its own that holds the node image, or no image.
# Both are in a network namespace with no route out, and the engine ends when the command does.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
. "$here/common.sh"

hierarchies() { awk '$3 ~ /^cgroup2?$/ && $2 ~ "^/sys/fs/cgroup" {print $2, $3, $4}' /proc/self/mounts; }

# The engine's root is the Debian tree, read-only, so the machine needs no Docker, containerd or iptables.
inside() {
	local state=$1 root=$1/root folder type options
	mount --bind "$debian" "$root"
	mount -t proc proc "$root/proc"
	mount -t sysfs sysfs "$root/sys"
	mount --rbind /dev "$root/dev"
	for folder in run tmp opt mnt var/lib sys/fs/cgroup; do mount -t tmpfs tmpfs "$root/$folder"; done
	while read -r folder type options; do
		mkdir -p "$root$folder"
		mount -t "$type" -o "$options" "$type" "$root$folder"
	done <"$state/hierarchies"
	mkdir "$root/opt/docker" "$root/mnt/state" "$root/mnt/old"
	mount --bind "$engine" "$root/opt/docker"
	mount --bind "$state/shared" "$root/mnt/state"
	echo "nameserver 127.0.0.1" >"$root/run/resolv.conf"
	mount --bind "$root/run/resolv.conf" "$root/etc/resolv.conf"
	mount -o remount,bind,ro "$root"
	cd "$root"
	pivot_root . mnt/old
	export PATH=/opt/docker/usr/sbin:/opt/docker/usr/bin:/usr/sbin:/usr/bin
	hash -r
	umount -l /mnt/old
	mount --make-rshared /
	ip link set lo up
	echo '{}' >/run/daemon.json
	exec tini -- dockerd --config-file /run/daemon.json --data-root /mnt/state/data --host unix:///mnt/state/docker.sock --dns 127.0.0.1
}

# The engine gets a child of this process's cgroup in each hierarchy, so it stays within the caller's limits.
own_cgroups() {
	local folder type options controllers path
	while read -r folder type options; do
		while IFS=: read -r _ controllers path; do
			if [[ $type = cgroup2 && -z $controllers || $type = cgroup && -n $controllers && ,$options, = *,$controllers,* ]]; then
				echo "$folder${path%/}/lbsim-kind-$$"
			fi
		done </proc/self/cgroup
	done <"$state/hierarchies"
}

start() {
	local group setting
	for group in "${cgroups[@]}"; do
		mkdir "$group"
		for setting in cpuset.cpus cpuset.mems; do
			[ ! -e "$group/$setting" ] || cat "$group/../$setting" >"$group/$setting"
		done
		# By default all five nodes together would weigh as much as one busy process.
		[ ! -e "$group/cpu.shares" ] || echo 8192 >"$group/cpu.shares"
		echo "$BASHPID" >"$group/cgroup.procs"
	done
	# A session of its own keeps Ctrl-C from the engine, which the command still needs to clean up.
	exec setsid unshare --net --mount --pid --cgroup --fork --kill-child "$here/engine.sh" --inside "$state"
}

stop() {
	local group
	if [ -n "${engine_id:-}" ]; then
		# The end of a PID namespace's first process is the end of all the others.
		kill -KILL "$engine_id" 2>/dev/null || true
		wait "$engine_id" 2>/dev/null || true
	fi
	for group in "${cgroups[@]}"; do
		for _ in $(seq 100); do
			[ -d "$group" ] || break
			find "$group" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.2
		done
	done
	rm -rf --one-file-system "$state"
}

if [ "${1:-}" = --inside ]; then inside "$2"; fi
empty="" archive=""
if [ "${1:-}" = --empty ]; then empty=yes && shift; fi
[ $# -gt 0 ] || die "usage: engine.sh [--empty] COMMAND..."
need unshare nsenter pivot_root setsid
if [ -n "$empty" ]; then "$here/fetch.sh"; else archive=$("$here/image.sh"); fi
mkdir -p "$debian/usr/lib/modules" "$debian/etc/docker" # kind mounts the first, and Docker looks for the second
state=$(mktemp -d "${TMPDIR:-/var/tmp}/lbsim-kind.XXXXXX")
mkdir "$state/root" "$state/shared"
hierarchies >"$state/hierarchies"
mapfile -t cgroups < <(own_cgroups)
trap stop EXIT
trap 'exit 130' INT TERM
start >"$state/log" 2>&1 </dev/null &
engine_id=$!

export DOCKER_HOST=unix://$state/shared/docker.sock DOCKER_CONFIG=$state/client PATH=$engine/usr/bin:$PATH LBSIM_KIND_IMAGE=$image
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
for ((tries = 0; ; tries++)); do
	docker version >/dev/null 2>&1 && break
	if ! kill -0 "$engine_id" 2>/dev/null || ((tries > 600)); then
		tail "$state/log" >&2
		die "the Docker engine did not start"
	fi
	sleep 0.2
done
if [ -n "$archive" ]; then
	say "loading the node image"
	docker load -q -i "$archive" >/dev/null
fi
nsenter --net="/proc/$engine_id/ns/net" "$@"
