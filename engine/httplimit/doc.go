// Package httplimit enforces a limit on HTTP requests. It has three parts:
//
//   - [Middleware] guards a handler. It tells clients their limit in headers, and answers a denial
//     with 429, Retry-After and a problem body.
//   - [By] says whose limit a request counts against: its [Address], a [Header], its [Route], any
//     other [Part], or several together. Behind a proxy, use [NewClients] and [Clients.By]: no
//     forwarding header is believed otherwise.
//   - [Transport] is the other side: it paces a client's calls to a third party.
//
// Middleware and Transport take an [engine.Gate], and so work alike with a limiter, layers or a rule
// file, alone or in a fleet. docs/gateways.md has the details.
package httplimit
