// Command byhand is an extension on package exchange that dlpackgo has not built.
package main

import "C"

import (
	"errors"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/exchange"
)

func roundTrip(object *capsule.Object) (*capsule.Object, error) {
	t, err := exchange.Import(object)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return exchange.Export(t)
}

// byhand_take returns a Tensor on an object's memory, or the exception that Python raised.
//
//export byhand_take
func byhand_take(object unsafe.Pointer) unsafe.Pointer {
	result, err := roundTrip(capsule.Borrow(object))
	if raised, ok := errors.AsType[*capsule.Error](err); ok {
		return raised.Exception().Detach()
	} else if err != nil {
		panic(err)
	}
	return result.Detach()
}

func main() {}
