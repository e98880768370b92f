// Package facts declares what the build finds out about a bound function and its parameters.
//
// Package analyse decides the facts, from the function's types, its directives and an analysis of its code. The
// generator writes them into a module as Go literals, and package pycall acts on them during a call. This package is
// plain Go, without cgo, so that all three can import it.
//
// [Function] and [Param] embed one small struct for each subject. So p.Kept reads a field of [Lifetime], and only a
// literal has to name the subject.
package facts
