package clock

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A machine simulates the monotonic clock and a cycle counter beside it.
type machine struct {
	*Source
	previous       uint64
	nanos          int64
	count          float64
	cyclesPerNano  float64
	interruptAfter time.Duration // delays the next monotonic reading's return
	monotonicReads int
	faulty         bool // the kernel has left the counter for another clock source
}

func newMachine() *machine {
	m := &machine{count: 1e12, cyclesPerNano: 2.445}
	m.Source = &Source{counted: true, read: m.monotonic, cycles: func() uint64 { return uint64(m.count) }}
	m.trusted = func() (bool, bool) { return !m.faulty, true }
	return m
}

func (m *machine) monotonic() int64 {
	m.monotonicReads++
	m.pass(15)
	now := m.nanos
	m.pass(10 + m.interruptAfter)
	m.interruptAfter = 0
	return now
}

func (m *machine) pass(d time.Duration) {
	m.nanos += int64(d)
	m.count += float64(d) * m.cyclesPerNano
}

// now is [Source.Early] on this machine.
func (m *machine) now() int64 {
	m.pass(10)
	cycles, previous := m.cycles(), m.previous
	m.previous = cycles
	if now, ok := m.counter.estimate(cycles, previous); ok {
		return now
	}
	return m.synchronize()
}

// run reads the time every few microseconds, and returns how far behind and
// ahead it was at worst.
func (m *machine) run(d time.Duration) (behind, ahead int64) {
	random := rand.New(rand.NewPCG(uint64(m.nanos), 0))
	for end := m.nanos + int64(d); m.nanos < end; {
		m.pass(time.Duration(random.IntN(10_000)))
		called := m.nanos
		now := m.now()
		behind, ahead = max(behind, called-now), max(ahead, now-m.nanos)
	}
	return behind, ahead
}

// checkHealthy requires estimates that are in use, close, and never ahead.
func (m *machine) checkHealthy(t *testing.T) {
	t.Helper()
	m.monotonicReads = 0
	if behind, ahead := m.run(100 * time.Millisecond); behind > maxLag/2 || ahead > 0 {
		t.Errorf("up to %d ns behind and %d ns ahead, want %d and 0", behind, ahead, maxLag/2)
	}
	if m.monotonicReads > 220 {
		t.Errorf("%d monotonic readings in 100 ms, want about two a millisecond", m.monotonicReads)
	}
}

func calibrated(t *testing.T) *machine {
	t.Helper()
	m := newMachine()
	if behind, ahead := m.run(40 * time.Millisecond); behind > maxLag || ahead > 0 {
		t.Errorf("while calibrating, up to %d ns behind and %d ns ahead", behind, ahead)
	}
	m.checkHealthy(t)
	return m
}

func TestSlewingKeepsEstimatesBehind(t *testing.T) {
	for _, partsPerMillion := range []float64{-400, 400} {
		m := calibrated(t)
		m.cyclesPerNano *= 1 + partsPerMillion/1e6
		m.checkHealthy(t)
	}
}

func TestAnInterruptedReadingIsNoAnchor(t *testing.T) {
	m := calibrated(t)
	for range 100 {
		m.interruptAfter = 300 * time.Microsecond
		if behind, ahead := m.run(2 * time.Millisecond); behind > maxLag || ahead > 0 {
			t.Fatalf("up to %d ns behind and %d ns ahead", behind, ahead)
		}
	}
}

func TestAReadingFromAnotherTimelineIsNoAnchor(t *testing.T) {
	m := calibrated(t)
	m.read = func() int64 { return -1e18 }
	m.synchronize()
	m.read = m.monotonic
	m.checkHealthy(t)
}

func TestAFaultyCounterErrsByAtMostTheSpanAndRecovers(t *testing.T) {
	for name, fault := range map[string]func(*machine){
		"jumps a little forward":   func(m *machine) { m.count += 1e6 },
		"jumps a little back":      func(m *machine) { m.count -= 1e5 },
		"jumps far forward":        func(m *machine) { m.count += 1e13 },
		"restarts":                 func(m *machine) { m.count = 0 },
		"runs ten times as fast":   func(m *machine) { m.cyclesPerNano *= 10 },
		"runs at 60% of its speed": func(m *machine) { m.cyclesPerNano *= 0.6 },
		"stops for a second":       func(m *machine) { m.stop(t, time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			m := calibrated(t)
			m.faulty = true
			fault(m)
			if behind, ahead := m.run(50 * time.Millisecond); max(behind, ahead) > int64(span) {
				t.Errorf("up to %d ns behind and %d ns ahead", behind, ahead)
			}
			m.checkHealthy(t)
		})
	}
}

// stop has the counter stand still under traffic, which must not notice.
func (m *machine) stop(t *testing.T, d time.Duration) {
	speed := m.cyclesPerNano
	m.cyclesPerNano = 0
	if behind, ahead := m.run(d); max(behind, ahead) > int64(span) {
		t.Errorf("while it stood, up to %d ns behind and %d ns ahead", behind, ahead)
	}
	m.cyclesPerNano = speed
}

// A limit grants what the time told refills. So it holds if no stretch of that time is longer
// than the true one, however the counter fails and however seldom it is read.
func TestNoFaultMakesTimeGainMoreThanAMillisecond(t *testing.T) {
	const speed = 2.445
	faults := []func(*machine, *rand.Rand){
		func(m *machine, _ *rand.Rand) { m.cyclesPerNano = 0 },
		func(m *machine, _ *rand.Rand) { m.cyclesPerNano = speed },
		func(m *machine, r *rand.Rand) { m.cyclesPerNano = speed * r.Float64() * 2 },
		func(m *machine, r *rand.Rand) { m.count += r.NormFloat64() * 1e6 },
		func(m *machine, r *rand.Rand) { m.count += r.NormFloat64() * 1e10 },
		func(m *machine, r *rand.Rand) { m.nanos += r.Int64N(1e10) }, // it stalls while idle
	}
	stalls := 0
	for seed := range uint64(1000) {
		m, random := newMachine(), rand.New(rand.NewPCG(seed, 1))
		m.run(40 * time.Millisecond)
		m.faulty = true
		var mostBehind int64
		var faulted uint64 // the anchor's version. A jump could hide a stall since the same anchor from anyone
		for call := range 2000 {
			if version := m.counter.version.Load(); random.IntN(200) == 0 && version != faulted {
				faulted = version
				faults[random.IntN(len(faults))](m, random)
			}
			m.pass(time.Duration(random.Int64N(1e3 << random.IntN(12))))
			read := m.now
			if random.IntN(10) == 0 {
				read = m.Exact
			}
			now := read()
			if gained := mostBehind - (m.nanos - now); gained > int64(time.Millisecond) {
				t.Fatalf("seed %d, call %d: the time has gained %v", seed, call, time.Duration(gained))
			}
			if now > m.Ceiling() {
				t.Fatalf("seed %d, call %d: the time is past the ceiling", seed, call)
			}
			mostBehind = max(mostBehind, m.nanos-now)
		}
		if m.lost.Load() > 0 {
			stalls++
		}
	}
	if stalls < 100 {
		t.Errorf("only %d runs lost time to a stall", stalls)
	}
}

func TestAHealthyMachineLosesNoTime(t *testing.T) {
	for name, event := range map[string]func(*machine){
		"idles":                     func(*machine) {},
		"slews forward":             func(m *machine) { m.cyclesPerNano *= 0.8 },
		"slews back":                func(m *machine) { m.cyclesPerNano *= 1.2 },
		"restarts it after a sleep": func(m *machine) { m.nanos += int64(time.Hour) },
		"cannot ask the kernel": func(m *machine) {
			m.nanos, m.trusted = m.nanos+int64(time.Second), func() (bool, bool) { return false, false }
		},
	} {
		m := calibrated(t)
		for _, idle := range []time.Duration{time.Millisecond, time.Second, time.Hour, 1000 * time.Hour} {
			event(m)
			m.pass(idle)
			if now := m.now(); m.nanos-now > int64(span) {
				t.Errorf("one that %s is %d ns behind after %v", name, m.nanos-now, idle)
			}
			m.run(50 * time.Millisecond)
		}
	}
}

func TestAStallIsNoticedAfterAQuietSpell(t *testing.T) {
	m := calibrated(t)
	m.synchronize()
	m.faulty, m.nanos = true, m.nanos+int64(100*time.Millisecond)
	stale := m.now()
	m.pass(10 * time.Second)
	if told := time.Duration(m.now() - stale); told > 10*time.Second+time.Millisecond {
		t.Errorf("10s were told as %v", told)
	}
}

func TestAStallTakesBackNoTimeThatWasTold(t *testing.T) {
	m := calibrated(t)
	m.faulty, m.read = true, func() int64 { // the kernel's other source is too slow to anchor on
		m.interruptAfter = 2 * time.Microsecond
		return m.monotonic()
	}
	m.pass(time.Hour)
	before := m.now()
	m.nanos += int64(10 * time.Second)
	if told := time.Duration(m.now() - before); told < 0 || told > time.Millisecond {
		t.Errorf("a stall was told as %v", told)
	}
}

func TestAReadingFromBeforeAStallIsNotSetBackByIt(t *testing.T) {
	for name, read := range map[string]func(*Source) int64{"Exact": (*Source).Exact, "synchronize": (*Source).synchronize} {
		m := calibrated(t)
		before := m.synchronize()
		m.read = func() int64 {
			m.read = m.monotonic
			now := m.monotonic()
			m.faulty, m.nanos = true, m.nanos+int64(10*time.Second)
			m.synchronize() // another caller's
			return now
		}
		if now := read(m.Source); now < before || m.lost.Load() == 0 {
			t.Errorf("%s told %d after %d, having lost %d", name, now, before, m.lost.Load())
		}
	}
}

func TestACounterThatIsOffLeavesTheAnchorAlone(t *testing.T) {
	m := newMachine()
	m.cyclesPerNano = 0
	m.run(100 * time.Millisecond)
	if moves := m.counter.version.Load() / 2; moves > 400 {
		t.Errorf("the anchor moved %d times in 100 ms", moves)
	}
}

func TestNobodyWaitsForAStalledWriter(t *testing.T) {
	m := calibrated(t)
	m.counter.version.Inc()
	m.counter.anchorNanos.Store(-1e9) // half written
	if behind, ahead := m.run(5 * time.Millisecond); behind > 0 || ahead > 0 {
		t.Errorf("up to %d ns behind and %d ns ahead", behind, ahead)
	}
}

func TestTheRealCounterStaysWithinTheSpan(t *testing.T) {
	source := Fastest()
	if !source.counted {
		t.Skip("this system's cycle counter is not used")
	}
	estimates := 0
	for start := source.Exact(); estimates < 100_000; {
		before, now, after := source.Exact(), source.Now(), source.Exact()
		if now < before-int64(span) || now > after+int64(span) {
			t.Fatalf("read %d between %d and %d", now, before, after)
		}
		if ceiling := source.Ceiling(); ceiling < max(now, after) {
			t.Fatalf("read %d and %d, past the ceiling of %d", now, after, ceiling)
		}
		if _, ok := source.counter.estimate(source.cycles(), 0); ok {
			estimates++
		} else if after-start > int64(time.Minute) {
			t.Fatal("the counter never came into use")
		}
	}
}
