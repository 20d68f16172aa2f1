package sim

import (
	"io"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// captureLimit keeps a long run's capture small enough to open.
const captureLimit = 200_000

type capture struct {
	writer     *pcapgo.NgWriter
	interfaces map[*nic]int
	buffer     gopacket.SerializeBuffer
	packets    int
	err        error
}

// Capture writes the next 200,000 packets to w as pcapng, each as it leaves an
// interface, with one capture interface for each. Finish, called from inside,
// ends the capture and returns its first error.
func (n *Network) Capture(w io.Writer) (finish func() error) {
	c := &capture{interfaces: map[*nic]int{}, buffer: gopacket.NewSerializeBuffer()}
	c.writer, c.err = pcapgo.NewNgWriterInterface(w, captureInterface("lbsim"),
		pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{Application: "lbsim"}})
	n.capture = c
	return func() error {
		n.capture = nil
		if c.err != nil {
			return c.err
		}
		return c.writer.Flush()
	}
}

func captureInterface(name string) pcapgo.NgInterface {
	return pcapgo.NgInterface{Name: name, LinkType: layers.LinkTypeRaw, TimestampResolution: 9}
}

func (c *capture) write(from *nic, p *packet) {
	if c == nil || c.err != nil || c.packets >= captureLimit {
		return
	}
	c.packets++
	index, known := c.interfaces[from]
	if !known {
		if index, c.err = c.writer.AddInterface(captureInterface(from.name)); c.err != nil {
			return
		}
		c.interfaces[from] = index
	}
	if c.err = p.encode(c.buffer); c.err != nil {
		return
	}
	data := c.buffer.Bytes()
	c.err = c.writer.WritePacket(gopacket.CaptureInfo{
		Timestamp: from.net.Time(), CaptureLength: len(data), Length: len(data), InterfaceIndex: index,
	}, data)
}
