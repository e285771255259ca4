// Package inflate decompresses DEFLATE and gzip streams. It stands in for
// compress/flate, which reads a byte at a time so as never to pass the end of a
// stream, and is slower than zlib. This reads ahead, a word at a time.
//
// References: RFC 1951 and RFC 1952.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

const (
	inSize  = 1 << 16
	outSize = 1 << 18
	window  = 1 << 15 // how far back a match may reach

	// inSlack is the input that one step may load, and outSlack the output that it may store.
	inSlack, outSlack = 32, 288
)

var errCorrupt = errors.New("invalid DEFLATE data")

// buffers is pooled, since a folder may hold thousands of small streams. An index
// masked to a buffer's size needs no bounds check, even for a word.
type buffers struct {
	in                 [inSize + inSlack]byte
	out                [outSize + outSlack]byte
	symbols, distances table
}

var pool = sync.Pool{New: func() any { return new(buffers) }}

// reader decodes one DEFLATE stream.
type reader struct {
	*buffers
	src io.Reader
	err error

	at, end int  // in[at:end] is not yet in bits; at passes end if the stream is cut short
	drained bool // src is at its end, and zeros follow in[:end]
	bits    uint64
	count   uint // of the bits that have been taken from in

	read, written int // out[read:written] is ready for the caller
	stored        int // the bytes left in a stored block
	coded, final  bool
}

// NewReader returns the content of the DEFLATE stream in r, past whose end it may read.
func NewReader(r io.Reader) io.ReadCloser { return newReader(r) }

func newReader(r io.Reader) *reader { return &reader{buffers: pool.Get().(*buffers), src: r} }

func (r *reader) Close() error {
	if r.buffers != nil {
		pool.Put(r.buffers)
	}
	*r = reader{err: io.ErrClosedPipe}
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	for r.read == r.written {
		if r.err != nil {
			return 0, r.err
		}
		if r.written >= outSize-outSlack {
			r.written = copy(r.out[:], r.out[r.written-window:r.written])
			r.read = r.written
		}
		if r.step(); r.cutShort() {
			r.written = r.read
		}
	}
	n := copy(p, r.out[r.read:r.written])
	r.read += n
	return n, nil
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// cutShort reports, and makes it the error, that bits past the input's end were used.
func (r *reader) cutShort() bool {
	short := r.at-int(r.count/8) > r.end
	if short && (r.err == nil || errors.Is(r.err, errCorrupt) || errors.Is(r.err, io.EOF)) {
		r.err = io.ErrUnexpectedEOF
	}
	return short
}

// fill makes sure of input for one step, or of zeros in its place.
func (r *reader) fill() {
	if r.drained || r.end-r.at >= inSlack {
		return
	}
	kept := min(r.at, 8) // align may give these back
	r.at, r.end = kept, copy(r.in[:], r.in[r.at-kept:r.end])
	n, err := r.readSome(r.in[r.end : inSize-2*inSlack])
	if r.end += n; err != nil {
		r.drained = true
		if clear(r.in[r.end:][:3*inSlack]); !errors.Is(err, io.EOF) {
			r.fail(err)
		}
	}
}

// readSome is io.ReadAtLeast that does not take the source's own io.ErrUnexpectedEOF for its end.
func (r *reader) readSome(p []byte) (n int, err error) {
	for n < inSlack && err == nil {
		var more int
		more, err = r.src.Read(p[n:])
		n += more
	}
	return n, err
}

// peek returns the next 56 bits or more.
func (r *reader) peek() uint64 {
	if r.fill(); !r.cutShort() {
		r.bits |= binary.LittleEndian.Uint64(r.in[r.at:]) << r.count
		r.at, r.count = r.at+int(63-r.count)/8, r.count|56
	}
	return r.bits
}

// take returns the next n bits, at most 32.
func (r *reader) take(n uint) int {
	value := r.peek() & (1<<n - 1)
	r.bits, r.count = r.bits>>n, r.count-min(n, r.count)
	return int(value)
}

// align drops the rest of the current byte, and gives whole ones back to the input.
func (r *reader) align() { r.at, r.bits, r.count = r.at-int(r.count/8), 0, 0 }

func (r *reader) step() {
	switch r.fill(); {
	case r.coded:
		r.decode()
	case r.stored > 0 && r.at >= r.end:
		r.fail(io.ErrUnexpectedEOF)
	case r.stored > 0:
		n := copy(r.out[r.written:outSize], r.in[r.at:min(r.end, r.at+r.stored)])
		r.at, r.written, r.stored = r.at+n, r.written+n, r.stored-n
	case r.final:
		r.fail(io.EOF)
	default:
		r.startBlock()
	}
}

func (r *reader) startBlock() {
	r.final = r.take(1) == 1
	switch r.take(2) {
	case 0:
		r.align()
		if r.stored = r.take(16); r.stored^r.take(16) != 0xffff {
			r.fail(errCorrupt)
		}
		r.align()
		return
	case 1:
		r.coded = r.symbols.build(fixedSymbols, symbolEntry) && r.distances.build(fixedDistances, distanceEntry)
	case 2:
		r.coded = r.readCodes()
	}
	if !r.coded {
		r.fail(errCorrupt)
	}
}

// readCodes reads the Huffman codes at the start of a block, and reports whether they are valid.
func (r *reader) readCodes() bool {
	symbols, distances := 257+r.take(5), 1+r.take(5)
	var lengths [286 + 30]uint8
	for _, i := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+r.take(4)] {
		lengths[i] = uint8(r.take(3))
	}
	if symbols > 286 || distances > 30 || !r.distances.build(lengths[:19], literalEntry) {
		return false
	}
	all := lengths[:0]
	for len(all) < symbols+distances {
		e := r.distances[r.peek()&rootMask]
		r.take(e.width())
		length, repeats := uint8(e.value()), 1
		switch {
		case e&isLiteral == 0, length == 16 && len(all) == 0:
			return false
		case length == 16:
			length, repeats = all[len(all)-1], 3+r.take(2)
		case length == 17:
			length, repeats = 0, 3+r.take(3)
		case length == 18:
			length, repeats = 0, 11+r.take(7)
		}
		if len(all)+repeats > symbols+distances {
			return false
		}
		for range repeats {
			all = append(all, length)
		}
	}
	return r.symbols.build(all[:symbols], symbolEntry) && r.distances.build(all[symbols:], distanceEntry)
}

// decode runs to the end of the block, of the input at hand, or of the room for output.
func (r *reader) decode() {
	b, bits, count, at, to := r.buffers, r.bits, r.count, uint(r.at), uint(r.written)
	last := uint(r.end - inSlack)
	if r.drained {
		last = uint(r.end + 8)
	}
	refill := func() {
		bits |= binary.LittleEndian.Uint64(b.in[at%inSize:][:8]) << (count & 63)
		at, count = at+(63-count)/8, count|56
	}
	consume := func(e entry) { bits, count = bits>>e.width(), count-e.width() }
	literal := func(e entry) {
		b.out[to%outSize], to = byte(e.value()), to+1
		consume(e)
	}
	for at <= last && to < outSize-outSlack {
		refill()
		e := b.symbols[bits&rootMask]
		if e&isLiteral != 0 {
			literal(e)
			if e = b.symbols[bits&rootMask]; e&isLiteral != 0 {
				literal(e)
				if e = b.symbols[bits&rootMask]; e&isLiteral != 0 {
					literal(e)
					continue
				}
			}
			refill()
		}
		if e&isMatch == 0 {
			if e = b.symbols.follow(e, bits); e&isLiteral != 0 {
				literal(e)
				continue
			} else if e&isMatch == 0 {
				if consume(e); e&isEnd == 0 {
					r.fail(errCorrupt)
				}
				r.coded = false
				break
			}
		}
		length := e.withExtra(bits)
		consume(e)
		e = b.distances.follow(b.distances[bits&rootMask], bits)
		distance := e.withExtra(bits)
		if consume(e); e&isMatch == 0 || distance > to {
			r.fail(errCorrupt)
			break
		}
		if distance >= 16 {
			*(*[16]byte)(b.out[to%outSize:]) = [16]byte(b.out[(to-distance)%outSize:])
			for i := to + 16; i < to+length; i += 16 {
				*(*[16]byte)(b.out[i%outSize:]) = [16]byte(b.out[(i-distance)%outSize:])
			}
		} else { // each word is right in its first distance bytes
			for i, step := to, min(distance, 8); i < to+length; i += step {
				word := binary.LittleEndian.Uint64(b.out[(i-distance)%outSize:][:8])
				if distance == 1 {
					word, step = word&0xff*0x0101010101010101, 8
				}
				binary.LittleEndian.PutUint64(b.out[i%outSize:][:8], word)
			}
		}
		to += length
	}
	r.bits, r.count, r.at, r.written = bits, count, int(at), int(to)
}
