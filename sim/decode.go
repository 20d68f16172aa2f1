package sim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// decode reads an IPv4 packet, and its identification field. The payload shares
// data's memory. Checksums are not checked: a kernel leaves them to the device.
func decode(data []byte) (p *packet, id uint16, err error) {
	var ip layers.IPv4
	if err := ip.DecodeFromBytes(data, gopacket.NilDecodeFeedback); err != nil {
		return nil, 0, err
	}
	if ip.Version != 4 || ip.FragOffset != 0 || ip.Flags&layers.IPv4MoreFragments != 0 {
		return nil, 0, errors.New("not a whole IPv4 packet")
	}
	p = &packet{links: hopLimit - min(ip.TTL, hopLimit)}
	switch Protocol(ip.Protocol) {
	case TCP:
		err = p.decodeTCP(&ip)
	case UDP:
		var udp layers.UDP
		err = udp.DecodeFromBytes(ip.Payload, gopacket.NilDecodeFeedback)
		p.flow, p.Payload = flowOf(&ip, uint16(udp.SrcPort), uint16(udp.DstPort)), udp.Payload
	case ICMP:
		err = p.decodeICMP(&ip)
	default:
		err = fmt.Errorf("the network does not carry protocol %d", ip.Protocol)
	}
	if err != nil {
		return nil, 0, err
	}
	return p, ip.Id, nil
}

func flowOf(ip *layers.IPv4, src, dst uint16) flow {
	return flow{netip.AddrPortFrom(netip.AddrFrom4([4]byte(ip.SrcIP)), src),
		netip.AddrPortFrom(netip.AddrFrom4([4]byte(ip.DstIP)), dst), Protocol(ip.Protocol)}
}

func (p *packet) decodeTCP(ip *layers.IPv4) error {
	const shortest, flagsAt = 20, 13
	h := ip.Payload
	if len(h) < shortest || int(h[12]>>4)*4 < shortest || int(h[12]>>4)*4 > len(h) {
		return errors.New("a truncated TCP header")
	}
	length := int(h[12]>>4) * 4
	p.flow = flowOf(ip, binary.BigEndian.Uint16(h), binary.BigEndian.Uint16(h[2:]))
	p.Segment = tcp.Segment{
		Seq: tcp.Seq(binary.BigEndian.Uint32(h[4:])), Ack: tcp.Seq(binary.BigEndian.Uint32(h[8:])),
		Flags:  tcp.Flags(h[flagsAt]) & (tcp.FIN | tcp.SYN | tcp.RST | tcp.PSH | tcp.ACK),
		Window: binary.BigEndian.Uint16(h[14:]), MSS: segmentSize(h[shortest:length]), Payload: h[length:],
	}
	return nil
}

// segmentSize finds the MSS option (RFC 9293, 3.2). The simulated TCP offers no other, so Linux uses none.
func segmentSize(options []byte) uint16 {
	for len(options) >= 4 && options[0] != layers.TCPOptionKindEndList {
		switch length := int(options[1]); {
		case options[0] == layers.TCPOptionKindNop:
			options = options[1:]
		case options[0] == layers.TCPOptionKindMSS && length == 4:
			return binary.BigEndian.Uint16(options[2:])
		case length < 2 || length > len(options):
			return 0
		default:
			options = options[length:]
		}
	}
	return 0
}

// decodeICMP takes an error's flow from the IP header and 8 bytes that it quotes (RFC 792).
func (p *packet) decodeICMP(ip *layers.IPv4) error {
	var message layers.ICMPv4
	if err := message.DecodeFromBytes(ip.Payload, gopacket.NilDecodeFeedback); err != nil {
		return err
	}
	if message.TypeCode.Type() != layers.ICMPv4TypeDestinationUnreachable {
		return fmt.Errorf("the network does not carry ICMP %s", message.TypeCode)
	}
	var quoted layers.IPv4
	if err := quoted.DecodeFromBytes(message.Payload, gopacket.NilDecodeFeedback); err != nil {
		return err
	}
	start := quoted.Payload
	if len(start) < 8 || quoted.Protocol != layers.IPProtocolTCP && quoted.Protocol != layers.IPProtocolUDP {
		return errors.New("the ICMP error is not about TCP or UDP")
	}
	p.flow = flowOf(&quoted, binary.BigEndian.Uint16(start), binary.BigEndian.Uint16(start[2:])).reversed()
	if p.protocol == TCP {
		p.Seq = tcp.Seq(binary.BigEndian.Uint32(start[4:]))
	}
	p.icmp = &ICMPError{Code: ICMPCode(message.TypeCode.Code()), From: netip.AddrFrom4([4]byte(ip.SrcIP))}
	return nil
}

// identify sets the identification field of an encoded packet, and its header checksum anew (RFC 791, 3.1).
func identify(data []byte, id uint16) {
	const headerLength, idAt, checksumAt = 20, 4, 10
	binary.BigEndian.PutUint16(data[idAt:], id)
	binary.BigEndian.PutUint16(data[checksumAt:], 0)
	var sum uint32
	for i := 0; i < headerLength; i += 2 {
		sum += uint32(binary.BigEndian.Uint16(data[i:]))
	}
	sum = sum>>16 + sum&0xffff
	binary.BigEndian.PutUint16(data[checksumAt:], ^uint16(sum+sum>>16))
}
