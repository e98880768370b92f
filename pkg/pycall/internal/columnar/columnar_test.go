package columnar

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

type point struct {
	X     int16
	IsSet bool
}

type everything struct {
	Name  *string
	Data  []byte
	Sum   [3]byte
	When  *time.Time
	Took  time.Duration
	At    point
	Near  []*point
	Words [][]string
	Pair  [2]float32
}

func init() {
	FieldNames = map[string][]string{
		"X IsSet": {"x", "is_set"},
		"Name Data Sum When Took At Near Words Pair": {
			"name", "data", "sum", "when", "took", "at", "near", "words", "pair",
		},
	}
}

func typeOf[T any]() *Type { return TypeOf(reflect.TypeFor[T]()) }

func slotsOf[T any](s []T) Slots {
	return Slots{unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(*new(T))}
}

func newDecoding() *Decoding {
	return &Decoding{Location: func(string) *time.Location { return time.UTC }}
}

// built returns a builder's array, which lasts until the test ends.
func built(t *testing.T, b *Builder) *wire.ArrowData {
	a := &wire.ArrowData{Format: b.Format(), Name: b.Name, Length: b.Length, NullCount: b.NullCount}
	for _, buffer := range b.TakeBuffers() {
		a.Buffers = append(a.Buffers, nil)
		if buffer != nil {
			a.Buffers[len(a.Buffers)-1] = unsafe.Pointer(core.At[byte](buffer.Data()))
			t.Cleanup(func() { buffer.Close() })
		}
	}
	for _, child := range b.Children {
		a.Children = append(a.Children, built(t, child))
	}
	return a
}

func arrayOf[T any](t *testing.T, layout Layout, values ...T) *wire.ArrowData {
	b := NewBuilder(typeOf[T](), layout)
	defer b.Release()
	_, err := b.Append(slotsOf(values), len(values))
	require.NoError(t, err)
	return built(t, b)
}

func decoded[T any](a *wire.ArrowData) ([]T, error) {
	decoder, err := newDecoding().NewDecoder(typeOf[T](), a)
	if err != nil {
		return nil, err
	}
	values := make([]T, a.Length)
	done, err := decoder.Decode(0, a.Length, slotsOf(values), nil)
	return values[:done], err
}

func randomRow(r *rand.Rand) *everything {
	if r.IntN(5) == 0 {
		return nil
	}
	word := func() string { return strings.Repeat("é", r.IntN(3)*r.IntN(400)) }
	row := &everything{
		Data: []byte(word()), Sum: [3]byte{1, byte(r.Int()), 3}, Took: time.Duration(r.Int64()),
		At: point{int16(r.Int()), r.IntN(2) == 0}, Near: []*point{}, Words: [][]string{},
		Pair: [2]float32{r.Float32(), 2},
	}
	if r.IntN(2) == 0 {
		row.Name = new(word())
		row.When = new(time.Unix(0, r.Int64()-r.Int64()).UTC())
	}
	for range r.IntN(3) {
		row.Near = append(row.Near, nil, &point{7, true})
		row.Words = append(row.Words, []string{word(), word()})
	}
	return row
}

func TestRowsComeBackWholeFromAnySlice(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := make([]*everything, 1+r.IntN(60))
		for i := range rows {
			rows[i] = randomRow(r)
		}
		a := arrayOf(t, Layout{IsLarge: seed%2 == 0}, rows...)
		a.Offset = r.IntN(len(rows))
		a.Length -= a.Offset
		got, err := decoded[*everything](a)
		require.NoError(t, err)
		require.Equal(t, rows[a.Offset:], got, "seed %d", seed)
	}
}

func TestDecodedTextIsACopyThatCannotGrowIntoItsNeighbour(t *testing.T) {
	a := arrayOf(t, Layout{}, []byte("ab"), []byte("cd"))
	texts, err := decoded[string](a)
	require.NoError(t, err)
	data, err := decoded[[]byte](a)
	require.NoError(t, err)
	clear(unsafe.Slice((*byte)(a.Buffer(2)), 4))
	assert.Equal(t, []string{"ab", "cd"}, texts)
	assert.Equal(t, [][]byte{[]byte("abx"), []byte("cd")}, [][]byte{append(data[0], 'x'), data[1]})
}

func TestANullIsSkippedOrNilOrAnError(t *testing.T) {
	a := arrayOf(t, Layout{}, new([]byte("a")), nil)
	data, err := decoded[[]byte](a)
	require.NoError(t, err)
	assert.Equal(t, [][]byte{{'a'}, nil}, data)

	texts, err := decoded[string](a)
	assert.Equal(t, []string{"a"}, texts)
	assert.ErrorContains(t, err, "want str, got a null")

	decoder, err := newDecoding().NewDecoder(typeOf[[]byte](), a)
	require.NoError(t, err)
	isSkipped := make([]bool, 2)
	_, err = decoder.Decode(0, 2, slotsOf(data), isSkipped)
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true}, isSkipped)
}

func TestNumbersAreNeverConverted(t *testing.T) {
	_, err := decoded[int64](arrayOf(t, Layout{}, int32(1)))
	assert.Equal(t, &Mismatch{Want: "int64", Got: "int32"}, err)
	assert.ErrorIs(t, err, dlpack.ErrDType)
}

func TestWhatArrowCannotHoldIsAnErrorUnlessItMayBeANull(t *testing.T) {
	halves := []string{"a", "é"[:1], "é"[1:], "b"} // which are UTF-8 only together
	strict := NewBuilder(typeOf[string](), Layout{})
	defer strict.Release()
	done, err := strict.Append(slotsOf(halves), len(halves))
	assert.Equal(t, 1, done)
	assert.ErrorContains(t, err, "not UTF-8")

	texts, err := decoded[*string](arrayOf(t, Layout{IsLenient: true}, halves...))
	require.NoError(t, err)
	assert.Equal(t, []*string{new("a"), nil, nil, new("b")}, texts)

	last := time.Unix(0, math.MaxInt64).UTC()
	times, err := decoded[*time.Time](arrayOf(t, Layout{IsLenient: true}, last, last.Add(1), time.Time{}))
	require.NoError(t, err)
	assert.Equal(t, []*time.Time{&last, nil, nil}, times)
}

func TestSmallOffsetsDoNotWrapAround(t *testing.T) {
	b := NewBuilder(typeOf[[]bool](), Layout{})
	defer b.Release()
	require.NoError(t, b.endRow(math.MaxInt32))
	assert.ErrorContains(t, b.endRow(math.MaxInt32+1), "32-bit offsets")
}

func TestFieldsMatchByExactAndThenByLooseNames(t *testing.T) {
	for want, names := range [][]string{{"is_set", "IsSet"}, {"x", "IsSet"}} {
		index, err := IndexOfName(names, "is_set")
		require.NoError(t, err)
		assert.Equal(t, want, index)
	}
	for _, names := range [][]string{{"x", "x"}, {"X", "_x"}} {
		_, err := IndexOfName(names, "x")
		assert.ErrorContains(t, err, "could both be 'x'")
	}
}

func TestADigestSeesEveryWrite(t *testing.T) {
	rows := []everything{{Name: new("a"), Data: []byte{1}, Near: []*point{{}}, Words: [][]string{{"a"}}}}
	digest := func() uint64 { return typeOf[everything]().Digest(slotsOf(rows), 1) }
	for i, write := range []func(){
		func() { rows[0].Took++ },
		func() { *rows[0].Name = "bb" },
		func() { rows[0].Data[0]++ },
		func() { rows[0].Near[0].X++ },
		func() { rows[0].Words[0][0] = "" },
	} {
		before := digest()
		require.Equal(t, before, digest())
		write()
		assert.NotEqual(t, before, digest(), "write %d", i)
	}
}
