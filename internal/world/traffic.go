package world

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

// A Batch is the requests that one step sent, and the object that they were for.
type Batch struct {
	*traffic.Batch
	For provider.Object
	// During names the change that background traffic ran through. It is empty for a counted batch.
	During string
	// Trial is that change, if it was one.
	Trial *Trial
}

type stream struct {
	*traffic.Stream
	to      provider.Object
	counted bool
	trial   *Trial
	// earlier counts the batches that had finished when it began.
	earlier  int
	finished atomic.Bool
}

type connection struct {
	*traffic.Connection
	client  *traffic.Client
	request traffic.Request
	to      provider.Object
}

// forever bounds waits that end by themselves, since every request has a timeout.
const forever = 10 * 365 * 24 * time.Hour

func (w *World) startStream(c *traffic.Client, to provider.Object, r traffic.Request, pace traffic.Pace) *stream {
	s := &stream{to: to, counted: pace.Count > 0, earlier: len(w.clients.batches)}
	w.Network.Do(func() { s.Stream = c.Start(r, pace, func() { s.finished.Store(true) }) })
	return s
}

func (s *stream) batch(tally *traffic.Batch) Batch {
	if s.counted {
		return Batch{Batch: tally, For: s.to}
	}
	if s.trial != nil {
		return Batch{Batch: tally, For: s.to, During: s.trial.Name, Trial: s.trial}
	}
	return Batch{Batch: tally, For: s.to, During: "the change"}
}

// dnsIsStale reports whether a background client has yet to learn of a change in DNS.
func (w *World) dnsIsStale() (stale bool) {
	w.Network.Do(func() { stale = slices.ContainsFunc(w.clients.background, (*stream).StaleDNS) })
	return stale
}

func (w *World) finish(s *stream) (Batch, error) {
	if err := w.await(forever, time.Minute, s.finished.Load); err != nil {
		return Batch{}, err
	}
	b := s.batch(s.Batch)
	w.clients.batches, w.clients.latest, w.clients.exchange = append(w.clients.batches, b), []Batch{b}, nil
	return b, nil
}

// Send sends pace.Count requests and waits for the last to end.
func (w *World) Send(c *traffic.Client, to provider.Object, r traffic.Request, pace traffic.Pace) (Batch, error) {
	w.horizon = w.Now() + time.Duration(float64(pace.Count-1)/pace.PerSecond*float64(time.Second))
	return w.finish(w.startStream(c, to, r, pace))
}

// KeepSending sends requests in the background, until they are judged or [World.FinishTraffic] ends them.
func (w *World) KeepSending(c *traffic.Client, to provider.Object, r traffic.Request, pace traffic.Pace) {
	pace.WorstTiming = w.worst.on && pace.Count == 0
	s := w.startStream(c, to, r, pace)
	if w.clients.background = append(w.clients.background, s); pace.WorstTiming {
		w.watch(s)
	}
}

// FinishTraffic ends the background traffic, once what has a Count has been sent. Its batches become the
// latest, in the order that they began, with the last that was sent meanwhile.
func (w *World) FinishTraffic() error {
	background := w.clients.background
	if len(background) == 0 {
		return nil
	}
	for _, s := range background {
		if s.counted {
			if err := w.await(forever, time.Minute, s.finished.Load); err != nil {
				return err
			}
		}
	}
	w.clients.background = nil
	w.Network.Do(func() {
		for _, s := range background {
			s.Stop()
		}
	})
	earlier := background[len(background)-1].earlier
	later := w.clients.batches[earlier:]
	w.clients.batches = slices.Clip(w.clients.batches[:earlier])
	for _, s := range background {
		if _, err := w.finish(s); err != nil {
			return err
		}
	}
	w.clients.latest = slices.Concat(w.clients.batches[earlier:], later[max(len(later)-1, 0):])
	w.clients.batches = append(w.clients.batches, later...)
	return nil
}

// LatestBatches ends the background traffic, and returns what a step judges: all that were ended together, or else the last batch.
func (w *World) LatestBatches() ([]Batch, error) {
	if err := w.FinishTraffic(); err != nil {
		return nil, err
	}
	if len(w.clients.latest) == 0 {
		return nil, errors.New("no requests have been sent: " +
			"put a step such as `an internet client sends 10 requests to service \"web\" on port 80` first")
	}
	return w.clients.latest, nil
}

// Batches returns every batch that has finished, oldest first.
func (w *World) Batches() []Batch { return w.clients.batches }

// LatestExchange returns the last use of the open connection, unless there is none or a batch has followed it.
func (w *World) LatestExchange() []Batch {
	if w.clients.exchange == nil {
		return nil
	}
	return []Batch{*w.clients.exchange}
}

// RecentTraffic returns what a diagnosis is about: the latest batches, any use of
// the open connection since, and the background traffic so far.
func (w *World) RecentTraffic() []Batch {
	recent := slices.Clone(w.clients.latest)
	if w.clients.exchange != nil {
		recent = append(recent, *w.clients.exchange)
	}
	for _, s := range w.clients.background {
		// On the real clock the stream goes on counting.
		w.Network.Do(func() { recent = append(recent, s.batch(s.Batch.Clone())) })
	}
	return recent
}

// Open opens the connection that Exchange uses. It fails if the client cannot connect.
func (w *World) Open(c *traffic.Client, to provider.Object, r traffic.Request, keepAlive time.Duration) error {
	conn := &connection{client: c, request: r, to: to}
	w.clients.connection = conn
	result, err := w.use(conn, func() (result *traffic.Result) {
		conn.Connection, result = c.Open(r, w.Scaled(keepAlive))
		return result
	})
	if err != nil {
		return err
	}
	if result.Outcome != traffic.Succeeded {
		w.clients.connection = nil
		return fmt.Errorf("the connection could not be opened: %s", w.clients.exchange.Summary())
	}
	// A proxy connects to its target only now.
	return w.Pass(pollInterval)
}

// Exchange tries one request on the open connection.
func (w *World) Exchange() (*traffic.Result, error) {
	conn := w.clients.connection
	if conn == nil {
		return nil, errors.New("no connection is open: " +
			"put a step such as `an internet client opens a connection to service \"web\" on port 80` first")
	}
	return w.use(conn, conn.Exchange)
}

// SendOne sends one request, as a batch of its own, and returns all that is known of it.
func (w *World) SendOne(c *traffic.Client, to provider.Object, r traffic.Request) (*traffic.Result, error) {
	b, err := w.Send(c, to, r, traffic.Pace{Count: 1, PerSecond: 1})
	if err != nil {
		return nil, err
	}
	return b.Groups[0].Sample, nil
}

func (w *World) use(conn *connection, process func() *traffic.Result) (*traffic.Result, error) {
	var result atomic.Pointer[traffic.Result]
	w.Network.Do(func() { w.Network.Go(func() { result.Store(process()) }) })
	if err := w.await(forever, time.Second, func() bool { return result.Load() != nil }); err != nil {
		return nil, err
	}
	w.clients.exchange = &Batch{Batch: traffic.NewBatch(conn.client, conn.request), For: conn.to}
	w.clients.exchange.Add(result.Load())
	return result.Load(), nil
}
