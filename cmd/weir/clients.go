package main

import (
	"flag"
	"strings"

	"github.com/weir/weir/engine/httplimit"
)

const clientUsage = `  --trusted-proxy CIDR    believe the forwarding header from this network; may be repeated
  --proxy-count N         or believe it from that many hops, whatever their addresses
  --proxy-header NAME     the header that they write (default X-Forwarded-For)
  --ipv6-prefix BITS      how much of an IPv6 address makes one client (default 64)
`

// addClientFlags adds those of [clientUsage].
func addClientFlags(flags *flag.FlagSet, options *httplimit.ClientOptions) {
	flags.Func("trusted-proxy", "", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			options.TrustedProxies = append(options.TrustedProxies, strings.TrimSpace(text))
		}
		return nil
	})
	flags.IntVar(&options.ProxyCount, "proxy-count", 0, "")
	flags.StringVar(&options.Header, "proxy-header", "", "")
	flags.IntVar(&options.IPv6Bits, "ipv6-prefix", 0, "")
}
