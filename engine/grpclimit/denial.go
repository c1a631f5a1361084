package grpclimit

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// pushback returns the trailer that a retry policy obeys, but only if no header was sent before it.
func pushback(d *engine.Decision) metadata.MD {
	const never = -1
	wait := gates.RoundUp(d.RetryAfter, time.Millisecond)
	if wait == 0 || wait > math.MaxInt32 { // which is all that some clients can read
		wait = never
	}
	return metadata.MD{"grpc-retry-pushback-ms": {strconv.FormatInt(wait, 10)}}
}

func denial(d *engine.Decision) error {
	code, cause := codes.ResourceExhausted, " is used up"
	switch d.Reason {
	case engine.NeverFits:
		cause = " never admits a cost this high"
	case engine.TableFull, engine.Unavailable:
		code, cause = codes.Unavailable, " cannot be checked for now"
	case engine.NegativeCost:
		code, cause = codes.Internal, " was given a negative cost"
	case engine.InvalidLimit:
		code, cause = codes.Internal, " is invalid"
	}
	s := status.New(code, "the rate limit "+strconv.Quote(cmp.Or(d.Name, "default"))+cause)
	if d.RetryAfter > 0 {
		s, _ = s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(d.RetryAfter)}) // it fails only for OK
	}
	return s.Err()
}
