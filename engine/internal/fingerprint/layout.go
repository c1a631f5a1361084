package fingerprint

import (
	"fmt"
	"net/netip"
	"reflect"
)

type keyKind uint8

const (
	otherKey keyKind = iota
	integerKey
	addressKey
)

// A layout is what hashing needs to know of a key type.
type layout struct {
	kind      keyKind
	addresses []uintptr // the offset of every netip.Addr in a key
}

var addressType = reflect.TypeFor[netip.Addr]()

func layoutOf(t reflect.Type) (l layout, err error) {
	if zero := reflect.Zero(t); zero.CanInt() || zero.CanUint() {
		l.kind = integerKey
	} else if t == addressType {
		l.kind = addressKey
	}
	err = l.walk(t, 0)
	return l, err
}

// walk finds the addresses in a part of a key, and refuses parts that could
// make a key look new on every call.
func (l *layout) walk(t reflect.Type, offset uintptr) error {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("%v can be NaN, which would never be limited: use an integer or a string", t)
	case reflect.Interface:
		return fmt.Errorf("%v can hold a NaN, which would never be limited: use a concrete type", t)
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			if err := l.walk(t.Elem(), offset+i*t.Elem().Size()); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return l.walkStruct(t, offset)
	}
	return nil
}

func (l *layout) walkStruct(t reflect.Type, offset uintptr) error {
	if t.ConvertibleTo(addressType) {
		l.addresses = append(l.addresses, offset)
		return nil
	}
	for field := range t.Fields() {
		if field.PkgPath == "unique" {
			return fmt.Errorf("%v changes when it is collected, which would renew its bucket: use its Value", t)
		}
		if err := l.walk(field.Type, offset+field.Offset); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}
