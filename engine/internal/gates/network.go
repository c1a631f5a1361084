package gates

import (
	"fmt"
	"net/netip"
)

// ParseNetwork takes an address for a network of one.
func ParseNetwork(text string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(text)
	if address, addressErr := netip.ParseAddr(text); addressErr == nil {
		address = address.Unmap()
		network, err = address.Prefix(address.BitLen())
	}
	switch {
	case err != nil:
		return network, fmt.Errorf("%.80q is not an address or a network, such as 203.0.113.7 or 10.0.0.0/8", text)
	case network.Addr().Is4In6():
		return network, fmt.Errorf("the network %.80q would match nothing: write it as IPv4", text)
	}
	return network.Masked(), nil
}
