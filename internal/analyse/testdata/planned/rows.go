package planned

import (
	"context"
	"net/url"
	"time"
)

type Cells struct {
	Name  *string
	HTTPs []time.Time
	Inner struct{ Sum [4]byte }
}

type Chain struct{ Next *Chain }

type Wave struct{ Phase complex128 }

type Word string

func (w Word) Pad(n int) Word { return w }
func (w Word) Trim() Word     { return w }

func OfCells(ctx context.Context, a string, b *int8, c *[]byte, d time.Duration) (*Cells, []string, error) {
	return nil, nil, nil
}

func OfWord(w Word) Word                { return w }
func OfNothing() string                 { return "" }
func OfList(words []string) string      { return "" }
func OfRest(words ...string) string     { return "" }
func OfUint8(data []uint8) string       { return "" }
func OfComplex(x complex128) complex128 { return x }
func ToMap(s string) map[string]int     { return nil }
func ToChain(s string) Chain            { return Chain{} }
func ToURL(s string) *url.URL           { return nil }
func ToWaves(waves []Wave) []Wave       { return waves }

//dlpackgo:returns shape=(n,)
func ToShape(n int) []float32 { return make([]float32, n) }
