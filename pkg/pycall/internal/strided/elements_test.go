package strided

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

func TestStoreChangesWritesOnlyWhatDiffersAndReportsAClash(t *testing.T) {
	memory := []byte{1, 0, 2, 0, 9, 0}
	everyOther := Elements{First: unsafe.Pointer(&memory[0]), Dims: []int{3, 2}, DType: dlpack.DTypeOf[uint8]()}
	before := []byte{1, 2, 3}
	assert.False(t, everyOther.StoreChanges([]byte{1, 7, 3}, before))
	assert.Equal(t, []byte{1, 0, 7, 0, 9, 0}, memory)
	assert.True(t, everyOther.StoreChanges([]byte{1, 2, 8}, before))
	assert.Equal(t, []byte{1, 0, 7, 0, 8, 0}, memory)
}

func TestBroadcastAxesHaveNoStride(t *testing.T) {
	column := Elements{Dims: []int{3, 1, 5, 1}}
	broadcast := column.BroadcastTo([]int{2, 3, 4})
	assert.Equal(t, []int{2, 3, 4}, broadcast.Shape())
	assert.Equal(t, []int{0, 5, 0}, broadcast.Strides())
}

func TestALayoutFlattensNestedStructs(t *testing.T) {
	type point struct{ X, Y float32 }
	type particle struct {
		Velocity [2]float32
		At       point
	}
	layout := LayoutOf(reflect.TypeFor[particle](), []string{"velocity", "x", "y"})
	assert.Equal(t, "(n, 4)", layout.Shape())
	assert.Equal(t, "{velocity: float32(2,), x: float32, y: float32}", layout.Describe())
	assert.Equal(t, 12, layout.Fields[2].Offset)
	assert.Equal(t, 16, layout.Row.NBytes())

	type mixed struct {
		ID   int32
		Mass float32
	}
	assert.Zero(t, LayoutOf(reflect.TypeFor[mixed](), []string{"id", "mass"}).Row.DType)
}
