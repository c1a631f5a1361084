package serve

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/cmd/weir/internal/safe"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

// A topKey names its key as the endpoint /key takes it.
type topKey struct {
	Address string      `json:"address,omitempty"`
	Values  []safe.Text `json:"values,omitempty"`
	// Cut is set if the values are only the start of the key's.
	Cut   bool   `json:"cut,omitempty"`
	Count uint64 `json:"count"`
}

type topKeys struct {
	Hottest    []topKey `json:"hottest"`
	MostDenied []topKey `json:"most_denied"`
}

func (k *keeper) top(w http.ResponseWriter, r *http.Request) {
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("n"), "10"))
	if err != nil || n < 1 {
		refuse(w, http.StatusBadRequest, errors.New("n must be a number, from 1"))
		return
	}
	byRule := map[string]topKeys{}
	for _, rule := range k.set.Rules() {
		byRule[rule.Limiter.Name()] = topKeys{topKeysOf(rule.Limiter.Hottest(n)), topKeysOf(rule.Limiter.MostDenied(n))}
	}
	reply(w, http.StatusOK, byRule)
}

// topKeysOf takes apart a limiter's spelling of a key: the address, a space, and the text in quotes.
func topKeysOf(hitters []approx.Hitter) []topKey {
	keys := make([]topKey, len(hitters))
	for i, h := range hitters {
		address, quoted, _ := strings.Cut(h.Key, " ")
		text, err := strconv.Unquote(quoted)
		for ; err != nil && quoted != ""; quoted = quoted[:len(quoted)-1] { // it was cut, perhaps inside an escape
			text, err = strconv.Unquote(quoted + `"`)
		}
		keys[i] = topKey{Address: address, Cut: h.Cut, Count: h.Count}
		for value := range strings.SplitSeq(text, httplimit.Separator) {
			if text != "" {
				keys[i].Values = append(keys[i].Values, safe.Text(value))
			}
		}
	}
	return keys
}

// key shows a key's balance, after a reset if the method is DELETE.
func (k *keeper) key(w http.ResponseWriter, r *http.Request) {
	rule, key, err := k.find(r)
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	if r.Method == http.MethodDelete {
		if !rule.Limiter.Reset(key) {
			refuse(w, http.StatusServiceUnavailable, errors.New("the key was not reset: Redis did not answer, or memory is full and the key shares a sketch"))
			return
		}
		k.Log.Info("a key was reset", "rule", rule.Limiter.Name(), "by", r.RemoteAddr)
	}
	d := rule.Limiter.Peek(key, 1)
	reply(w, http.StatusOK, struct {
		Rule        string       `json:"rule"`
		Limit       engine.Limit `json:"limit"`
		Allowed     bool         `json:"allowed"`
		Remaining   int64        `json:"remaining"`
		RetryAfter  float64      `json:"retry_after"`
		ResetAfter  float64      `json:"reset_after"`
		Approximate bool         `json:"approximate,omitempty"`
	}{d.Name, rule.LimitOf(key), d.Allowed, d.Remaining, d.RetryAfter.Seconds(), d.ResetAfter.Seconds(), d.Approximate})
}

// find needs no rule's name if there is only one.
func (k *keeper) find(r *http.Request) (rule *rules.Rule, key httplimit.Key, err error) {
	query, all := r.URL.Query(), k.set.Rules()
	names := make([]string, len(all))
	for i, candidate := range all {
		if names[i] = candidate.Limiter.Name(); names[i] == query.Get("rule") || len(all) == 1 && !query.Has("rule") {
			rule = candidate
		}
	}
	if rule == nil {
		return nil, key, fmt.Errorf("rule must be one of %q", names)
	}
	var address netip.Addr
	if err := address.UnmarshalText([]byte(query.Get("address"))); err != nil {
		return nil, key, fmt.Errorf("%.80q is not an address", query.Get("address"))
	}
	key, err = rule.Key(address, query["value"]...)
	return rule, key, err
}
