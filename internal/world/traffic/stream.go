package traffic

import (
	"net/netip"
	"time"
)

// Pace is how a stream sends its requests.
type Pace struct {
	// Count is how many to send; zero is until Stop.
	Count     int
	PerSecond float64
	// KeptAlive is how many connections take the requests in turn. Zero gives each request its own,
	// or all of them one if their kind is multiplexed.
	KeptAlive int
	// WorstTiming keeps each address that DNS withdraws for the whole TTL from then.
	WorstTiming bool
}

// A Stream sends one request again and again, on time whatever became of the last.
type Stream struct {
	Batch *Batch

	client  *Client
	pace    Pace
	began   time.Duration
	started int
	// aimed counts the requests that Aim has added.
	aimed    int
	stopped  bool
	finished func()
	slots    []slot
	// next is tick.
	next func()
}

type slot struct {
	conn *Connection
	// busy is true during a request, or for a multiplexed kind while it connects. Waiting holds when the requests began that wait for that.
	busy    bool
	waiting []time.Duration
}

// Start begins a stream. Finished is called once its last request has ended.
// One without a Count is a long-lived client, and keeps DNS answers for their TTL.
func (c *Client) Start(r Request, pace Pace, finished func()) *Stream {
	if pace.Count == 0 {
		r.cache = &dnsCache{longest: pace.WorstTiming}
	}
	if r.Kind.Multiplexed() {
		pace.KeptAlive = max(pace.KeptAlive, 1)
	}
	s := &Stream{Batch: NewBatch(c, r), client: c, pace: pace, began: c.net.Now(), finished: finished, slots: make([]slot, pace.KeptAlive)}
	for i := range s.slots {
		s.slots[i].conn = &Connection{client: c, request: r}
	}
	s.next = s.tick
	s.tick()
	return s
}

// Stop sends no more. Requests under way go on to their end.
func (s *Stream) Stop() {
	if !s.stopped {
		s.stopped = true
		s.finishIfIdle()
	}
}

// An aim is the pod or node that a request is to reach if it can, and the address of the balancer that it calls.
type aim struct{ at, via netip.Addr }

// Aim adds a request now to each address that the stream calls.
// Wherever chance could take it to the pod or node at an address, it goes there.
func (s *Stream) Aim(at netip.Addr) {
	if s.stopped {
		return
	}
	n, r := s.client.net, s.Batch.Request
	addresses := r.cache.resolve(n, r.Address)
	if len(addresses) == 0 {
		addresses = []netip.Addr{{}}
	}
	for _, via := range addresses {
		aimed := r
		aimed.aim = aim{at, via}
		s.aimed++
		n.Go(func() { s.add(s.client.Send(aimed)) })
	}
}

func (s *Stream) tick() {
	if s.stopped {
		return
	}
	n, turn := s.client.net, s.started
	s.started++
	n.Go(func() {
		if s.Batch.Request.Kind.Multiplexed() {
			s.multiplex(&s.slots[turn%len(s.slots)], n.Now())
		} else {
			s.add(s.send(turn))
		}
	})
	if s.stopped = s.started == s.pace.Count; !s.stopped {
		n.After(s.began+time.Duration(float64(s.started)/s.pace.PerSecond*float64(time.Second))-n.Now(), s.next)
	}
}

// send behaves as an HTTP client's pool does: a connection that the server has
// closed is replaced without a failure, and a busy one is not waited for.
func (s *Stream) send(turn int) *Result {
	if len(s.slots) == 0 || s.slots[turn%len(s.slots)].busy {
		return s.client.Send(s.Batch.Request)
	}
	slot := &s.slots[turn%len(s.slots)]
	if slot.conn.tcp != nil && slot.conn.tcp.PeerClosed() {
		slot.conn.Close()
	}
	slot.busy = true
	result := slot.conn.Exchange()
	for next, followed := slot.conn.request, 0; next.goesOn(result, followed); followed++ {
		// The connection stays where it was sent, as if the client had cached the redirect.
		slot.conn.Close()
		slot.conn.request = next
		result = slot.conn.Exchange()
	}
	slot.busy = false
	if result.Outcome != Succeeded && result.Outcome != BadStatus || result.Response != nil && result.Response.Close {
		slot.conn.Close()
	}
	return result
}

// multiplex sends a request that began then as a stream of the slot's connection. One that is closing or full is replaced.
func (s *Stream) multiplex(slot *slot, began time.Duration) {
	if slot.busy {
		slot.waiting = append(slot.waiting, began)
		return
	}
	if old := slot.conn; old.http2 == nil || !old.http2.Usable() {
		old.retire()
		slot.busy = true
		slot.conn = &Connection{client: s.client, request: old.request, dialled: func(r *Result) { s.release(slot, r) }}
	}
	conn := slot.conn
	result := conn.Exchange()
	if result.Outcome != Succeeded && result.Outcome != BadStatus {
		conn.retire()
	}
	if result.unprocessed {
		result = s.client.Send(conn.request)
	} else if next := conn.request; next.goesOn(result, 0) {
		result = s.client.Send(next)
		result.Redirected = true
	}
	result.Began = began
	s.add(result)
}

// release lets go of the requests that waited for a connection. If there is none, they fail as it did.
func (s *Stream) release(slot *slot, dial *Result) {
	n, waiting := s.client.net, slot.waiting
	slot.busy, slot.waiting = false, nil
	for _, began := range waiting {
		if dial.Outcome == Succeeded {
			n.Go(func() { s.multiplex(slot, began) })
			continue
		}
		failed := *dial
		failed.Began, failed.Ended = began, n.Now()
		s.add(&failed)
	}
}

func (s *Stream) add(r *Result) {
	if kept := s.Batch.Add(r); !kept {
		s.client.reuse(r.Trace)
	}
	s.finishIfIdle()
}

func (s *Stream) finishIfIdle() {
	if !s.stopped || s.Batch.Sent < s.started+s.aimed {
		return
	}
	for _, slot := range s.slots {
		slot.conn.Close()
	}
	s.finished()
}
