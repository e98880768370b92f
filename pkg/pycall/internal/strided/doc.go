// Package strided describes the memory of host tensors, and has no state of its own.
//
//   - [Elements] is a tensor of any element type, as an address, a shape and strides.
//   - A [Window] is a tensor together with the span of memory that it lies in, for finding overlaps.
//   - A [Layout] says how a struct or an array of numbers is a row of a tensor.
//   - A [Loan] is the memory of an argument that Go uses in place, for the length of a call.
package strided
