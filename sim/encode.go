package sim

import (
	"encoding/binary"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// encode writes the packet as IPv4 bytes, with its checksums.
func (p *packet) encode(buffer gopacket.SerializeBuffer) error {
	options := gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	if p.icmp != nil {
		// The message quotes the offender's IP header and next 8 bytes (RFC 792).
		const quotedBytes = 20 + 8
		offender := &packet{flow: p.reversed(), Segment: tcp.Segment{Seq: p.Seq, Flags: tcp.SYN}}
		quoted := gopacket.NewSerializeBuffer()
		if err := offender.encode(quoted); err != nil {
			return err
		}
		message := &layers.ICMPv4{TypeCode: layers.CreateICMPv4TypeCode(layers.ICMPv4TypeDestinationUnreachable, uint8(p.icmp.Code))}
		return gopacket.SerializeLayers(buffer, options, p.ipHeader(p.icmp.From, ICMP), message, gopacket.Payload(quoted.Bytes()[:quotedBytes]))
	}

	ip := p.ipHeader(p.src.Addr(), p.protocol)
	var transport interface {
		gopacket.SerializableLayer
		SetNetworkLayerForChecksum(gopacket.NetworkLayer) error
	} = &layers.UDP{SrcPort: layers.UDPPort(p.src.Port()), DstPort: layers.UDPPort(p.dst.Port())}
	if p.protocol == TCP {
		transport = p.tcpHeader()
	}
	if err := transport.SetNetworkLayerForChecksum(ip); err != nil {
		return err
	}
	return gopacket.SerializeLayers(buffer, options, ip, transport, gopacket.Payload(p.Payload))
}

func (p *packet) ipHeader(src netip.Addr, protocol Protocol) *layers.IPv4 {
	return &layers.IPv4{
		Version: 4, TTL: hopLimit - p.links, Flags: layers.IPv4DontFragment,
		Protocol: layers.IPProtocol(protocol), SrcIP: src.AsSlice(), DstIP: p.dst.Addr().AsSlice(),
	}
}

func (p *packet) tcpHeader() *layers.TCP {
	h := &layers.TCP{
		SrcPort: layers.TCPPort(p.src.Port()), DstPort: layers.TCPPort(p.dst.Port()),
		Seq: uint32(p.Seq), Ack: uint32(p.Ack), Window: p.Window,
		FIN: p.Flags.Has(tcp.FIN), SYN: p.Flags.Has(tcp.SYN), RST: p.Flags.Has(tcp.RST), PSH: p.Flags.Has(tcp.PSH), ACK: p.Flags.Has(tcp.ACK),
	}
	if p.MSS != 0 {
		h.Options = []layers.TCPOption{{OptionType: layers.TCPOptionKindMSS, OptionData: binary.BigEndian.AppendUint16(nil, p.MSS)}}
	}
	return h
}
