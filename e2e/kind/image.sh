#!/usr/bin/env bash
# Packs a kind node image from what fetch.sh fetched, and prints the path of its archive.
# The archive is kept until this script or a file in node/ changes.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
. "$here/common.sh"

alone
"$here/fetch.sh"
archive=$cache/node-$(cat "$here"/{image,common}.sh $(find "$here/node" -type f | sort) | sha256sum | cut -c1-12).tar
if [ -e "$archive" ]; then
	echo "$archive"
	exit
fi
say "packing the node image"
rm -rf "$cache"/node-*.tar "$cache/pack"
work=$cache/pack
mkdir -p "$work"
trap 'rm -rf "$work"' EXIT

# pack FOLDER TAG CONFIG OUTPUT writes a one-layer image in the format of `docker save`.
pack() {
	local files=$work/archive architecture digest
	mkdir -p "$files"
	architecture=$(dpkg --print-architecture)
	digest=$(tar -C "$1" --numeric-owner -c . | tee "$files/layer.tar" | sha256sum | cut -d' ' -f1)
	echo "{\"architecture\":\"$architecture\",\"os\":\"linux\",\"config\":$3,\"rootfs\":{\"type\":\"layers\",\"diff_ids\":[\"sha256:$digest\"]}}" >"$files/config.json"
	echo "[{\"Config\":\"config.json\",\"RepoTags\":[\"$2\"],\"Layers\":[\"layer.tar\"]}]" >"$files/manifest.json"
	tar -C "$files" -cf "$4" manifest.json config.json layer.tar
	rm -rf "$files"
}

# borrow FOLDER FILE... copies files of the Debian tree, and the libraries that they load.
borrow() {
	local into=$1 file
	shift
	for file in "$@" $(chroot "$debian" ldd "$@" | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u); do
		mkdir -p "$into/$(dirname "$file")"
		chroot "$debian" cat "$file" >"$into/$file"
		chmod +x "$into/$file"
	done
}

# begin NAME makes the tree of an inner image. conda-forge's programs need the dynamic loader.
begin() {
	tree=$work/$1
	mkdir -p "$tree"/{usr/local/bin,usr/lib,etc}
	ln -s usr/lib "$tree/lib"
	borrow "$tree" /usr/bin/sleep
	[ ! -e "$programs/bin/$1" ] || [ "$1" = etcd ] || ln -f "$programs/bin/$1" "$tree/usr/local/bin/"
}

# finish NAME TAG ROLE [CONFIG] packs an inner image for every node, or for the control plane alone.
# The repository is a name that cannot resolve (RFC 6761).
finish() {
	mkdir -p "$node/kind/images/$3"
	pack "$tree" "lbsim.invalid/$1:$2" "{$path${4:-}}" "$node/kind/images/$3/$1.tar"
}

# All the nodes share a few cores, so their Go programs trade memory for CPU.
path='"Env":["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin","container=docker","GOGC=300","GOMAXPROCS=1"]'
node=$work/node
cp -al "$debian" "$node"
cp -r --remove-destination "$here/node/." "$node"
ln -f "$programs"/bin/{kubelet,kubeadm,kubectl} "$node/usr/bin/"
echo "v$kubernetes" >"$node/kind/version"
mkdir -p "$node/opt/cni"
ln -s /usr/lib/cni "$node/opt/cni/bin"
rm -f "$node/etc/machine-id" "$node/.complete"
SYSTEMD_LOG_LEVEL=err chroot "$node" systemctl -q enable kubelet.service import-images.service
SYSTEMD_LOG_LEVEL=err chroot "$node" systemctl -q mask etcd.service nftables.service getty.target console-getty.service systemd-logind.service timers.target \
	systemd-{sysctl,binfmt,modules-load,pstore,random-seed}.service proc-sys-fs-binfmt_misc.{automount,mount}

begin pause
borrow "$tree" /usr/bin/tini
finish pause 1 all ',"Entrypoint":["/usr/bin/tini","-s","--","/usr/bin/sleep","infinity"]'

for component in kube-apiserver kube-controller-manager kube-scheduler; do
	begin "$component"
	finish "$component" "v$kubernetes" control-plane
done

begin etcd
borrow "$tree" /usr/bin/etcd
finish etcd 3.5.16-0 control-plane

begin kube-proxy
plugins=$(chroot "$debian" sh -c 'echo /usr/lib/*/xtables/*.so')
# shellcheck disable=SC2086
borrow "$tree" /usr/sbin/{xtables-nft-multi,conntrack} $plugins
cp "$debian/etc/protocols" "$tree/etc/"
# Without ip6tables, kube-proxy keeps no second set of rules.
for link in iptables{,-save,-restore}; do ln -s xtables-nft-multi "$tree/usr/sbin/$link"; done
finish kube-proxy "v$kubernetes" all

pack "$node" "$image" "{$path,\"Entrypoint\":[\"/usr/local/bin/entrypoint\"],\"StopSignal\":\"SIGRTMIN+3\"}" "$work/node.tar"
mv "$work/node.tar" "$archive"
echo "$archive"
