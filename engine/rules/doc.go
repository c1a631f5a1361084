// Package rules makes a gate of a YAML file that says which requests count against which limits.
//
//	exempt:
//	  path: /healthz
//	rules:
//	  - name: login
//	    match: {method: POST, path: /login}
//	    limit: 5/m sliding-log
//	  - name: api
//	    key: header:X-API-Key
//	    limit: 100/m
//
// Every rule that matches a request applies to it, as a layer: all are charged, or none.
// docs/rules.md has the format.
//
// A gateway needs only [New], whose [Set] it gives to [httplimit.Middleware] or to grpclimit, and
// perhaps [Set.Reload] and [Set.Save]. The rest is for tools. [Set.Rules] gives each rule's limiter,
// for metrics or to look up a key. [Set.Matches], [Set.Take] and [Set.Reads] match requests now
// and charge them later, as a replay of a log does.
package rules
