package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// progressEvery is also how long a step takes before it is shown at all.
const progressEvery = 250 * time.Millisecond

// A progress shows how far one step has come, on a line of a terminal that it then clears.
type progress struct {
	done     atomic.Int64
	finished chan struct{}
	drawing  sync.WaitGroup
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// startProgress draws only on a terminal. With a total of 0 it shows millions of a unit, and not a share.
func startProgress(w io.Writer, step string, total int64, unit string) *progress {
	p := &progress{finished: make(chan struct{})}
	if isTerminal(w) {
		p.drawing.Go(func() { p.draw(w, step, total, unit) })
	}
	return p
}

func (p *progress) draw(w io.Writer, step string, total int64, unit string) {
	for width, ticks := 0, time.Tick(progressEvery); ; {
		select {
		case <-ticks:
		case <-p.finished:
			if width > 0 {
				fmt.Fprintf(w, "\r%*s\r", width, "")
			}
			return
		}
		line := fmt.Sprintf("%s: %d million %s", step, p.done.Load()/1e6, unit)
		if total > 0 {
			line = fmt.Sprintf("%s: %d%%", step, min(100*p.done.Load()/total, 100))
		}
		width = max(width, len(line))
		fmt.Fprint(w, "\r", line)
	}
}

func (p *progress) add(n int) { p.done.Add(int64(n)) }

// Write counts bytes.
func (p *progress) Write(b []byte) (int, error) {
	p.add(len(b))
	return len(b), nil
}

func (p *progress) finish() {
	close(p.finished)
	p.drawing.Wait()
}
