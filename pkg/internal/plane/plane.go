// Package plane copies two axes of strided elements, with vector instructions where the layout suits them. It is apart
// from package dlpack because a package that uses cgo can have no assembly.
package plane

import (
	"sync"
	"unsafe"
)

// A Loop is one axis of a copy: its length, and its strides in bytes.
type Loop struct{ N, Dst, Src int }

// Copy copies two loops of elements of size bytes. cols is the loop that writes closest together, and both write
// forwards. Bytes of src that lie between elements may be read, but none before the first or after the last.
func Copy(dst, src unsafe.Pointer, rows, cols Loop, size int) {
	if !hasVectors || size > 8 || size&(size-1) != 0 || !copyChannels(dst, src, rows, cols, size) {
		copyElements(dst, src, rows, cols, size)
	}
}

// In copyElements, byte arrays stand in for the elements because they need no alignment.
func copyElements(dst, src unsafe.Pointer, rows, cols Loop, size int) {
	switch size {
	case 1:
		copyTiles[[1]byte](dst, src, rows, cols)
	case 2:
		copyTiles[[2]byte](dst, src, rows, cols)
	case 3:
		copyTiles[[3]byte](dst, src, rows, cols)
	case 4:
		copyTiles[[4]byte](dst, src, rows, cols)
	case 8:
		copyTiles[[8]byte](dst, src, rows, cols)
	case 16:
		copyTiles[[16]byte](dst, src, rows, cols)
	default:
		for i := range rows.N {
			for j := range cols.N {
				to, from := unsafe.Add(dst, i*rows.Dst+j*cols.Dst), unsafe.Add(src, i*rows.Src+j*cols.Src)
				copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
			}
		}
	}
}

// LongRun is how many neighbouring bytes must be read at a time for memory to reach its speed.
const LongRun = 1024

const (
	cacheLine = 64
	tileCols  = 128
	tileBytes = LongRun  // read from each column of a tile
	smallTile = 32 << 10 // bytes of a plane that the first-level cache holds anyway

	// The odd number of cache lines spreads a tile's columns over every set of the cache.
	stagePitch = tileBytes + cacheLine
)

type stage [tileCols * stagePitch]byte

var stages = sync.Pool{New: func() any { return new(stage) }}

// copyTiles copies a plane, which is written along cols, in an order that suits the cache.
func copyTiles[E any](dst, src unsafe.Pointer, rows, cols Loop) {
	var element E
	size := int(unsafe.Sizeof(element))
	var buffer *stage
	height, width := tileBytes/size, tileCols
	switch {
	case cols.N < 8 && rows.N > cols.N:
		// Rows as short as a pixel's channels would spend their time on entering the inner loop.
		rows, cols = cols, rows
		height, width = rows.N, 4*tileCols
	case rows.N == 1 || rows.Src == 0 || abs(rows.Src) >= abs(cols.Src) || rows.N*cols.N*size <= smallTile:
		height, width = rows.N, cols.N
	case abs(cols.Src) > cacheLine && rows.N >= 8:
		buffer = stages.Get().(*stage)
		defer stages.Put(buffer)
	}
	for i := 0; i < rows.N; i += height {
		for j := 0; j < cols.N; j += width {
			to, from := unsafe.Add(dst, i*rows.Dst+j*cols.Dst), unsafe.Add(src, i*rows.Src+j*cols.Src)
			r, c := Loop{min(height, rows.N-i), rows.Dst, rows.Src}, Loop{min(width, cols.N-j), cols.Dst, cols.Src}
			if buffer != nil {
				// A power-of-two stride maps all the columns of a tile to one set of the cache, where they
				// evict each other. Going through the buffer lets both sides move in long runs.
				fill[E](buffer, from, r, c)
				from = unsafe.Pointer(buffer)
				r.Src, c.Src = size, stagePitch
			}
			if hasVectors && r.Src == size && c.Dst == size && size <= 8 && size != 3 {
				transpose[E](to, from, r, c)
			} else {
				copyRows[E](to, from, r, c)
			}
		}
	}
}

// fill copies each column of a tile into a run of its own.
func fill[E any](buffer *stage, src unsafe.Pointer, rows, cols Loop) {
	// How many columns to prefetch ahead. The processor's own prefetcher cannot foresee a jump to another page.
	const ahead = 4
	var element E
	size := int(unsafe.Sizeof(element))
	for j := range cols.N {
		if rows.Src == size {
			prefetch(src, (j+ahead)*cols.Src, rows.N*size)
		}
		to, from := unsafe.Pointer(&buffer[j*stagePitch]), unsafe.Add(src, j*cols.Src)
		copyRows[E](to, from, Loop{N: 1}, Loop{rows.N, size, rows.Src})
	}
}

// transpose is copyRows for a tile that is read along its rows and written along its columns, both without gaps.
func transpose[E any](dst, src unsafe.Pointer, rows, cols Loop) {
	var element E
	size := int(unsafe.Sizeof(element))
	strip, block := laneBytes/size, vectorBytes/size
	height, width := rows.N&^(strip-1), cols.N&^(block-1)
	for i := 0; i < height && width > 0; i += strip {
		transposeStrip(unsafe.Add(dst, i*rows.Dst), unsafe.Add(src, i*size), rows.Dst, cols.Src, width/block, size)
	}
	if width < cols.N {
		to, from := unsafe.Add(dst, width*size), unsafe.Add(src, width*cols.Src)
		copyRows[E](to, from, Loop{height, rows.Dst, size}, Loop{cols.N - width, size, cols.Src})
	}
	if height < rows.N {
		to, from := unsafe.Add(dst, height*rows.Dst), unsafe.Add(src, height*size)
		copyRows[E](to, from, Loop{rows.N - height, rows.Dst, size}, cols)
	}
}

func copyRows[E any](dst, src unsafe.Pointer, rows, cols Loop) {
	var element E
	size := int(unsafe.Sizeof(element))
	for i := range rows.N {
		to, from := unsafe.Add(dst, i*rows.Dst), unsafe.Add(src, i*rows.Src)
		switch {
		case cols.Dst != size:
			scatter[E](to, from, cols)
		case cols.Src != size:
			gather(unsafe.Slice((*E)(to), cols.N), from, cols.Src)
		default:
			copy(unsafe.Slice((*E)(to), cols.N), unsafe.Slice((*E)(from), cols.N))
		}
	}
}

// The inner loops count in offsets because a pointer that steps past its allocation, even unused,
// can crash the garbage collector. They stay out of line to have the registers to themselves.

//go:noinline
func gather[E any](dst []E, src unsafe.Pointer, stride int) {
	i, from := 0, 0
	for ; i+4 <= len(dst); i, from = i+4, from+4*stride {
		to, p := (*[4]E)(unsafe.Pointer(&dst[i])), unsafe.Add(src, from)
		to[0] = *(*E)(p)
		to[1] = *(*E)(unsafe.Add(p, stride))
		to[2] = *(*E)(unsafe.Add(p, 2*stride))
		to[3] = *(*E)(unsafe.Add(p, 3*stride))
	}
	for ; i < len(dst); i, from = i+1, from+stride {
		dst[i] = *(*E)(unsafe.Add(src, from))
	}
}

//go:noinline
func scatter[E any](dst, src unsafe.Pointer, l Loop) {
	to, from := 0, 0
	for range l.N {
		*(*E)(unsafe.Add(dst, to)) = *(*E)(unsafe.Add(src, from))
		to, from = to+l.Dst, from+l.Src
	}
}

func abs(n int) int { return max(n, -n) }
