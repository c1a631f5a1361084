package shard

// inlined returns f(). The compiler inlines a function literal that is called once at ten
// times the size of any other, so a function whose body is wrapped in this costs no call.
func inlined[T any](f func() T) T { return f() }
