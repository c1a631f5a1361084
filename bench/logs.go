//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"time"
)

// A logFormat writes a request as some server would.
type logFormat struct {
	header string
	line   func(b []byte, at time.Time, client netip.Addr, n int) []byte
}

const agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"

var (
	csvLog = logFormat{"time,key,bytes\n", func(b []byte, at time.Time, client netip.Addr, n int) []byte {
		return fmt.Appendf(b, "%d.%03d,%v,%d\n", at.Unix(), at.UnixMilli()%1000, client, n)
	}}
	datedLog = logFormat{"time,key,bytes\n", func(b []byte, at time.Time, client netip.Addr, n int) []byte {
		return fmt.Appendf(at.AppendFormat(b, time.RFC3339Nano), ",%v,%d\n", client, n)
	}}
	combinedLog = logFormat{"", func(b []byte, at time.Time, client netip.Addr, n int) []byte {
		b = at.AppendFormat(append(client.AppendTo(b), " - - ["...), "02/Jan/2006:15:04:05 -0700")
		return fmt.Appendf(b, `] "GET /v1/items/%d?page=2 HTTP/1.1" 200 %[1]d "https://example.com/items" "`+agent+"\"\n", n)
	}}
	caddyLog = logFormat{"", func(b []byte, at time.Time, client netip.Addr, n int) []byte {
		return fmt.Appendf(b, `{"level":"info","ts":%d.%06d,"logger":"http.log.access","msg":"handled request","request":{"remote_ip":"%v","remote_port":"49152",`+
			`"client_ip":"%[3]v","proto":"HTTP/2.0","method":"GET","host":"example.com","uri":"/v1/items/%d?page=2","headers":{"Accept":["*/*"],"User-Agent":["`+agent+`"]}},`+
			`"bytes_read":0,"user_id":"","duration":0.00052,"size":%[4]d,"status":200,"resp_headers":{"Server":["Caddy"],"Content-Type":["text/html"]}}`+"\n",
			at.Unix(), at.UnixMicro()%1e6, client, n)
	}}
)

// write makes a day's log from Zipf clients, a quarter of them on IPv6. A server logs a request
// when it ends, so lines are up to 200 ms out of order, unless they are shuffled.
func (f logFormat) write(to io.Writer, lines, clients int, shuffled bool) error {
	random, out := rand.New(rand.NewPCG(1, 2)), bufio.NewWriterSize(to, 1<<20)
	ranks, line := rand.NewZipf(random, zipfExponent, 1, uint64(clients-1)), []byte(f.header)
	for i := range lines {
		if shuffled {
			i = random.IntN(lines)
		}
		rank := int(ranks.Uint64())
		client := address(rank)
		if b := client.As4(); rank%4 == 3 {
			client = netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, b[0], b[1], b[2], b[3], 8: b[3], b[2], b[1], b[0], 15: 1})
		}
		at := time.UnixMilli(1_700_000_000_000 + int64(i)*86_400_000/int64(lines) - random.Int64N(200)).UTC()
		line = f.line(line, at, client, random.IntN(1e5))
		_, _ = out.Write(line) // Flush reports it
		line = line[:0]
	}
	return out.Flush()
}
