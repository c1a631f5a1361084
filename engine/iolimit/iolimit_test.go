package iolimit_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/iolimit"
)

type config = engine.Config[string]

// A copier moves bytes through one of the two wrappers.
type copier func(ctx context.Context, to io.Writer, from io.Reader, gate engine.Gate[string]) (int64, error)

var copiers = map[string]copier{
	"writer": func(ctx context.Context, to io.Writer, from io.Reader, gate engine.Gate[string]) (int64, error) {
		return io.Copy(iolimit.NewWriter(ctx, to, gate, "key"), from)
	},
	"reader": func(ctx context.Context, to io.Writer, from io.Reader, gate engine.Gate[string]) (int64, error) {
		return io.Copy(to, iolimit.NewReader(ctx, from, gate, "key"))
	},
}

func noise(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// nameless hides a gate's limit and its Wait, as a user's own gate would.
type nameless struct{ gate engine.Gate[string] }

func (n nameless) Acquire(ctx context.Context, key string, cost int64) (engine.Ticket, error) {
	ticket, err := n.gate.Acquire(ctx, key, cost)
	return engine.Ticket{Decision: ticket.Decision}, err
}

func TestStreamsShareTheRateAndArriveWhole(t *testing.T) {
	data := noise(250_000)
	for name, copy := range copiers {
		for _, limit := range []string{"50000/s", "50000/s burst=100", "50000/s leaky-bucket", "50000/s fixed-window", "50000/s sliding-log", "layers", "nameless"} {
			synctest.Test(t, func(t *testing.T) {
				var gate engine.Gate[string]
				switch limit {
				case "layers":
					narrow, wide := check.Open(t, "50000/s burst=5000", config{Name: "narrow"}), check.Open(t, "1e6/h", config{Name: "wide"})
					gate = check.Must(engine.NewLayers(engine.By(narrow, strings.ToLower), engine.By(wide, strings.ToLower)))
				case "nameless":
					gate = nameless{check.Open(t, "50000/s burst=5000", config{})}
				default:
					gate = check.Open(t, limit, config{})
				}
				start := time.Now()
				var streams sync.WaitGroup
				for range 2 {
					streams.Go(func() {
						var got bytes.Buffer
						_, err := copy(t.Context(), &got, bytes.NewReader(data), gate)
						check.Equal(t, "the error", err, nil)
						check.Equal(t, "the bytes are the same", bytes.Equal(got.Bytes(), data), true)
					})
				}
				if streams.Wait(); time.Since(start) < 9*time.Second || time.Since(start) > 10*time.Second {
					t.Errorf("a %s under %s took %v for ten seconds' worth", name, limit, time.Since(start))
				}
			})
		}
	}
}

func TestAStreamFollowsAChangeOfLimit(t *testing.T) {
	for name, copy := range copiers {
		synctest.Test(t, func(t *testing.T) {
			lim, start := check.Open(t, "16000/s", config{}), time.Now()
			time.AfterFunc(time.Second+1, func() { _ = lim.SetLimit(engine.TokenBucket(100, time.Second)) })
			n, err := copy(t.Context(), io.Discard, bytes.NewReader(noise(35_000)), lim)
			if took := time.Since(start); n != 35_000 || err != nil || took < 20*time.Second || took > 32*time.Second {
				t.Errorf("a %s moved %d bytes in %v, with the error %v", name, n, took, err)
			}
		})
	}
}

func TestAStreamEndsWithItsContextOrALimitOfZero(t *testing.T) {
	for name, copy := range copiers {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second+1, cancel)
			n, err := copy(ctx, io.Discard, bytes.NewReader(noise(10_000)), check.Open(t, "1600/s", config{}))
			if !errors.Is(err, context.Canceled) || n < 3200 || n > 3300 {
				t.Errorf("a %s moved %d bytes, with the error %v", name, n, err)
			}
			_, err = copy(t.Context(), io.Discard, strings.NewReader("text"), check.Open(t, "0/s", config{}))
			check.Equal(t, "under 0/s", err, engine.ErrNeverFits)
		})
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 10, io.ErrClosedPipe }

func TestOnlyWhatMovedIsCharged(t *testing.T) {
	lim := check.Open(t, "16000/h", config{Clock: check.Clock()})
	n, err := iolimit.NewWriter(t.Context(), fullDisk{}, lim, "key").Write(noise(500))
	check.Equal(t, "the write", n == 10 && errors.Is(err, io.ErrClosedPipe), true)
	check.Equal(t, "the read", len(check.Must(io.ReadAll(iolimit.NewReader(t.Context(), strings.NewReader("12345"), lim, "key")))), 5)
	check.Equal(t, "the room", lim.Peek("key", 0).Remaining, 16000-15)
}

func TestTheReaderKeepsTheContractOfOne(t *testing.T) {
	data := noise(5000)
	r := iolimit.NewReader(t.Context(), iotest.HalfReader(bytes.NewReader(data)), check.Open(t, "unlimited", config{}), "key")
	check.Equal(t, "TestReader", iotest.TestReader(r, data), nil)
}
