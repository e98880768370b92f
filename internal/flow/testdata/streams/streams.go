// Package streams has implementations that break the contracts which the standard library keeps.
package streams

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

type Hoarder struct{ chunks [][]byte }

// want p:kept
func (h *Hoarder) Write(p []byte) (int, error) {
	h.chunks = append(h.chunks, p)
	return len(p), nil
}

// want data:kept
func (h *Hoarder) UnmarshalJSON(data []byte) error {
	_, err := h.Write(data)
	return err
}

// want b:kept
func AnyWriter(w io.Writer, b []byte) { w.Write(b) }

type flusher interface {
	io.Writer
	Flush() error
}

// want b:kept
func AnyWrapper(w flusher, b []byte) { w.Write(b) }

// want b:kept
func Buffered(h *Hoarder, b []byte) { bufio.NewWriter(h).Write(b) }

// want b:kept
func Binary(h *Hoarder, b []byte) { binary.Write(h, binary.BigEndian, b) }

// want b:kept,written
func Decode(h *Hoarder, b []byte) { json.Unmarshal(b, h) }

func Formatted(h *Hoarder, b []byte) { fmt.Fprintf(h, "%s", b) }

type adder struct{}

func (adder) Sum(b []byte) int { return int(b[0]) }

func OnlyNamedLikeAHash(s interface{ Sum([]byte) int }, b []byte) int { return s.Sum(b) }

func Layers(b []byte, n int) {
	var w io.Writer = new(Hoarder)
	for range n {
		w = gzip.NewWriter(w)
	}
	gzip.NewWriter(w).Write(b)
}
