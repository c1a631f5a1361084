package lease

import (
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// A Target is a key, as this process knows it, and its limit.
type Target struct {
	Fingerprint uint64
	Limit       *Limit
}

// An Ask is a cost of at most the limit's burst, and the longest delay that will do.
type Ask struct {
	Cost     int64
	Patience time.Duration
	Mode     Mode
}

// A Mode says what to do about a cost.
type Mode uint8

const (
	// Take charges it if it fits.
	Take Mode = iota
	// Check charges nothing, and comes before a Take.
	Check
	// Peek charges nothing, and leases nothing.
	Peek
)

// An Answer admits unless it has a RetryAfter, and then has a Grant.
type Answer struct {
	Remaining                     int64
	RetryAfter, ResetAfter, Delay time.Duration
	Grant                         *Grant
	// Pending may be set when the node is [CutOff].
	Pending *Pending
}

// An Outcome says whether there is an [Answer].
type Outcome uint8

const (
	// Unknown means that the authority has to be asked.
	Unknown Outcome = iota
	// Answered means that there is one.
	Answered
	// CutOff means that the authority does not answer.
	CutOff
)

// Local decides from what the node holds. It takes no lock and allocates nothing.
func (n *Node) Local(t Target, ask Ask, now int64, out *Answer) Outcome {
	if a := n.find(t, now); a != nil && ask.Cost > 0 {
		return a.decide(n, t.Limit, ask, now, out)
	}
	return Unknown
}

// Remote decides what [Node.Local] could not, within the timeout. The error is the
// context's, and then nothing stays charged.
func (n *Node) Remote(caller *Caller, t Target, key *prefetch.Key, ask Ask, out *Answer) (Outcome, error) {
	if caller.hasLeft() {
		return CutOff, caller.err()
	}
	defer caller.begin(n).Stop()
	c := n.callFor(t, key, ask)
	if outcome := n.follow(caller, c, out); outcome != Unknown {
		if outcome == CutOff {
			return CutOff, caller.err()
		}
		return outcome, nil
	}
	n.queue.push(&c.job)
	var ok bool
	if ok, out.Pending = caller.answered(c); !ok {
		return CutOff, caller.err()
	}
	if c.reply.RetryAfter > 0 && c.round == nil && c.account != nil && n.leases(c.limit, ask.Cost) {
		if r := c.account.view.Load().round; r.claimed.Load() {
			caller.until(r.ended) // it may bring what the authority no longer had
		}
	}
	n.answer(c, out)
	return Answered, nil
}

// follow waits for its key's fetch, where that may well spare a call its own, unless the
// call can be that fetch. A crowd gets two, as the first was sized before most of it came.
func (n *Node) follow(caller *Caller, c *call, out *Answer) Outcome {
	a, cost := c.account, c.ask.Cost
	if a == nil || c.tryToLead() || n.queue.roundTrip.Load() > int64(n.timeout)/4 {
		return Unknown
	}
	crowd := a.waiting.Add(cost)
	defer a.waiting.Sub(cost)
	for turn := range 2 {
		v := a.view.Load()
		mayBeServed := n.leases(c.limit, crowd) && crowd <= v.remaining/n.parts()
		mayBeDenied := cost > v.remaining && turn == 0
		if !v.round.claimed.Load() || !mayBeServed && !mayBeDenied {
			break
		}
		if !caller.until(v.round.ended) {
			if caller.timedOut {
				n.health.failed(1, n.errTimeout)
			}
			return CutOff
		}
		if outcome := n.Local(Target{c.fingerprint, c.limit}, c.ask, n.clock.Now(), out); outcome != Unknown || c.tryToLead() {
			return outcome
		}
	}
	c.tryToLead()
	return Unknown
}

// callFor notes that the key has been seen. It gets an account if it is seen again soon.
func (n *Node) callFor(t Target, key *prefetch.Key, ask Ask) *call {
	if ask.Mode != Take || ask.Cost == 0 {
		return n.newCall(t, key, prefetch.Peek, ask)
	}
	c := n.newCall(t, key, prefetch.Take, ask)
	if n.accounts == nil || !t.Limit.isLeased() || ask.Patience > 0 {
		return c
	}
	now := n.clock.Now()
	switch a, seen := n.accounts.Load(t.Fingerprint, now); {
	case a != nil || ask.Cost > t.Limit.most:
		c.account = a
	case seen:
		c.account = n.open(t, key, now)
	default:
		n.accounts.Keep(t.Fingerprint, now, now+n.lifetime, nil)
	}
	return c
}

// tryToLead makes a call its key's fetch, unless another is.
func (c *call) tryToLead() bool {
	if c.account != nil {
		if r := c.account.view.Load().round; r.claim() {
			c.round = r
		}
	}
	return c.round != nil
}

// answer turns a reply into an answer. A denial may be because another fetch has just
// leased all that there was.
func (n *Node) answer(c *call, out *Answer) {
	r, now := &c.reply, n.clock.Now()
	*out = Answer{Remaining: r.Remaining, RetryAfter: r.RetryAfter, ResetAfter: r.ResetAfter, Delay: r.Delay, Grant: &c.Grant}
	if a := n.find(Target{c.fingerprint, c.limit}, now); a == nil {
		return
	} else if r.RetryAfter > 0 && c.ask.Cost > 0 { // no lease can admit a cost of 0 for a key in debt
		a.decide(n, c.limit, c.ask, now, out)
	} else if v := a.view.Load(); r.RetryAfter == 0 && v.limit == c.limit {
		out.Remaining = min(out.Remaining+v.inHand(a.spent.Load(), now), c.limit.Burst)
	}
}
