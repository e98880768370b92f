package half

// A Format says what the 16 bits of a number mean.
type Format int

const (
	Float16 Format = iota
	BFloat16
)

const (
	// block is how many elements a kernel converts in one step.
	block = 16

	// The runtime cannot interrupt assembly, so a kernel gets no more elements than this at a time. The functions for
	// one chunk stay out of line, since a goroutine checks for an interruption on entering a function.
	chunk = 32 << 10
)

// Widen sets each element of dst to the value of that of src, which is as long.
func (f Format) Widen(dst []float32, src []uint16) {
	for start := 0; start < len(src); start += chunk {
		end := min(start+chunk, len(src))
		f.widenChunk(dst[start:end], src[start:end])
	}
}

// Narrow sets each element of dst to the rounded value of that of src, which is as long.
func (f Format) Narrow(dst []uint16, src []float32) {
	for start := 0; start < len(src); start += chunk {
		end := min(start+chunk, len(src))
		f.narrowChunk(dst[start:end], src[start:end])
	}
}

//go:noinline
func (f Format) widenChunk(dst []float32, src []uint16) {
	done := 0
	if blocks := len(src) / block; hasVectors && blocks > 0 {
		if f == Float16 {
			widenFloat16Blocks(&dst[0], &src[0], blocks)
		} else {
			widenBFloat16Blocks(&dst[0], &src[0], blocks)
		}
		done = blocks * block
	}
	f.widenPlainly(dst[done:], src[done:])
}

//go:noinline
func (f Format) narrowChunk(dst []uint16, src []float32) {
	done := 0
	if blocks := len(src) / block; hasVectors && blocks > 0 {
		if f == Float16 {
			narrowFloat16Blocks(&dst[0], &src[0], blocks)
		} else {
			narrowBFloat16Blocks(&dst[0], &src[0], blocks)
		}
		done = blocks * block
	}
	f.narrowPlainly(dst[done:], src[done:])
}

func (f Format) widenPlainly(dst []float32, src []uint16) {
	for i, bits := range src {
		if f == Float16 {
			dst[i] = WidenFloat16(bits)
		} else {
			dst[i] = WidenBFloat16(bits)
		}
	}
}

func (f Format) narrowPlainly(dst []uint16, src []float32) {
	for i, value := range src {
		if f == Float16 {
			dst[i] = NarrowFloat16(value)
		} else {
			dst[i] = NarrowBFloat16(value)
		}
	}
}
