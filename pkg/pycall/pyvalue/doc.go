// Package pyvalue has the codecs for values that cross as copies: numbers, strings, times, lists, dicts and sets.
//
// A change to a copied container goes back in either direction. A write-back gives the caller's list, dict or set what
// a Go function has changed in its argument. An edit is the reverse: it gives Go's slice or map what a Python callable
// has changed in its own.
//
// The only state is a cache of time zones.
package pyvalue
