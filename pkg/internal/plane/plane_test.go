//go:build unix

package plane

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// fenced returns random bytes between two pages that cannot be touched.
func fenced(t *testing.T, seed byte) []byte {
	const size = 1 << 20
	page := os.Getpagesize()
	all, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, syscall.Munmap(all)) })
	inner := all[page : page+size]
	require.NoError(t, syscall.Mprotect(inner, syscall.PROT_READ|syscall.PROT_WRITE))
	rand.NewChaCha8([32]byte{seed}).Read(inner)
	return inner
}

// place returns the bytes that a plane spans, with a margin where there is room, and where its first element is. The
// plane lies against one fence or the other, or a few bytes from the first.
func place(r *rand.Rand, memory []byte, rowReach, colReach, size int) (span []byte, first int) {
	low, length := -min(rowReach, 0)-min(colReach, 0), abs(rowReach)+abs(colReach)+size
	start := []int{0, len(memory) - length, r.IntN(vectorBytes)}[r.IntN(3)]
	from := max(start-vectorBytes, 0)
	return memory[from:min(start+length+vectorBytes, len(memory))], start - from + low
}

func checkPlanes(t *testing.T, seed uint64, layout func(r *rand.Rand, size int) (rows, cols Loop)) {
	r := rand.New(rand.NewPCG(seed, seed))
	written, read := fenced(t, 1), fenced(t, 2)
	for range 1500 {
		size := 1 << r.IntN(4)
		rows, cols := layout(r, size)
		dst, to := place(r, written, (rows.N-1)*rows.Dst, (cols.N-1)*cols.Dst, size)
		src, from := place(r, read, (rows.N-1)*rows.Src, (cols.N-1)*cols.Src, size)
		want := slices.Clone(dst)
		for i := range rows.N {
			for j := range cols.N {
				copy(want[to+i*rows.Dst+j*cols.Dst:][:size], src[from+i*rows.Src+j*cols.Src:])
			}
		}
		Copy(unsafe.Pointer(&dst[to]), unsafe.Pointer(&src[from]), rows, cols, size)
		require.True(t, bytes.Equal(want, dst), "size %d, rows %+v, cols %+v", size, rows, cols)
	}
}

func anySign(r *rand.Rand, n int) int { return n * (1 - 2*r.IntN(2)) }
func gap(r *rand.Rand) int            { return r.IntN(2) * r.IntN(20) }

func TestTransposes(t *testing.T) {
	checkPlanes(t, 1, func(r *rand.Rand, size int) (rows, cols Loop) {
		longest := []int{40, 80, 80, 300}[r.IntN(4)]
		height, width := 1+r.IntN(longest), 1+r.IntN(longest)
		return Loop{height, width*size + gap(r), size}, Loop{width, size, anySign(r, height*size+gap(r))}
	})
}

func TestSplittingChannels(t *testing.T) {
	checkPlanes(t, 2, func(r *rand.Rand, size int) (rows, cols Loop) {
		depth, pixels := 2+r.IntN(4), 1+r.IntN(200)
		return Loop{1 + r.IntN(depth), pixels*size + gap(r), anySign(r, size)}, Loop{pixels, size, depth * size}
	})
}

func TestJoiningChannels(t *testing.T) {
	checkPlanes(t, 3, func(r *rand.Rand, size int) (rows, cols Loop) {
		depth, pixels := 2+r.IntN(4), 1+r.IntN(200)
		rows = Loop{pixels, (depth + r.IntN(6)/5) * size, size}
		cols = Loop{depth, size, r.IntN(3) * anySign(r, pixels*size+gap(r))}
		return rows, cols
	})
}

func TestSkippingColumns(t *testing.T) {
	checkPlanes(t, 4, func(r *rand.Rand, size int) (rows, cols Loop) {
		step, width := (2+r.IntN(4))*size+r.IntN(8)/7, 1+r.IntN(200)
		rows = Loop{1 + r.IntN(5), width*size + gap(r), r.IntN(3) * anySign(r, width*step+gap(r))}
		return rows, Loop{width, size, step}
	})
}

func TestRunsLongerThanOneTurnOfTheKernel(t *testing.T) {
	const pixels = 300_007
	image := fenced(t, 3)[:3*pixels]
	apart, again := make([]byte, 3*pixels), make([]byte, 3*pixels)
	Copy(unsafe.Pointer(&apart[0]), unsafe.Pointer(&image[0]), Loop{3, pixels, 1}, Loop{pixels, 1, 3}, 1)
	Copy(unsafe.Pointer(&again[0]), unsafe.Pointer(&apart[0]), Loop{pixels, 3, 1}, Loop{3, 1, pixels}, 1)
	require.Equal(t, image[3*200_000+2], apart[2*pixels+200_000])
	require.True(t, bytes.Equal(image, again))
}
