package engine_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/engine"
)

// everyPlan has a plan for each algorithm, which a key's first word names.
func everyPlan(clock engine.Clock) engine.Config[string] {
	plans := map[string]engine.Limit{}
	for _, algorithm := range everyAlgorithm {
		plans[algorithm] = must(engine.ParseLimit("100/d " + algorithm))
	}
	return engine.Config[string]{
		Name: "saved", Limit: engine.TokenBucket(3, 24*time.Hour), Plans: plans, Clock: clock, Snapshots: true, MaxBytes: 64 << 10,
		Plan: func(key string) string { plan, _, _ := strings.Cut(key, " "); return plan },
	}
}

// sample charges a key of each plan 4 an hour from noon for 20 hours, and overfills the table.
func sample(t testing.TB) []byte {
	clock := engine.NewFakeClock(start.Add(12 * time.Hour))
	lim := must(engine.New(everyPlan(clock)))
	defer lim.Close()
	for range 20 {
		for _, algorithm := range everyAlgorithm {
			lim.Take(algorithm+" key", 4)
		}
		clock.Advance(time.Hour)
	}
	lim.Take("token-bucket key", 50)
	lim.Take("leaky-bucket key", 50)
	for key := 0; lim.Stats().Overflow == 0; key++ {
		lim.Take(fmt.Sprint("flood ", key), 1)
	}
	for key := "sketched"; !lim.Take(key, 3).Approximate; {
		key += "!"
	}
	return snapshot(t, lim)
}

// checkSample restores it six hours later.
func checkSample(t *testing.T, saved []byte) {
	t.Helper()
	lim := restore(t, everyPlan(engine.NewFakeClock(start.Add(38*time.Hour))), saved)
	for algorithm, want := range map[string]int64{
		"token-bucket": 75, "leaky-bucket": 76, "fixed-window": 68, "sliding-window": 28, "sliding-log": 32, "sliding-counter": 48,
	} {
		equal(t, "room under "+algorithm, lim.Peek(algorithm+" key", 0).Remaining, want)
	}
	for key, sketched := "sketched", false; !sketched; key += "!" {
		d := lim.Peek(key, 1)
		equal(t, "a drained key passes", d.Allowed, false)
		sketched = d.Approximate
	}
}

func TestASnapshotOfFormat1StillOpens(t *testing.T) {
	checkSample(t, must(os.ReadFile("testdata/format1.snapshot")))
}

func TestAnotherProcessRestoresASnapshot(t *testing.T) {
	const variable = "WEIR_TEST_SNAPSHOT"
	if path := os.Getenv(variable); path != "" {
		equal(t, "WriteFile", os.WriteFile(path, sample(t), 0o600), nil)
		return
	}
	path := filepath.Join(t.TempDir(), "state")
	writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	writer.Env = append(os.Environ(), variable+"="+path)
	if output, err := writer.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	checkSample(t, must(os.ReadFile(path)))
}

func refuses[K comparable](t *testing.T, cfg engine.Config[K], saved []byte, want string) {
	t.Helper()
	lim, err := engine.Restore(cfg, bytes.NewReader(saved))
	if lim != nil || !errors.Is(err, engine.ErrBadSnapshot) || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want ErrBadSnapshot with %q", err, want)
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	cfg := engine.Config[string]{Limit: parse(t, "9/h sliding-log"), Clock: engine.NewFakeClock(start), Snapshots: true}
	lim := open(t, cfg)
	for key := range 20 {
		lim.Allow(fmt.Sprint(key))
	}
	saved := snapshot(t, lim)
	// Each failure must give back all that it took of the budget.
	cfg.Budget = engine.NewBudget(64 << 10)
	for at := 1; at < len(saved); at++ {
		refuses(t, cfg, saved[:at], "cut short")
		flipped := slices.Clone(saved)
		flipped[at] ^= 1 << (at % 8)
		refuses(t, cfg, flipped, "")
		refuses(t, cfg, slices.Delete(slices.Clone(saved), at-1, at), "")
	}
	restore(t, cfg, saved)
}

func TestAMismatchedSnapshotSaysWhy(t *testing.T) {
	saved, cfg := sample(t), everyPlan(nil)
	refuses(t, cfg, nil, "empty")
	refuses(t, cfg, []byte("time,key\n"), "does not begin as a snapshot")
	refuses(t, cfg, bytes.Replace(saved, []byte("\n\x02"), []byte("\n\x03"), 1), "version 3")
	refuses(t, engine.Config[int32]{Name: "saved", Limit: cfg.Limit}, saved, `its keys are "string", and this limiter's are "int32"`)
	cfg.Name = "other"
	refuses(t, cfg, saved, `named "saved"`)

	equal(t, "without Snapshots", strings.Contains(fmt.Sprint(open(t, engine.Config[int]{Limit: cfg.Limit}).Snapshot(io.Discard)), "Config.Snapshots"), true)
	_, err := engine.New(engine.Config[*int]{Limit: cfg.Limit, Snapshots: true})
	equal(t, "a pointer for a key", strings.Contains(fmt.Sprint(err), "pointer"), true)
}

type failingWriter struct{ left int }

func (w *failingWriter) Write(b []byte) (int, error) {
	if w.left -= len(b); w.left < 0 {
		return 0, io.ErrClosedPipe
	}
	return len(b), nil
}

func TestErrorsOfTheStreamAreReturned(t *testing.T) {
	saved, cfg := sample(t), everyPlan(engine.NewFakeClock(start.Add(32*time.Hour)))
	lim := restore(t, cfg, saved)
	for at := 0; at < len(snapshot(t, lim)); at += 499 {
		equal(t, "the writer's error", errors.Is(lim.Snapshot(&failingWriter{at}), io.ErrClosedPipe), true)
		_, err := engine.Restore(cfg, io.MultiReader(bytes.NewReader(saved[:min(at, len(saved)-1)]), iotest.ErrReader(io.ErrClosedPipe)))
		equal(t, "the reader's error", errors.Is(err, io.ErrClosedPipe) && !errors.Is(err, engine.ErrBadSnapshot), true)
	}
	equal(t, "SetLimit afterwards", lim.SetLimit(engine.Unlimited()), nil)
}

func TestOneStreamHoldsSeveralSnapshots(t *testing.T) {
	stream := iotest.OneByteReader(bytes.NewReader(slices.Concat(sample(t), sample(t))))
	for range 2 {
		must(engine.Restore(everyPlan(nil), stream)).Close()
	}
}

// reseal gives every whole frame a checksum that matches, so that the fuzzer gets past them.
func reseal(saved []byte) []byte {
	saved = slices.Clone(saved)
	var sum uint64
	for rest := saved[min(len(saved), len("weir snapshot\n")+1):]; len(rest) >= 5; {
		end := 5 + int64(binary.LittleEndian.Uint32(rest[1:]))
		if end+8 > int64(len(rest)) {
			break
		}
		digest := xxhash.NewWithSeed(sum)
		_, _ = digest.Write(rest[:end])
		sum = digest.Sum64()
		binary.LittleEndian.PutUint64(rest[end:], sum)
		rest = rest[end+8:]
	}
	return saved
}

func FuzzRestore(f *testing.F) {
	for i, limit := range savedLimits {
		clock := engine.NewFakeClock(start)
		lim := must(engine.New(engine.Config[int]{Limit: must(engine.ParseLimit(limit)), Clock: clock, Snapshots: true, SketchOnly: i%4 == 3, MaxBytes: 8 << 10}))
		for call := range 24 {
			lim.Reserve(call%2, 9)
			clock.Advance(time.Second)
		}
		f.Add(snapshot(f, lim), uint8(i), uint8(30))
	}
	f.Fuzz(func(t *testing.T, saved []byte, limit, seconds uint8) {
		const maxBytes = 32 << 10
		clock := engine.NewFakeClock(start.Add(time.Duration(seconds) * time.Second))
		cfg := engine.Config[int]{Limit: parse(t, savedLimits[int(limit)%len(savedLimits)]), Clock: clock, MaxBytes: maxBytes}
		lim, err := engine.Restore(cfg, bytes.NewReader(reseal(saved)))
		if err != nil {
			equal(t, "the error is ErrBadSnapshot", errors.Is(err, engine.ErrBadSnapshot), true)
			return
		}
		defer lim.Close()
		between(t, "bytes", lim.Stats().Bytes, 1, maxBytes)
		lim.Levels()
		again := restore(t, cfg, snapshot(t, lim))
		for key := range 2 {
			d := lim.Peek(key, 5)
			between(t, "room", d.Remaining, 0, cfg.Limit.Burst())
			between(t, "room after a second restore", again.Peek(key, 5).Remaining, 0, d.Remaining)
			if d = lim.Take(key, 5); d.RetryAfter > 0 && d.RetryAfter < 50*year {
				clock.Advance(d.RetryAfter)
				equal(t, "allowed after RetryAfter", lim.Take(key, 5).Allowed, true)
				return
			}
		}
	})
}
