package exchange_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/exchange"
	py "github.com/dlpackgo/dlpackgo/pkg/internal/testdata/interpreter"
)

// exported returns a Python Tensor that is the only user of tensor's memory.
func exported(t *testing.T, tensor *dlpack.Tensor) *capsule.Object {
	py.Exec(t, "")
	defer tensor.Close()
	object, err := exchange.Export(tensor)
	require.NoError(t, err)
	t.Cleanup(func() { object.Close() })
	return object
}

func TestImportSharesABufferAndKeepsItInPlace(t *testing.T) {
	stats := py.Watch(t)
	data := py.Eval(t, "bytearray(b'abc')", nil)
	tensor, err := exchange.Import(data)
	require.NoError(t, err)
	assert.Equal(t, py.Text(t, "ctypes.addressof(ctypes.c_char.from_buffer(x))", data), fmt.Sprint(tensor.Data()))
	assert.Equal(t, py.Stats{Imports: 1}, stats())
	view, err := dlpack.MutViewOf[uint8](tensor)
	require.NoError(t, err)
	view.Fill('z')
	assert.Equal(t, "zzz", py.Text(t, "x.decode()", data))
	_, err = py.Try(t, "x.append(0)", data)
	assert.ErrorContains(t, err, "BufferError")

	tensor.Close()
	assert.Equal(t, py.Stats{}, stats())
	assert.Equal(t, "(None, 4)", py.Text(t, "x.append(0), len(x)", data))
}

func TestEachBufferFormatComesInAndGoesOut(t *testing.T) {
	for format, want := range map[string][3]string{
		"?": {"bool", "?", "True"},
		"c": {"uint8", "B", "1"},
		"b": {"int8", "b", "1"}, "B": {"uint8", "B", "1"},
		"h": {"int16", "h", "257"}, "H": {"uint16", "H", "257"},
		"i": {"int32", "i", "16843009"}, "I": {"uint32", "I", "16843009"},
		"q": {"int64", "l", "72340172838076673"}, "N": {"uint64", "L", "72340172838076673"},
		"f": {"float32", "f", "2.3694278276172396e-38"}, "d": {"float64", "d", "7.748604185489348e-304"},
	} {
		tensor, err := exchange.Import(py.Eval(t, `memoryview(b'\1' * 8).cast('`+format+`')`, nil))
		require.NoError(t, err)
		dtype, object := tensor.DType().String(), exported(t, tensor)
		assert.Equal(t, want, [3]string{dtype, py.Text(t, "memoryview(x).format", object), py.Text(t, "x[0]", object)})
	}
}

func TestAViewOfAnExportKeepsItsMemory(t *testing.T) {
	stats := py.Watch(t)
	tensor, releases := py.Foreign(t, 0)
	address := tensor.Data()
	object := exported(t, tensor)
	column := py.Eval(t, "x[::-1, 1]", object)
	object.Close()
	assert.Equal(t, fmt.Sprintf("(%d, (-2,), [4, 2])", address+3),
		py.Text(t, "x.data_ptr, x.strides, memoryview(x).tolist()", column))
	assert.Equal(t, py.Stats{Exports: 1}, stats())
	assert.EqualValues(t, 0, releases.Load())

	column.Close()
	assert.Equal(t, py.Stats{}, stats())
	assert.EqualValues(t, 1, releases.Load())
}

func TestImportAsksAnOldProducerAgainWithoutKeywords(t *testing.T) {
	py.Exec(t, `
class Old:
    def __init__(self, tensor): self.tensor, self.asked = tensor, []
    def __dlpack__(self, **keywords):
        self.asked.append(keywords)
        if keywords: raise TypeError
        return self.tensor.__dlpack__()
`)
	tensor, _ := py.Foreign(t, 0)
	address := tensor.Data()
	old := py.Eval(t, "Old(x)", exported(t, tensor))
	taken, err := exchange.Import(old)
	require.NoError(t, err)
	defer taken.Close()
	assert.Equal(t, "[{'max_version': (1, 3)}, {}]", py.Text(t, "x.asked", old))
	assert.Equal(t, address, taken.Data())
	assert.True(t, taken.ReadOnly())
}

func TestAnExportCopiesOnlyForAReason(t *testing.T) {
	tensor, _ := py.Foreign(t, dlpack.ReadOnly)
	address := tensor.Data()
	object := exported(t, tensor)
	for keywords, copies := range map[string]int{
		"max_version=(1, 3)":                   0,
		"max_version=(1, 3), dl_device=(1, 0)": 0,
		"max_version=(1, 3), copy=True":        1,
		"":                                     1,
	} {
		stats := py.Watch(t)
		taken, err := capsule.Consume(py.Eval(t, "x.__dlpack__("+keywords+")", object), true)
		require.NoError(t, err)
		assert.Equal(t, copies, stats().Copies, keywords)
		assert.Equal(t, copies == 0, taken.Data() == address, keywords)
		taken.Close()
	}
	_, err := py.Try(t, "x.__dlpack__(copy=False)", object)
	assert.EqualError(t, err, "ExchangeError: Tensor.__dlpack__(): a copy is needed because the tensor is "+
		"read-only, which a legacy capsule cannot say, and copy=False forbids it")
}

func TestATorchWithoutATableGetsACopyOfWhatItCannotTake(t *testing.T) {
	tensor, _ := py.Foreign(t, 0)
	object, stats := exported(t, tensor), py.Watch(t)
	assert.Equal(t, "True", py.Text(t, "x._for_torch(object, 'w').data_ptr == x.data_ptr", object))
	assert.Equal(t, 0, stats().Copies)
	assert.Equal(t, "[[3, 4], [1, 2]]", py.Text(t, "memoryview(x[::-1]._for_torch(object, 'w')).tolist()", object))
	assert.Equal(t, 1, stats().Copies)
}

func TestBorrowEndsWithItsCallback(t *testing.T) {
	stats := py.Watch(t)
	var lent *dlpack.Tensor
	err := exchange.Borrow(py.Eval(t, "b'ab'", nil), func(tensor *dlpack.Tensor) error {
		lent = tensor
		assert.Equal(t, py.Stats{Imports: 1}, stats())
		return assert.AnError
	})
	assert.Equal(t, assert.AnError, err)
	assert.True(t, lent.Closed())
	assert.Equal(t, py.Stats{}, stats())
}

func TestOurOwnTableAllocatesAndTakes(t *testing.T) {
	tensor, _ := py.Foreign(t, 0)
	like := exported(t, tensor)
	stats := py.Watch(t)
	made, err := exchange.AllocateLike(like, dlpack.DTypeOf[int16](), dlpack.Host, 2, 3)
	require.NoError(t, err)
	object, err := exchange.ExportLike(like, made)
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("(%d, (2, 3), 'h')", made.Data()),
		py.Text(t, "x.data_ptr, x.shape, memoryview(x).format", object))
	made.Close()
	object.Close()
	assert.Equal(t, py.Stats{}, stats())
}

func TestWhatHasNoProtocolOrNoTable(t *testing.T) {
	number := py.Eval(t, "1", nil)
	_, err := exchange.Import(number)
	assert.EqualError(t, err, "NotATensorError: exchange.Import: want an object with __dlpack__, a DLPack capsule "+
		"or a buffer, got int; pass numpy.asarray(x)")
	_, err = exchange.CurrentStream(number, dlpack.Host)
	assert.ErrorIs(t, err, exchange.ErrNoTable)

	tensor, releases := py.Foreign(t, 0)
	_, err = exchange.ExportLike(number, tensor)
	assert.ErrorIs(t, err, exchange.ErrNoTable)
	tensor.Close()
	assert.EqualValues(t, 1, releases.Load())
}
