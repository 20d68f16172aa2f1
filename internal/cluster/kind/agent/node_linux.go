package agent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// runNode relays until lbsim closes the stream. The TUN devices, and every route through them, go with it.
func runNode(lbsim *Stream) error {
	var devices [2]*os.File
	for path, name := range map[Path]string{Wire: WireDevice, PodSide: PodDevice} {
		var err error
		if devices[path], err = openTUN(name); errors.Is(err, unix.EBUSY) {
			return errors.New("another run of lbsim is using the cluster")
		} else if err != nil {
			return fmt.Errorf("making the TUN device %s: %w", name, err)
		}
	}
	t, err := openTap(lbsim)
	if err != nil {
		return fmt.Errorf("watching the pods' interfaces: %w", err)
	}
	go t.watch()
	for path, device := range devices {
		go relay(device, Path(path), t.send)
	}
	h := newHub(t.send)
	if err := listenForPods(h); err != nil {
		return err
	}
	for {
		switch m, err := lbsim.Receive(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case m.Packet != nil && m.Path <= PodSide:
			// A link that is down loses the packet, as a cable would.
			_, _ = devices[m.Path].Write(m.Packet)
		default:
			h.handle(m)
		}
	}
}

func listenForPods(h *hub) error {
	if err := os.MkdirAll(Folder, 0o755); err != nil {
		return err
	}
	_ = os.Remove(socket)
	l, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go h.servePod(conn)
		}
	}()
	return nil
}

func openTUN(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

func relay(device *os.File, path Path, send func(Message)) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := device.Read(buffer)
		if err != nil {
			return
		}
		if n > 0 && buffer[0]>>4 == 4 {
			send(Message{Packet: buffer[:n], Path: path})
		}
	}
}

// A tap copies to lbsim the packets that the kernel hands to pods, as tcpdump would see them.
type tap struct {
	fd    int
	lbsim *Stream
	// others are the interfaces that lead to no pod: those that there were at the start, bar any veth.
	others map[int]bool

	mu     sync.Mutex
	buffer []byte
}

func openTap(lbsim *Stream) (*tap, error) {
	everything := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, int(everything))
	if err != nil {
		return nil, err
	}
	// The default buffer holds too few packets of a burst.
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 8<<20)
	t := &tap{fd: fd, lbsim: lbsim, others: map[int]bool{}, buffer: make([]byte, 1<<16)}
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		t.others[i.Index] = !strings.HasPrefix(i.Name, "veth")
	}
	return t, err
}

func (t *tap) watch() {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		t.drain()
	}
}

func (t *tap) drain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		n, from, err := unix.Recvfrom(t.fd, t.buffer, unix.MSG_DONTWAIT)
		if err != nil {
			return
		}
		if link, ok := from.(*unix.SockaddrLinklayer); ok && link.Pkttype == unix.PACKET_OUTGOING &&
			!t.others[link.Ifindex] && n > 0 && t.buffer[0]>>4 == 4 {
			_ = t.lbsim.Send(Message{Packet: t.buffer[:n], Path: ToPod})
		}
	}
}

// send keeps cause before effect: lbsim hears of a packet's delivery before anything that came of it.
// If lbsim has gone, runNode is about to return.
func (t *tap) send(m Message) {
	t.drain()
	_ = t.lbsim.Send(m)
}
