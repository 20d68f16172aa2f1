package sim

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"net/netip"
)

// A flowKey is a flow in two words. No flow's is zero.
type flowKey struct{ addresses, rest uint64 }

// These bits of rest tell a key that has both addresses from one that has their hash.
const ipv4, otherFamily = 1 << 40, 1 << 41

func (f *flow) key() flowKey { return keyOf(f, false) }

func (f *flow) replyKey() flowKey { return keyOf(f, true) }

func keyOf(f *flow, reply bool) flowKey {
	src, dst := &f.src, &f.dst
	if reply {
		src, dst = dst, src
	}
	rest := uint64(src.Port())<<24 | uint64(dst.Port())<<8 | uint64(f.protocol)
	if !src.Addr().Is4() || !dst.Addr().Is4() {
		return flowKey{uint64(hash(0).address(src.Addr()).address(dst.Addr())), rest | otherFamily}
	}
	return flowKey{word(src.Addr())<<32 | word(dst.Addr()), rest | ipv4}
}

func word(ipv4 netip.Addr) uint64 {
	bytes := ipv4.As4()
	return uint64(binary.BigEndian.Uint32(bytes[:]))
}

// A flowMap is a hash table with linear probing. A packet is looked up about ten times on its way,
// and Go's map spends most of that on hashing and on its generality. The zero value is empty.
type flowMap[T comparable] struct {
	// slots has a power of two of them, at most half of which are taken.
	slots []flowSlot[T]
	len   int
}

type flowSlot[T comparable] struct {
	key   flowKey
	value T
}

func (s *flowSlot[T]) taken() bool { return s.key.rest != 0 }

func (m *flowMap[T]) home(k flowKey) int {
	high, low := bits.Mul64(k.addresses^0xa0761d6478bd642f, k.rest^0xe7037ed1a0b428db)
	return int((high^low)*0x9e3779b97f4a7c15>>32) & (len(m.slots) - 1)
}

// find returns the position of k, or the free one where it belongs.
func (m *flowMap[T]) find(k flowKey) int {
	i := m.home(k)
	for m.slots[i].taken() && m.slots[i].key != k {
		i = (i + 1) & (len(m.slots) - 1)
	}
	return i
}

// get returns the zero value for a key that is missing.
func (m *flowMap[T]) get(k flowKey) (value T) {
	if m.len == 0 {
		return value
	}
	return m.slots[m.find(k)].value
}

func (m *flowMap[T]) put(k flowKey, value T) {
	const fewest = 8
	if 2*m.len >= len(m.slots) {
		old := m.slots
		m.slots = make([]flowSlot[T], max(2*len(old), fewest))
		for _, s := range old {
			if s.taken() {
				m.slots[m.find(s.key)] = s
			}
		}
	}
	s := &m.slots[m.find(k)]
	if !s.taken() {
		m.len++
	}
	s.key, s.value = k, value
}

// remove deletes k if it still leads to value.
func (m *flowMap[T]) remove(k flowKey, value T) {
	if m.len == 0 {
		return
	}
	if i := m.find(k); m.slots[i].taken() && m.slots[i].value == value {
		m.vacate(i)
	}
}

// vacate frees a position, and moves up the later entries that were kept from it (Knuth, volume 3, 6.4, algorithm R).
func (m *flowMap[T]) vacate(free int) {
	mask := len(m.slots) - 1
	for i := (free + 1) & mask; m.slots[i].taken(); i = (i + 1) & mask {
		if (i-m.home(m.slots[i].key))&mask >= (i-free)&mask {
			m.slots[free], free = m.slots[i], i
		}
	}
	m.slots[free] = flowSlot[T]{}
	m.len--
}

// removeFunc may ask twice about a value that it keeps.
func (m *flowMap[T]) removeFunc(unwanted func(T) bool) {
	for i := range m.slots {
		for m.slots[i].taken() && unwanted(m.slots[i].value) {
			m.vacate(i)
		}
	}
}

func (m *flowMap[T]) values() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, s := range m.slots {
			if s.taken() && !yield(s.value) {
				return
			}
		}
	}
}

// An addressMap is the same table for single addresses.
type addressMap[T comparable] struct{ flowMap[T] }

func addressKey(a netip.Addr) flowKey {
	if !a.Is4() {
		return flowKey{uint64(hash(a.BitLen()).address(a)), otherFamily}
	}
	return flowKey{word(a), ipv4}
}

func (m *addressMap[T]) get(a netip.Addr) T { return m.flowMap.get(addressKey(a)) }

func (m *addressMap[T]) put(a netip.Addr, value T) { m.flowMap.put(addressKey(a), value) }

func (m *addressMap[T]) remove(a netip.Addr, value T) { m.flowMap.remove(addressKey(a), value) }
