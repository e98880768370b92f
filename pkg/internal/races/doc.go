// Package races lets Go's race detector see memory that is not Go's, and makes its reports count. It has functions only
// in a build with -race.
//
// The detector keeps a history for Go's heap and variables alone, and ignores any other address. So each range that is
// to be watched gets a stand-in of its size in Go's heap, which nothing reads or writes. internal/runtimepatch has the
// detector note an access to the range as one to the same place in the stand-in. The program itself is not changed.
package races
