// Package memo remembers the results of functions, for several goroutines at once.
package memo

import "sync"

// A Table has one value for each key. The zero Table is empty.
type Table[K comparable, V any] struct{ values sync.Map }

// Get returns the value for a key, from compute if it has none yet. Several goroutines may compute it at once, and all
// of them then get the value of the first to finish. Since none waits, compute may use the Table.
func (t *Table[K, V]) Get(key K, compute func() V) V {
	v, known := t.values.Load(key)
	if !known {
		v, _ = t.values.LoadOrStore(key, compute())
	}
	return v.(V)
}

// Once is a Table for values that are too costly to compute twice.
type Once[K comparable, V any] struct{ table Table[K, func() V] }

// Get returns the value for a key, and waits if another goroutine is computing it. If compute panics, so does every
// later Get of that key.
func (o *Once[K, V]) Get(key K, compute func() V) V {
	return o.table.Get(key, func() func() V { return sync.OnceValue(compute) })()
}
