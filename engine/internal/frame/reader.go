package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// A Reader takes frames apart. It reads nothing past the last that it is asked for.
type Reader struct {
	from   io.Reader
	buffer bytes.Buffer
	rest   []byte
	sum    uint64
	broken bool
}

// NewReader returns a reader.
func NewReader(r io.Reader) *Reader { return &Reader{from: r} }

// Next reads and checks a frame. Its memory follows what arrives, and not the length claimed.
func (r *Reader) Next() (kind byte, err error) {
	r.buffer.Reset()
	if _, err = io.CopyN(&r.buffer, r.from, headBytes); err == nil {
		length := int64(binary.LittleEndian.Uint32(r.buffer.Bytes()[1:]))
		if length > MaxBytes {
			return 0, Damage("a frame is over 1 GiB")
		}
		_, err = io.CopyN(&r.buffer, r.from, length+sumBytes)
	}
	if errors.Is(err, io.EOF) {
		return 0, CutShort
	} else if err != nil {
		return 0, err
	}
	all := r.buffer.Bytes()
	frame := all[:len(all)-sumBytes]
	if r.sum = checksum(r.sum, frame); r.sum != binary.LittleEndian.Uint64(all[len(frame):]) {
		return 0, Damage("a checksum does not match")
	}
	r.rest = frame[headBytes:]
	return frame[0], nil
}

// More reports whether the frame has bytes left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Len returns the number of unread bytes in the frame.
func (r *Reader) Len() int { return len(r.rest) }

// Require notes whether what was read makes sense. If not, the frame ends there.
func (r *Reader) Require(sound bool) bool {
	if !sound {
		r.broken, r.rest = true, nil
	}
	return !r.broken
}

// Err tells whether every number so far was whole, and made sense.
func (r *Reader) Err() error {
	if r.broken {
		return Damage("a frame's contents make no sense")
	}
	return nil
}

func (r *Reader) take(n int, whole bool) (taken []byte) {
	if r.Require(whole) {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

// Word reads what [Writer.Word] added.
func (r *Reader) Word() uint64 {
	if b := r.take(8, len(r.rest) >= 8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Uint reads what [Writer.Uint] added.
func (r *Reader) Uint() uint64 {
	value, n := binary.Uvarint(r.rest)
	r.take(n, n > 0)
	return value
}

// Int reads what [Writer.Int] added.
func (r *Reader) Int() int64 {
	value, n := binary.Varint(r.rest)
	r.take(n, n > 0)
	return value
}

// Text reads what [Writer.Text] added.
func (r *Reader) Text() string {
	n := r.Uint()
	return string(r.take(int(n), n <= uint64(len(r.rest))))
}
