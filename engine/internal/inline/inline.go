// Package inline gets the steps of a decision compiled into their caller. Calls between
// them would be a fifth of its instructions.
package inline

// Body returns f(). The compiler inlines a function literal that is called once at ten times
// the size of any other function, so one whose body is wrapped in this costs no call.
//
// It does not nest, and what generic code calls must not use it. In both cases the literal
// is left as a call, with nothing inlined in it. A test looks for that.
func Body[T any](f func() T) T { return f() }
