package kernels

import "strings"

// Upper is a function of one row.
func Upper(word string) string { return strings.ToUpper(word) }

// UpperOnAllCores is the same.
//
//dlpackgo:parallel
func UpperOnAllCores(word string) string { return strings.ToUpper(word) }

// A Corpus has words that stay in Go.
type Corpus struct{ words []string }

// NewCorpus keeps some words.
func NewCorpus(words []string) *Corpus { return &Corpus{words} }

// UpperLoop is the loop that a Go program would have. It returns the last of its results.
func (c *Corpus) UpperLoop() string {
	results := make([]string, len(c.words))
	for i, word := range c.words {
		results[i] = Upper(word)
	}
	return results[len(results)-1]
}
