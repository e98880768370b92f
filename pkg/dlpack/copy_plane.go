package dlpack

import "unsafe"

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

func copyTiles[E any](dst, src unsafe.Pointer, rows, cols loop) {
	if rows.n == 1 || abs(rows.src) >= abs(cols.src) {
		copyRows[E](dst, src, rows, cols)
		return
	}
	const tile = 32
	for i := 0; i < rows.n; i += tile {
		for j := 0; j < cols.n; j += tile {
			copyRows[E](unsafe.Add(dst, i*rows.dst+j*cols.dst), unsafe.Add(src, i*rows.src+j*cols.src),
				loop{min(tile, rows.n-i), rows.dst, rows.src}, loop{min(tile, cols.n-j), cols.dst, cols.src})
		}
	}
}

func copyRows[E any](dst, src unsafe.Pointer, rows, cols loop) {
	for i := range rows.n {
		to, from := i*rows.dst, i*rows.src
		for range cols.n {
			*(*E)(unsafe.Add(dst, to)) = *(*E)(unsafe.Add(src, from))
			to, from = to+cols.dst, from+cols.src
		}
	}
}
