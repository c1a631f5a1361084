//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/fuzz/program"
	"github.com/weir/weir/fuzz/redistest"
)

// startNginx runs one of the examples, with its ports replaced, and returns its URL.
func startNginx(t *testing.T, example, weirURL, appURL string) string {
	dir, address := t.TempDir(), "127.0.0.1:"+must(redistest.FreePort())
	block := strings.NewReplacer("127.0.0.1:8000", address, "http://127.0.0.1:8080", weirURL, "http://127.0.0.1:3000", appURL).
		Replace(string(must(os.ReadFile("../../examples/nginx/" + example))))
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		block += kind + "_temp_path temp;\n"
	}
	conf := writeFile(t, filepath.Join(dir, "nginx.conf"), "daemon off; master_process off; pid pid; events {}\nhttp { access_log off;\n"+block+"}")
	cmd := program.Command(t, "nginx", "-p", dir, "-c", conf, "-e", "stderr")
	cmd.Stderr = t.Output()
	background(t, cmd)
	redistest.Await(t, "nginx to listen", func() bool { // it writes the file after that
		_, err := os.Stat(filepath.Join(dir, "pid"))
		return err == nil
	})
	return "http://" + address
}

func TestBehindNginxAsATrustedProxy(t *testing.T) {
	app := upstream(t, echo)
	front := startNginx(t, "proxy.conf", startServer(t, "--limit=3/h", "--trusted-proxy=127.0.0.1", "--upstream", app).url, app)
	same(t, "what arrives", ask(t, "GET", front+"/a", "From", "127.0.0.2").body, "GET 127.0.0.1 /a [127.0.0.2, 127.0.0.1] [http] [127.0.0.2]\n")
	for i, want := range []int{200, 200, 429, 429} {
		same(t, "with a forged header", ask(t, "GET", front, "From", "127.0.0.2", "X-Forwarded-For", fmt.Sprint("203.0.113.", i)).status, want)
	}
	same(t, "another client", passing(t, "GET", front, "From", "127.0.0.3", "X-Forwarded-For", "127.0.0.2"), 3)
}

func TestBehindNginxWithAuthRequest(t *testing.T) {
	s := startServer(t, "--config=../../examples/rules.yaml", "--trusted-proxy=127.0.0.1", "--deny-status=403")
	front := startNginx(t, "auth_request.conf", s.url, upstream(t, echo))
	a := ask(t, "POST", front+"/login", "From", "127.0.0.2")
	contains(t, a.body+a.Get("RateLimit"), "POST ", `"login";r=4;t=60`)
	same(t, "another spelling, and forged headers", passing(t, "POST", front+"/a/..//%6cogin", "From", "127.0.0.2",
		"X-Forwarded-Uri", "/healthz", "X-Forwarded-Method", "GET", "X-Forwarded-For", "10.0.0.1"), 4)

	a = ask(t, "POST", front+"/login", "From", "127.0.0.2")
	same(t, "the denial", fmt.Sprint(a.status, a.Values("RateLimit-Policy"), a.Get("Retry-After") != ""), `429 ["login";q=5;w=60] true`)
	same(t, "another method", passing(t, "GET", front+"/login", "From", "127.0.0.2"), 20)
	same(t, "another client", passing(t, "POST", front+"/login", "From", "127.0.0.3"), 5)
}
