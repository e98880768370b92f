package dlpack

import (
	"sync"
	"unsafe"
)

// copyPlane copies two loops of elements of size bytes. Byte arrays stand in for the elements
// because they need no alignment.
func copyPlane(dst, src unsafe.Pointer, rows, cols loop, size int) {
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
		for i := range rows.n {
			for j := range cols.n {
				to, from := unsafe.Add(dst, i*rows.dst+j*cols.dst), unsafe.Add(src, i*rows.src+j*cols.src)
				copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
			}
		}
	}
}

const (
	cacheLine = 64
	tileCols  = 128
	tileBytes = 1024     // read from each column of a tile
	smallTile = 32 << 10 // bytes of a plane that the first-level cache holds anyway

	// The odd number of cache lines spreads a tile's columns over every set of the cache.
	stagePitch = tileBytes + cacheLine
)

type stage [tileCols * stagePitch]byte

var stages = sync.Pool{New: func() any { return new(stage) }}

// copyTiles copies a plane, which is written along cols, in an order that suits the cache.
func copyTiles[E any](dst, src unsafe.Pointer, rows, cols loop) {
	var element E
	size := int(unsafe.Sizeof(element))
	var buffer *stage
	height, width := tileBytes/size, tileCols
	switch {
	case cols.n < 8 && rows.n > cols.n:
		// Rows as short as a pixel's channels would spend their time on entering the inner loop.
		rows, cols = cols, rows
		height, width = rows.n, 4*tileCols
	case rows.n == 1 || rows.src == 0 || abs(rows.src) >= abs(cols.src) || rows.n*cols.n*size <= smallTile:
		height, width = rows.n, cols.n
	case abs(cols.src) > cacheLine && rows.n >= 8:
		buffer = stages.Get().(*stage)
		defer stages.Put(buffer)
	}
	for i := 0; i < rows.n; i += height {
		for j := 0; j < cols.n; j += width {
			to, from := unsafe.Add(dst, i*rows.dst+j*cols.dst), unsafe.Add(src, i*rows.src+j*cols.src)
			r, c := loop{min(height, rows.n-i), rows.dst, rows.src}, loop{min(width, cols.n-j), cols.dst, cols.src}
			if buffer != nil {
				// A power-of-two stride maps all the columns of a tile to one set of the cache, where they
				// evict each other. Going through the buffer lets both sides move in long runs.
				copyRows[E](unsafe.Pointer(buffer), from, loop{c.n, stagePitch, c.src}, loop{r.n, size, r.src})
				from, r.src, c.src = unsafe.Pointer(buffer), size, stagePitch
			}
			copyRows[E](to, from, r, c)
		}
	}
}

func copyRows[E any](dst, src unsafe.Pointer, rows, cols loop) {
	var element E
	size := int(unsafe.Sizeof(element))
	for i := range rows.n {
		to, from := unsafe.Add(dst, i*rows.dst), unsafe.Add(src, i*rows.src)
		switch {
		case cols.dst != size:
			scatter[E](to, from, cols)
		case cols.src != size:
			gather(unsafe.Slice((*E)(to), cols.n), from, cols.src)
		default:
			copy(unsafe.Slice((*E)(to), cols.n), unsafe.Slice((*E)(from), cols.n))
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
func scatter[E any](dst, src unsafe.Pointer, l loop) {
	to, from := 0, 0
	for range l.n {
		*(*E)(unsafe.Add(dst, to)) = *(*E)(unsafe.Add(src, from))
		to, from = to+l.dst, from+l.src
	}
}
