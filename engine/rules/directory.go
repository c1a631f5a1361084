package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

// A directory finds the limit of a key's override or plan.
type directory struct {
	values   map[string]engine.Limit
	networks map[netip.Prefix]engine.Limit
	lengths  []int // of those networks, the longest first
}

// newDirectory widens an IPv6 network to the prefix that makes one client. Overrides must come last.
func newDirectory(members []member, clients *httplimit.Clients) (*directory, error) {
	d := &directory{values: map[string]engine.Limit{}, networks: map[netip.Prefix]engine.Limit{}}
	seen := map[string]*member{}
	for i, m := range members {
		if m.network.IsValid() {
			if client := clients.Mask(m.network.Addr()); client.Is4() == m.network.Addr().Is4() {
				m.network = netip.PrefixFrom(client, m.network.Bits()).Masked()
			}
			m.value = m.network.String()
			d.networks[m.network] = m.limit
			if !slices.Contains(d.lengths, m.network.Bits()) {
				d.lengths = append(d.lengths, m.network.Bits())
			}
		} else {
			d.values[m.value] = m.limit
		}
		if earlier := seen[m.value]; earlier != nil && earlier.isOverride == m.isOverride && (earlier.plan != m.plan || earlier.limit != m.limit) {
			return nil, &Error{m.line, fmt.Errorf("this key has another limit on line %d", earlier.line)}
		}
		seen[m.value] = &members[i]
	}
	slices.Sort(d.lengths)
	slices.Reverse(d.lengths)
	return d, nil
}

// findLimit returns the zero Limit for a key that has the rule's.
func (d *directory) findLimit(key httplimit.Key) engine.Limit {
	for _, bits := range d.lengths {
		network, _ := key.Client.Prefix(bits) // no member has the zero Prefix of an error
		if limit, found := d.networks[network]; found {
			return limit
		}
	}
	first, _, _ := strings.Cut(key.Text, httplimit.Separator)
	return d.values[first]
}

// LimitOf returns a key's limit: that of its override or its plan, or else the rule's.
func (r *Rule) LimitOf(key httplimit.Key) engine.Limit {
	return cmp.Or(r.own.findLimit(key), r.spec.limit)
}
