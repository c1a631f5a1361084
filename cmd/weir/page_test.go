//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/weir/weir/fuzz/program"
	"github.com/weir/weir/fuzz/redistest"
)

func pageOf(t *testing.T, log string, args ...string) (path, html string) {
	path = filepath.Join(t.TempDir(), "page.html")
	same(t, "status", weir(strings.NewReader(log), append([]string{"replay", "--html", path}, args...)...).status, exitOK)
	return path, string(must(os.ReadFile(path)))
}

func TestThePageHasAChartForEachLimitAndNeedsNothingElse(t *testing.T) {
	_, html := pageOf(t, "", "--limit=10/m", "--limit=100/h", sampleTrace)
	same(t, "charts: two of traffic, and three of peaks", strings.Count(html, "<svg"), 5)
	contains(t, html, "In any minute", ">09:00:30<", ">offered<")
	same(t, "what it loads", regexp.MustCompile(`<script|<link|\bsrc=|\bhref=|url\(|@import`).FindString(html), "")

	_, html = pageOf(t, "time,key\n0,a\n0.5,a\n1,a\n59.9,a\n60,a\n0,b", "--limit=1/m", "-")
	contains(t, html, "The highest is 2.", "The highest is 4.")
	for _, log := range []string{"time,key", "time,key\n0,a", "time,key,cost\n0,a,0", "time,key,cost\n-1,a,9000000000000000000\n9223372035,a,-1"} {
		_, html = pageOf(t, log, "--limit=unlimited", "-")
		same(t, "a drawing has a number that is none", strings.Contains(html, "NaN"), false)
	}
}

func TestKeysStayTextInChromium(t *testing.T) {
	redistest.SkipIfShort(t)
	const hostile = `</th><script>document.title='run'</script><img src=x>`
	path, _ := pageOf(t, "time,key\n0,"+hostile+"\n1,\u202eb\n"+hostile, "--limit=0/s", "-")
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + path}
	if os.Geteuid() == 0 { // it does not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	dom := string(must(program.Command(t, "chromium", args...).Output()))
	contains(t, dom, `<th scope="row">&lt;/th&gt;&lt;script&gt;`, `"\u202eb"`, `<li>skipped standard input: line 4: row "&lt;/th&gt;`, "<title>weir replay: standard input", "<path ")
	same(t, "markup from a key", regexp.MustCompile(`<script|<img`).FindString(dom), "")
}

func TestProgressIsShownOnATerminalAndThenCleared(t *testing.T) {
	screen, terminal, err := pty.Open()
	same(t, "Open", err, nil)
	defer screen.Close()
	stdin, feed := io.Pipe()
	go func() {
		defer terminal.Close()
		run([]string{"replay", "--limit=1/s", "-"}, stdin, terminal, terminal)
	}()
	must(io.WriteString(feed, "time,key\n1,a\n"))
	const line = "\rReading: 0 million bytes"
	shown := make([]byte, len(line))
	must(io.ReadFull(screen, shown))
	same(t, "while the input is open", string(shown), line)
	feed.Close()
	rest, _ := io.ReadAll(screen) // a terminal that is closed gives an error
	contains(t, string(rest), "\r"+strings.Repeat(" ", len(line)-1)+"\rRequests")
}
