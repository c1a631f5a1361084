package atomic

type integer[T int32 | int64 | uint32 | uint64] struct{ word[T] }

func (i *integer[T]) Add(delta T) T { return i.set(i.Load() + delta) }
func (i *integer[T]) Sub(delta T) T { return i.Add(-delta) }
func (i *integer[T]) Inc() T        { return i.Add(1) }
func (i *integer[T]) Dec() T        { return i.Sub(1) }

type (
	// Int32 is a stepped int32.
	Int32 = integer[int32]
	// Int64 is a stepped int64.
	Int64 = integer[int64]
	// Uint32 is a stepped uint32.
	Uint32 = integer[uint32]
	// Uint64 is a stepped uint64.
	Uint64 = integer[uint64]
	// Bool is a stepped bool.
	Bool struct{ word[bool] }
	// Pointer is a stepped *T.
	Pointer[T any] struct{ word[*T] }
)

// Toggle negates the value, and returns the old one.
func (b *Bool) Toggle() (old bool) { return !b.set(!b.Load()) }

// NewInt32 returns an Int32 that holds value.
func NewInt32(value int32) *Int32 { return &Int32{word[int32]{value: value}} }

// NewInt64 returns an Int64 that holds value.
func NewInt64(value int64) *Int64 { return &Int64{word[int64]{value: value}} }

// NewUint32 returns a Uint32 that holds value.
func NewUint32(value uint32) *Uint32 { return &Uint32{word[uint32]{value: value}} }

// NewUint64 returns a Uint64 that holds value.
func NewUint64(value uint64) *Uint64 { return &Uint64{word[uint64]{value: value}} }

// NewBool returns a Bool that holds value.
func NewBool(value bool) *Bool { return &Bool{word[bool]{value: value}} }

// NewPointer returns a Pointer that holds value.
func NewPointer[T any](value *T) *Pointer[T] { return &Pointer[T]{word[*T]{value: value}} }
