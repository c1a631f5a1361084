package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxRowBytes bounds what an endless line or an unclosed quote can make the reader hold.
	maxRowBytes = 1 << 20
	// blockBytes keeps a block, and what is made of it, in a core's own cache.
	blockBytes = 256 << 10
	readBytes  = 64 << 10
)

var errRowTooLong = fatal{errors.New("the line is over 1 MiB long: break it into lines, or check that this is a log")}

// A source is a file's text.
type source struct {
	text io.Reader
	// pending has been read, and not yet given out.
	pending []byte
	ended   bool
	// endsInCR is set if its lines do, as on old Macs.
	endsInCR bool
}

// openSource reads the head of the text, which stays pending.
func openSource(r io.Reader) (*source, error) {
	raw := bufio.NewReaderSize(r, readBytes)
	r = raw
	if magic, err := raw.Peek(2); string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(raw); err != nil {
			return nil, explain(err)
		}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// Without a byte-order mark the bytes pass as they are. Decoding them as
	// UTF-8 would merge keys that differ only in invalid bytes.
	s := &source{text: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	head, err := s.fill(nil, maxRowBytes+1)
	if s.endsInCR = !bytes.Contains(bytes.TrimRight(head, "\r\n"), []byte("\n")); s.endsInCR {
		replaceCRs(head)
	}
	s.pending = head
	return s, err
}

// fill reads until a buffer has that many bytes, or the text ends.
func (s *source) fill(buffer []byte, size int) ([]byte, error) {
	start := len(buffer)
	for len(buffer) < size && !s.ended {
		buffer = slices.Grow(buffer, bytes.MinRead)
		n, err := s.text.Read(buffer[len(buffer):min(cap(buffer), size)])
		if buffer, s.ended = buffer[:len(buffer)+n], errors.Is(err, io.EOF); err != nil && !s.ended {
			return buffer, explain(err)
		}
	}
	if s.endsInCR {
		replaceCRs(buffer[start:])
	}
	return buffer, nil
}

// block returns whole rows, in a buffer that it may use. It returns none at the end.
func (s *source) block(buffer []byte, f format) ([]byte, error) {
	buffer = append(buffer[:0], s.pending...)
	for _, size := range [...]int{blockBytes, maxRowBytes + 1} {
		var err error
		if buffer, err = s.fill(buffer, size); err != nil {
			return nil, err
		}
		length := len(buffer)
		if !s.ended {
			length = f.whole(view(buffer))
		}
		if length == 0 && size > maxRowBytes { // a quote that never closes spoils only its own line
			length = bytes.IndexByte(buffer, '\n') + 1
		}
		if length > 0 || s.ended {
			s.pending = append(s.pending[:0], buffer[length:]...)
			return buffer[:length], nil
		}
	}
	return nil, errRowTooLong
}

// view spares a copy of each block. Whatever outlives the block must be cloned.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func replaceCRs(text []byte) {
	for i, c := range text {
		if c == '\r' {
			text[i] = '\n'
		}
	}
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the gzip data is cut short: copy the file again, or pipe in what zcat can read of it: %w", err)
	}
	return err
}
