package wire

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

// arena is outside any stack, since a frame has it only by its address.
var arena [512]uint64

func newFrame() *Frame {
	start := uintptr(unsafe.Pointer(&arena))
	return &Frame{Free: start, End: start + unsafe.Sizeof(arena)}
}

func TestFieldsAreFoundByName(t *testing.T) {
	var dict Value
	fields := newFrame().SetFields(&dict, 3)
	fields.AddText("name", "offset")
	*fields.Add("offset") = IntValue(8)

	assert.EqualValues(t, 2, dict.Count, "the room that is left over holds no field")
	assert.Equal(t, "offset", string(dict.Field("name").Bytes()))
	assert.Equal(t, IntValue(8), *dict.Field("offset"), "a value must not pass for a key")
	assert.Equal(t, Value{Kind: KindNone}, *dict.Field("absent"))
}

func TestOnlyADictHasFields(t *testing.T) {
	var pair Value
	f := newFrame()
	items := f.SetSequence(&pair, KindTuple, 2)
	f.SetText(&items[0], "offset")
	items[1] = IntValue(8)
	assert.Equal(t, Value{Kind: KindNone}, *pair.Field("offset"))
}

func TestAFieldNeedsRoom(t *testing.T) {
	fields := newFrame().SetFields(new(Value), 1)
	fields.Add("first")
	assert.Panics(t, func() { fields.Add("second") })
}

func TestErrorsAsKeysAreOrderedByTheirDescriptions(t *testing.T) {
	var late, early Value
	f := newFrame()
	f.SetFields(&late, 1).AddText("message", "b")
	f.SetFields(&early, 1).AddText("message", "a")
	assert.Equal(t, -1, CompareKeys(&early, &late))
}
