// Package pycolumn runs a function of one row over columns, and converts slices from and to columns and tables.
//
// A column call goes through its rows a window at a time. It decodes a window of each column into Go's variables
// (reader.go), runs the loop that an array call would over those, and appends the results to Arrow arrays (call.go).
// So Go never sees Arrow's memory, and what a call needs beside its input and its output does not grow with the rows.
//
// The runtime package's _columns folder knows the libraries. It cuts each column into chunks, which are Arrow arrays
// or lists of Python's objects, and makes the results into columns of the caller's library (give.go).
//
// The package owns no state.
package pycolumn
