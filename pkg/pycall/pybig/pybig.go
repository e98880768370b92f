// Package pybig has the codecs for math/big. It is apart from pycall so that only modules that use big integers link them.
package pybig

import (
	"math/big"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

var integers = BigInt[big.Int]{
	Parse: func(digits string) *big.Int {
		x, _ := new(big.Int).SetString(digits, 16)
		return x
	},
	Format: func(x *big.Int) string { return x.Text(16) },
}

// Int converts a big.Int.
func Int() *pycall.Codec[big.Int] { return integers.Codec() }

// IntPointer converts a *big.Int.
func IntPointer() *pycall.Codec[*big.Int] { return integers.PointerCodec() }
