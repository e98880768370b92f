package pycall

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
)

type parseError struct {
	rest    []byte
	token   string
	details map[string]any
	at      *byte
}

func (*parseError) Error() string { return "parse error" }

// lending returns the context of a call that has borrowed some bytes.
func lending(input []byte) Conv {
	c := new(Call)
	low := uintptr(unsafe.Pointer(&input[0]))
	c.Loans.Add(strided.Loan{Low: low, High: low + uintptr(len(input)), Ref: new(core.TensorRef)})
	return c.ForResult()
}

func TestAnErrorGetsCopiesOfTheLentMemoryInIt(t *testing.T) {
	input := []byte("abcdef")
	inner := &parseError{rest: input[4:], token: unsafe.String(&input[0], 2), details: map[string]any{"c": input[2:3]}}
	err := fmt.Errorf("line 1: %w", inner)
	assert.Same(t, err, withoutLoans(lending(input), err))
	clear(input)
	assert.Equal(t, &parseError{rest: []byte("ef"), token: "ab", details: map[string]any{"c": []byte("c")}}, inner)
}

func TestAnErrorThatPointsIntoLentMemoryIsNotKept(t *testing.T) {
	input := []byte("abcdef")
	assert.Nil(t, withoutLoans(lending(input), &parseError{at: &input[1]}))
}
