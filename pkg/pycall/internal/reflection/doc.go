// Package reflection answers the call path's questions about Go types and variables. A variable is an addressable
// [reflect.Value], and a [Span] is a run of variables of one type in memory.
//
// Its only state is the list of tensor packages, which is set during package initialisation.
package reflection
