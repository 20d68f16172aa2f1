#!/usr/bin/env bash
# Fetches what a node image and a Docker engine are made of, from Debian and conda-forge, into the
# user's cache. It installs nothing on the machine, and does nothing when the cache is complete.
set -euo pipefail
. "$(dirname "$0")/common.sh"
alone

fetch_kubernetes() {
	[ -e "$programs/.complete" ] && return
	need micromamba
	say "fetching Kubernetes $kubernetes from conda-forge"
	rm -rf "$programs"
	micromamba create -q -y -p "$programs" --override-channels -c conda-forge \
		"kubernetes-server=$kubernetes" "kubernetes-node=$kubernetes" "kubernetes-client=$kubernetes" >&2
	touch "$programs/.complete"
}

# The machine's own apt configuration names the mirror.
mirror() {
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p
}

fetch_debian() {
	[ -e "$debian/.complete" ] && return
	need apt-get dpkg-deb unshare
	local work=$cache/bootstrap url
	[ -n "$(mirror)" ] || apt-get -qq update
	url=$(mirror)
	[ -n "$url" ] || die "apt has no Debian mirror configured"
	say "bootstrapping Debian $suite (about two minutes)"
	rm -rf "$work" "$cache"/debian-* "$engine"
	mkdir -p "$work" "$engine"
	(cd "$work" && apt-get -qq -o APT::Sandbox::User=root download debootstrap && dpkg-deb -x debootstrap_*.deb .)
	DEBOOTSTRAP_DIR=$work/usr/share/debootstrap unshare --mount "$work/usr/sbin/debootstrap" --variant=minbase --include="$packages" \
		"$suite" "$debian" "$url" >"$work/log" 2>&1 || { tail "$work/log" >&2; die "debootstrap failed"; }

	# Docker is unpacked beside the tree, so that it stays out of the node image.
	local apt=(-qq -o APT::Sandbox::User=root -o Dir::Etc::SourceList="$debian/etc/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/apt")
	mkdir -p "$work/lists/partial" "$work/apt"
	apt-get "${apt[@]}" update
	(cd "$work" && apt-get "${apt[@]}" download docker.io docker-cli)
	for package in "$work"/docker*.deb; do dpkg-deb -x "$package" "$engine"; done

	rm -rf "$work" "$debian"/var/cache/apt/archives/*.deb "$debian"/var/lib/apt/lists/* "$debian"/usr/share/{doc,man,locale,info}
	touch "$debian/.complete"
}

[ "$(id -u)" = 0 ] || die "building a node image without Docker needs root"
mkdir -p "$cache"
fetch_kubernetes &
kubernetes_job=$!
fetch_debian
wait "$kubernetes_job"
