package pyiter

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
)

func overwriteWith[T any](to *T, from T) {
	overwrite(pycall.Conv{}, reflect.ValueOf(to).Elem(), reflect.ValueOf(&from).Elem())
}

func TestOverwritingKeepsTheMemoryOfRowsWhoseLengthStays(t *testing.T) {
	first, second := []int{1, 2}, []int{3}
	rows := [][]int{first, second}
	overwriteWith(&rows, [][]int{{5, 6}, {7, 8}})
	assert.Equal(t, [][]int{{5, 6}, {7, 8}}, rows)
	assert.Equal(t, []int{5, 6}, first)
	assert.Equal(t, []int{3}, second)
}

func TestOverwritingAMapChangesItInPlace(t *testing.T) {
	stays := []int{1}
	original := map[string][]int{"stays": stays, "goes": {2}}
	m := original
	overwriteWith(&m, map[string][]int{"stays": {9}, "comes": {3}})
	assert.Equal(t, map[string][]int{"stays": {9}, "comes": {3}}, original)
	assert.Equal(t, []int{9}, stays)
}

func TestOverwritingReplacesAPointerToAGoObject(t *testing.T) {
	type object struct{ n int }
	old, other := &object{1}, &object{2}
	pointer := old
	overwriteWith(&pointer, other)
	assert.Same(t, other, pointer)
	assert.Equal(t, 1, old.n)
}
