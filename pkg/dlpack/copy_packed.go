package dlpack

import "unsafe"

// copyPacked copies elements that do not fill whole bytes, low bits first. Bits of dst that belong
// to no element keep their values.
func copyPacked(dst, src operand, shape []int, width int) {
	rank := len(shape)
	to, from := measure(shape, dst.strides[:rank]), measure(shape, src.strides[:rank])
	if to.Contiguous && from.Contiguous {
		bytes, bits := bitPosition(to.Size, width)
		copy(unsafe.Slice((*byte)(dst.first), bytes), unsafe.Slice((*byte)(src.first), bytes))
		copyBits(dst.first, src.first, bytes, 0, bytes, 0, bits)
		return
	}
	copyPackedAxes(dst, src, shape, 0, 0, 0, width)
}

func copyPackedAxes(dst, src operand, shape []int, axis, to, from, width int) {
	if axis == len(shape) {
		dstByte, dstBit := bitPosition(to, width)
		srcByte, srcBit := bitPosition(from, width)
		copyBits(dst.first, src.first, dstByte, dstBit, srcByte, srcBit, width)
		return
	}
	for i := range shape[axis] {
		copyPackedAxes(dst, src, shape, axis+1, to+i*dst.strides[axis], from+i*src.strides[axis], width)
	}
}

// bitPosition locates an element, which may lie before the first, without overflowing on the way.
func bitPosition(index, width int) (byteOffset, bit int) {
	rest := index & 7 * width
	return index>>3*width + rest>>3, rest & 7
}

func copyBits(dst, src unsafe.Pointer, dstByte, dstBit, srcByte, srcBit, count int) {
	for count > 0 {
		n := min(count, 8-dstBit&7, 8-srcBit&7)
		mask := byte(1<<n - 1)
		value := *(*byte)(unsafe.Add(src, srcByte+srcBit>>3)) >> (srcBit & 7) & mask
		to := (*byte)(unsafe.Add(dst, dstByte+dstBit>>3))
		*to = *to&^(mask<<(dstBit&7)) | value<<(dstBit&7)
		dstBit += n
		srcBit += n
		count -= n
	}
}
