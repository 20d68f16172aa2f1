package kind

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/lbsim/lbsim/internal/cluster/kind/agent"
)

// What the machines' shells run. Only addresses, numbers and quoted words are put into it.

const (
	// proxyFolder holds kube-proxy's kubeconfig, log and process ID, and proxyRoot the files of its image.
	proxyFolder, proxyRoot = "/run/lbsim-proxy", "/mnt/kube-proxy"
	// podsMark is on the connections of clients that stand in for pods. kube-proxy uses bits 14 and 15.
	podsMark = "0x1/0x1"
	devices  = "wire=" + agent.WireDevice + " pods=" + agent.PodDevice + "\n"
)

// podRange is the one that every world gives the node of that number.
func podRange(number int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 240, byte(number), 0}), 24)
}

// prepareScript seals the machine, and only then brings up the devices. No packet is
// forwarded to Docker's network, none from a device may name it, and no route leads beyond it.
func prepareScript(number int) string {
	return devices + fmt.Sprintf(`
range=%[1]s mark=%[2]s root=%[3]s
docker=$(ip -4 -o route show dev eth0 scope link | cut -d' ' -f1)
iptables-restore --noflush <<RULES
*raw
:LBSIM-SEAL - [0:0]
-A LBSIM-SEAL -s $docker -j DROP
-A LBSIM-SEAL -d $docker -j DROP
-A LBSIM-SEAL -s 127.0.0.0/8 -j DROP
-A LBSIM-SEAL -d 127.0.0.0/8 -j DROP
COMMIT
*mangle
:LBSIM-PODS - [0:0]
-A LBSIM-PODS -i $pods -m conntrack --ctstate NEW -j CONNMARK --set-xmark $mark
-A LBSIM-PODS -m conntrack --ctdir REPLY -m connmark --mark $mark -j MARK --set-xmark $mark
COMMIT
*nat
:LBSIM-MASQUERADE - [0:0]
COMMIT
RULES
once() { iptables -t "$1" -C "${@:2}" 2>/dev/null || iptables -t "$1" -A "${@:2}"; }
once raw PREROUTING -i lbsim+ -j LBSIM-SEAL
once raw PREROUTING -i veth+ -j LBSIM-SEAL
once mangle FORWARD -o eth0 -j DROP
once mangle PREROUTING -j LBSIM-PODS
once mangle OUTPUT -j LBSIM-PODS
once nat POSTROUTING -s $range -o $wire -j LBSIM-MASQUERADE
ip route flush exact 0.0.0.0/0

cd /proc/sys/net/ipv4
echo 0 | tee icmp_ratemask conf/{all,$wire,$pods}/{rp_filter,send_redirects} >/dev/null
ip link set $wire up
ip link set $pods up
ip route replace unreachable $range
ip route replace default dev $pods table 100
[ -n "$(ip rule show fwmark $mark)" ] || ip rule add fwmark $mark lookup 100

mkdir -p /etc/cni/net.d $root
cat >/etc/cni/net.d/10-lbsim.conflist <<JSON
{"cniVersion": "0.3.1", "name": "lbsim", "plugins": [
  {"type": "ptp", "mtu": 1500,
   "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": "$range"}]], "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
JSON
if ! mountpoint -q $root; then
	ctr -n k8s.io images mount --rw "$(ctr -n k8s.io images ls -q | grep -m1 kube-proxy)" $root
	for folder in proc sys dev run; do
		mkdir -p $root/$folder
		mount --rbind --make-rslave /$folder $root/$folder
	done
fi
`, podRange(number), podsMark, proxyRoot)
}

const stopProxy = `
if pid=$(cat ` + proxyFolder + `/pid 2>/dev/null) && grep -qsx kube-proxy /proc/$pid/comm; then
	kill -KILL $pid
	while [ -e /proc/$pid/exe ]; do sleep 0.01; done
fi
`

const resetScript = devices + stopProxy + `
rm -f ` + proxyFolder + `/pid
systemctl kill --kill-whom=main --signal=CONT kubelet || true
ip route flush table local proto 77
ip -4 address flush dev $wire
conntrack -F 2>/dev/null
`

// haltScript freezes the kubelet, which would register its Node anew if it were started again.
const haltScript = "systemctl kill --kill-whom=main --signal=STOP kubelet"

func bootScript(address netip.Addr) string {
	return devices + fmt.Sprintf("ip address add %s/32 dev $wire\nip route replace default dev $wire\n", address)
}

// masqueradeScript gives pods the node's address when they call anything but a node or a pod.
func masqueradeScript(pods netip.Prefix, nodes []netip.Addr) string {
	var b strings.Builder
	fmt.Fprintf(&b, "iptables-restore --noflush <<RULES\n*nat\n:LBSIM-MASQUERADE - [0:0]\n-A LBSIM-MASQUERADE -d %s -j RETURN\n", pods)
	for _, node := range nodes {
		fmt.Fprintf(&b, "-A LBSIM-MASQUERADE -d %s -j RETURN\n", node)
	}
	return b.String() + "-A LBSIM-MASQUERADE -j MASQUERADE\nCOMMIT\nRULES\n"
}

// ownScript adds local routes, as GCE's guest agent does for a forwarding rule's address. Their protocol number marks them.
func ownScript(addresses []netip.Addr) string {
	script := devices + "ip route flush table local proto 77\n"
	for _, a := range addresses {
		script += fmt.Sprintf("ip route add local %s dev $wire proto 77\n", a)
	}
	return script
}

// proxyScript starts kube-proxy afresh, from its image. It leaves the host's conntrack settings alone.
func proxyScript(hostname string, pods netip.Prefix, speed float64) string {
	return stopProxy + fmt.Sprintf(`
cd %[1]s
GOGC=300 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin chroot %[2]s kube-proxy --kubeconfig=%[1]s/kubeconfig --proxy-mode=iptables \
	--hostname-override=%[3]s --cluster-cidr=%[4]s --iptables-min-sync-period=%.3[5]fs --oom-score-adj=0 --conntrack-max-per-core=0 \
	--conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 >log 2>&1 </dev/null &
echo $! >pid
`, proxyFolder, proxyRoot, quote(hostname), pods, 1/speed)
}

// awaitRuleScript ends when kube-proxy has written a rule to an endpoint of a Service's port, or the machine is reset.
// kube-proxy may be gone for a while, because another script is restarting it.
func awaitRuleScript(port string) string {
	return fmt.Sprintf(`
cd %s
sleep 0.05
alive=0
until iptables-save -t nat | grep -q -- %s'"\? .*-j DNAT'; do
	pid=$(cat pid) || exit 0
	[ ! -e /proc/$pid/exe ] || alive=$SECONDS
	if ((SECONDS > alive + 20 || SECONDS > 120)); then
		echo "kube-proxy does not sync its rules:"
		tail -n 5 log
		exit 1
	fi
	sleep 0.$((SECONDS < 2 ? 1 : 3))
done
`, proxyFolder, quote(port))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
