package flow

import (
	"go/types"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMayPoll(t *testing.T) {
	p := loadSource(t, "", map[string]string{"lib.go": `package lib

func poll[T any](in <-chan T) bool { return len(in) > 0 }

func try(in <-chan int) {
	select {
	case <-in:
	default:
	}
}

var (
	ints  <-chan int
	words <-chan string
)

func Ranges(in <-chan int)         { for range in { poll(in) } }
func Waits(in, done <-chan int)    { go func() { select { case <-in: case <-done: } }() }
func Calls(in <-chan int)          { try(in) }
func Captures(in <-chan int)       { go func() { defer try(in) }() }
func Stores(in <-chan int)         { ints = in }
func StoresOther(in <-chan string) { words = in }
`})
	for name, want := range map[string]bool{
		"Ranges": false, "Waits": false, "Calls": true, "Captures": true, "Stores": true, "StoresOther": false,
	} {
		assert.Equal(t, want, p.MayPoll(lookup(p, name).(*types.Func), 0), name)
	}
}
