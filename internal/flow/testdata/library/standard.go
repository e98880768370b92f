// Package library passes its arguments to the standard library and to gonum.
package library

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"container/heap"
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
)

var (
	anything any
	pool     sync.Pool
	registry sync.Map
	current  atomic.Value
	latest   atomic.Pointer[[]float64]
	recent   = list.New()
	word     = regexp.MustCompile(`\w+`)
)

// want x:kept
func Pooled(x []float64) { pool.Put(&x) }

// want x:kept
func SyncMap(x []float64) { registry.Store("x", x) }

// want x:kept
func AtomicValue(x []float64) { current.Store(x) }

// want x:kept
func AtomicPointer(x []float64) { latest.Store(&x) }

// want x:written
func AtomicAdd(x []int64) { atomic.AddInt64(&x[0], 1) }

// want a:kept
func List(a, b []float64) {
	recent.PushBack(a)
	list.New().PushBack(b)
}

// want a:written b:written c:written
func Sorts(a, b, c []float64) {
	sort.Float64s(a)
	sort.Slice(b, func(i, j int) bool { return b[i] < b[j] })
	slices.Sort(c)
}

func Argsort(x []float64) []int {
	order := make([]int, len(x))
	sort.Slice(order, func(i, j int) bool { return x[order[i]] < x[order[j]] })
	return order
}

type rowHeap [][]float64

func (h rowHeap) Len() int           { return len(h) }
func (h rowHeap) Less(i, j int) bool { return h[i][0] < h[j][0] }
func (h rowHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *rowHeap) Push(v any)        { *h = append(*h, v.([]float64)) }
func (h *rowHeap) Pop() any          { return (*h)[len(*h)-1] }

// want rows:r0
func Smallest(rows [][]float64) []float64 {
	var h rowHeap
	for _, row := range rows {
		heap.Push(&h, row)
	}
	sort.Slice(h, h.Less)
	return heap.Pop(&h).([]float64)
}

// want x:written
func Shuffle(x []float64) { rand.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] }) }

func Searches(a, b []byte) bool {
	anything = bytes.Repeat(a, 2)
	anything = bytes.Join([][]byte{a, b}, nil)
	return bytes.Equal(a, b) || bytes.Contains(a, b) || bytes.Count(a, b) > bytes.IndexByte(a, 0) || word.Match(a)
}

// want b:r0
func Split(b []byte) [][]byte { return bytes.Fields(bytes.TrimSpace(b)) }

// want b:kept
func Matches(b []byte) { anything = word.FindAllSubmatch(b, -1)[0][0] }

func Encodings(b []byte) string {
	return hex.EncodeToString(b) + base64.StdEncoding.EncodeToString(b) + hex.Dump(b)
}

// want dst:written
func HexDecode(dst, src []byte) (int, error) { return hex.Decode(dst, src) }

func Hashes(b []byte) ([32]byte, uint32, []byte) {
	h, f, c := sha256.New(), fnv.New64a(), crc32.NewIEEE()
	io.MultiWriter(h, f, c).Write(b)
	return sha256.Sum256(b), crc32.ChecksumIEEE(b), h.Sum(nil)
}

func Buffered(b []byte) ([]byte, string) {
	var buf bytes.Buffer
	var text strings.Builder
	buf.Write(b)
	text.Write(b)
	os.Stdout.Write(b)
	return buf.Bytes(), text.String()
}

// want b:written
func BufferOver(b []byte) { fmt.Fprint(bytes.NewBuffer(b[:0]), 1) }

// want b:r0
func Reader(b []byte) io.Reader { return bufio.NewReader(bytes.NewReader(b)) }

// want b:written
func ReadInto(r io.Reader, b []byte) (int, error) { return io.ReadFull(r, b) }

func Lines(b []byte) (lines []string) {
	for s := bufio.NewScanner(bytes.NewReader(b)); s.Scan(); {
		lines = append(lines, s.Text())
	}
	return lines
}

func CSV(b []byte) ([][]string, error) { return csv.NewReader(bytes.NewReader(b)).ReadAll() }

func Gzip(b []byte) ([]byte, error) {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	w.Write(b)
	w.Close()
	r, err := gzip.NewReader(bytes.NewReader(b))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func Format(x []float64) (string, error) { return fmt.Sprint(x), fmt.Errorf("bad input %v", x) }

type inputError struct{ input []float64 }

func (e inputError) Error() string { return fmt.Sprint("bad input ", e.input) }

// want x:r0
func WrappedError(x []float64) error { return fmt.Errorf("solving: %w", inputError{x}) }

type nosy []float64

func (n nosy) String() string {
	anything = n
	return ""
}

// want x:kept
func NosyStringer(x []float64) string { return fmt.Sprint(struct{ Field nosy }{x}) }

// want x:written
func Binary(b []byte, x []float64) error {
	return binary.Read(bytes.NewReader(b), binary.LittleEndian, x)
}

func JSON(b []byte, x []float64) (v map[string]any, out []byte) {
	json.Unmarshal(b, &v)
	json.NewDecoder(bytes.NewReader(b)).Decode(&v)
	out, _ = json.Marshal(x)
	return v, out
}

func DecodePNG(b []byte) (image.Image, error) { return png.Decode(bytes.NewReader(b)) }

func DecodeAny(b []byte) (image.Image, string, error) { return image.Decode(bytes.NewReader(b)) }

func EncodeImages(img image.Image) []byte {
	var buf bytes.Buffer
	png.Encode(&buf, img)
	jpeg.Encode(&buf, img, nil)
	return buf.Bytes()
}

// want dst:written
func Draw(dst draw.Image, src image.Image) {
	draw.Draw(dst, dst.Bounds(), src, image.Point{}, draw.Over)
}

func ToGray(src image.Image) *image.Gray {
	dst := image.NewGray(src.Bounds())
	dst.Set(0, 0, color.GrayModel.Convert(src.At(0, 0)))
	draw.Draw(dst, dst.Bounds(), src, image.Point{}, draw.Src)
	return dst
}

// want img:r0
func Crop(img *image.NRGBA) image.Image { return img.SubImage(image.Rect(0, 0, 1, 1)) }

// want img:kept
func Pixels(img image.Image) {
	if gray, ok := img.(*image.Gray); ok {
		anything = gray.Pix
	}
}

type cause struct{ x []float64 }

func (*cause) Error() string { return "cause" }

// This has the type of a CancelCauseFunc, and keeps nothing.
var _ = func(error) {}

var fromCause []float64

// want x:kept,written
func CancelCause(x []float64) {
	c, cancel := context.WithCancelCause(context.Background())
	cancel(&cause{x})
	fromCause = context.Cause(c).(*cause).x
}
