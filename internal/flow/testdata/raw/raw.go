// Package raw has functions that use the whole slice under their first argument, and whose names say so, and others.
package raw

import (
	"image"
	"image/draw"

	"gonum.org/v1/gonum/mat"
)

func RawDense(a, b *mat.Dense) float64 { return a.RawMatrix().Data[0] + b.At(0, 0) }

func RawMatrixer(a mat.Matrix) int { return len(a.(mat.RawMatrixer).RawMatrix().Data) }

func RawVector(v *mat.VecDense) float64 { return func() float64 { return first(v) }() }

func first(v *mat.VecDense) float64 { return v.RawVector().Data[0] }

func RawOfSlice(a *mat.Dense) float64 { return a.Slice(0, 1, 0, 1).(*mat.Dense).RawMatrix().Data[0] }

func RawReset(a, b *mat.Dense) {
	a.Reset()
	a.Add(b, b)
}

func RawPix(m image.Image) uint8 {
	if gray, ok := m.(*image.Gray); ok {
		return gray.Pix[0]
	}
	return 0
}

func Rows(a *mat.Dense) float64 { return a.RawRowView(0)[0] + mat.Sum(a) }

func OfCopy(a mat.Matrix) float64 { return mat.DenseCopyOf(a).RawMatrix().Data[0] }

func Scaled(a *mat.Dense) { a.Scale(2, a) }

func Drawn(m image.Image) []uint8 {
	out := image.NewGray(m.Bounds())
	draw.Draw(out, m.Bounds(), m, image.Point{}, draw.Src)
	return out.Pix
}
