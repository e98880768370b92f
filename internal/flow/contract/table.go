package contract

import (
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
)

// sealedTrees are the parts of the standard library that are never followed.
// They are built on reflection, the runtime or the system, where following
// would be slow and would still end in the cautious answer.
var sealedTrees = strings.Fields(`
	compress context crypto/rand crypto/tls crypto/x509 encoding/asn1 encoding/gob encoding/json encoding/xml fmt
	hash/crc32 hash/maphash internal iter log net os reflect regexp runtime strconv sync syscall testing
	text/template html/template time unique vendor weak`)

// Sealed reports whether a package of the standard library is known only by contracts.
func Sealed(path string) bool {
	switch path {
	case "math", "math/bits", "unicode":
		return true
	case "internal/byteorder", "internal/stringslite", "internal/saferio", "net/url", "net/netip":
		return false
	}
	return slices.ContainsFunc(sealedTrees, func(tree string) bool {
		return path == tree || strings.HasPrefix(path, tree+"/")
	})
}

// Modelled reports whether path is one of our own packages that is known only
// by contracts. They hold addresses as numbers and in registries.
func Modelled(path string) bool { return path == mapping.DLPack || path == mapping.DLPack+"/dlcuda" }

var (
	Assembly   = Contract{Args: []Usage{Exposed | Aliased}, Why: "which is in assembly"}
	Unfollowed = Contract{Args: []Usage{Escapes}, Why: "which is not followed"}
)

func uses(args ...Usage) *Contract { return &Contract{Args: args} }

func makes(args ...Usage) *Contract { return &Contract{Args: args, Fresh: true} }

const appended = Written | Aliased

// contracts holds, by package, lists of F, Verb* for the functions that start so, T.M, T.*, *.M or * for the rest.
// Each entry restates the documentation of its functions. Whatever goes in may come out, in a
// result, a field or a call back, so an argument is only read or ignored if none of that can happen.
var contracts = byName(map[string]map[string]*Contract{
	mapping.DLPack: {
		"*": uses(appended),
		"*.Rank *.Dim *.Stride *.Size *.IsContiguous *.At *.String":                  uses(Read),
		"*.Close *.Closed *.DType *.Device *.Flags *.ReadOnly *.NBytes *.ByteOffset": uses(Read),
		"*.Stream *.Owner *.Check Stream.* Discard DiscardLegacy Order Hold":         uses(Read),
		"*.Set *.Fill *.CopyFrom Copy ToFloat32 FromFloat32":                         uses(Written, Read),
		"Make Zeros *.Clone":              makes(Read),
		"*.Shape *.Strides Tensor.Layout": makes(Read),
		"Tensor.Retain Tensor.WithStream Tensor.To Tensor.Export Tensor.ExportLegacy": uses(Owned, Read),
		"*.Data *.Pointer *.Strided *.Values *.Rows *.View *.Tensor":                  uses(Aliased, Read),
		"*.Slice *.Step *.Index *.Transpose *.Reshape":                                uses(Aliased, Read),
		"ViewOf MutViewOf FromSlice FromStrided WrapBytes Lookup Import ImportLegacy": uses(Aliased, Read),
		"Borrow":                       uses(Ignored, Aliased),
		"Wrap":                         uses(Aliased, Read, Read, Kept),
		"Adopt":                        uses(Aliased, Read, Kept),
		"RegisterBackend StreamObject": uses(Kept),
	},
	mapping.DLPack + "/dlcuda": {
		"*":                                   uses(appended),
		"Kernel.Launch":                       uses(Ignored, Read, Written),
		"Available DeviceOf Load Synchronize": uses(Read),
		"Module.*":                            uses(Ignored),
		"Make":                                makes(Read),
	},

	strings.TrimSuffix(mapping.DLPack, "dlpack") + "exchange": {
		"Export":     uses(Owned),
		"ExportLike": uses(Ignored, Owned),
	},

	// gonum returns to its pools only what it took from them, but decides that at run time.
	"gonum.org/v1/gonum/mat": {
		"putDenseWorkspace putSymDenseWorkspace putTriWorkspace": uses(Ignored),
		"putVecDenseWorkspace putFloat64s putInts":               uses(Ignored),
	},

	"simd/archsimd": {"Load*": uses(Read)},

	"sync": {
		"Mutex.* RWMutex.* Cond.Signal Cond.Broadcast": uses(Ignored),
		"Cond.Wait":                     uses(locked),
		"Pool.Get":                      uses(Drawn),
		"WaitGroup.Add":                 uses(Counted),
		"WaitGroup.Done":                uses(Finished),
		"WaitGroup.Wait":                uses(Awaited),
		"WaitGroup.Go":                  uses(Ignored, Started),
		"Once.Do":                       uses(Ignored, CalledOnce),
		"OnceFunc OnceValue OnceValues": uses(Kept | CalledOnce),
		"NewCond":                       uses(Aliased),
		"Pool.Put":                      uses(Ignored, Kept),
		"Map.*":                         uses(Shuffled|Opened, Kept),
		"Map.Load":                      uses(Opened, Read),
		"Map.Range":                     uses(Opened, Called),
	},
	"sync/atomic": {
		"*": uses(Shuffled|Opened, Kept),
		"*.Load LoadInt32 LoadInt64 LoadUint32 LoadUint64": uses(Opened),
		// These work on ordinary variables, which may be read in other ways too.
		"LoadPointer LoadUintptr":                        uses(Kept | Opened),
		"StorePointer SwapPointer CompareAndSwapPointer": uses(Shuffled|Kept|Opened, Kept),
		"StoreUintptr SwapUintptr CompareAndSwapUintptr": uses(Shuffled|Kept|Opened, Kept),
	},
	"runtime": {
		"KeepAlive Pinner.*":      uses(Read),
		"Stack Callers":           uses(Written),
		"SetFinalizer AddCleanup": uses(Kept),
	},
	"time": {
		"*":         uses(Read),
		"AfterFunc": uses(Ignored, Kept),
		"LoadLocationFromTZData LoadLocation FixedZone": uses(Kept),
		"Parse ParseInLocation ParseDuration":           uses(Kept, Read), // the error holds it
		"*.AppendFormat *.AppendText":                   uses(Read, appended, Read),
		"*.AppendBinary":                                uses(Read, appended),
	},
	"os": {
		"WriteFile":     uses(Kept, Read), // an error holds the name
		"ReadFile":      makes(Kept),
		"File.WriteAt":  uses(Read),
		"File.ReadAt":   uses(Read, Written),
		"File.ReadFrom": uses(Read, Reader),
		"File.WriteTo":  uses(Read, Writer),
	},
	"io": {"PipeWriter.Write": uses(Read), "PipeReader.Read": uses(Read, Written)},

	"fmt": {
		"Print Println Printf Sprint Sprintln Sprintf": uses(encoded),
		"Errorf":                             uses(Read, encoded|Wrapped),
		"wrapError.Error wrapErrors.Error":   uses(Ignored),
		"wrapError.Unwrap wrapErrors.Unwrap": uses(Aliased),
		"Fprint Fprintln Fprintf":            uses(Writer, encoded),
		"Append Appendln Appendf":            uses(appended, encoded),
		"Sscan Sscanln Sscanf":               uses(Read, Filled),
		"Fscan Fscanln Fscanf":               uses(Reader, Filled),
	},
	"log": {
		"Print Println Printf Fatal Fatalln Fatalf Panic Panicln Panicf":                   uses(encoded),
		"*.Print *.Println *.Printf *.Fatal *.Fatalln *.Fatalf *.Panic *.Panicln *.Panicf": uses(Ignored, encoded),
	},
	"encoding/json": {
		"Marshal MarshalIndent Valid":             makes(encoded),
		"Unmarshal":                               uses(Decoded, Filled),
		"NewDecoder NewEncoder":                   uses(Aliased),
		"Decoder.*":                               uses(Reader, Filled),
		"Encoder.Encode":                          uses(Writer, encoded),
		"Encoder.SetEscapeHTML Encoder.SetIndent": uses(Ignored, Kept),
	},
	"encoding/gob": {
		"NewDecoder NewEncoder": uses(Aliased),
		"Decoder.Decode":        uses(Reader, Filled),
		"Encoder.Encode":        uses(Writer, encoded),
	},
	"encoding/xml": {
		"Marshal MarshalIndent": makes(encoded),
		"Unmarshal":             uses(Read, Filled),
	},
	"encoding/binary": {
		"Read":   uses(Reader, Plain, Written),
		"Write":  uses(Writer, Plain, Forwarded),
		"Size":   uses(Read),
		"Encode": uses(Written, Plain, Read),
		"Decode": uses(Read, Plain, Written),
		"Append": uses(appended, Plain, Read),
	},
	"strconv": {
		"*": uses(Aliased),
		"AppendBool AppendFloat AppendInt AppendUint":                     uses(appended, Read),
		"AppendQuote AppendQuoteToASCII AppendQuoteToGraphic":             uses(appended, Read),
		"AppendQuoteRune AppendQuoteRuneToASCII AppendQuoteRuneToGraphic": uses(appended, Read),
	},
	"regexp": {
		"Match MatchString":                         uses(Kept, Read), // an error holds the pattern
		"*.Match *.MatchString *.ReplaceAll":        uses(Ignored, Read),
		"*.FindIndex *.FindAllIndex":                makes(Ignored, Read),
		"*.Find *.FindAll *.FindSubmatch":           uses(Ignored, Aliased),
		"*.FindAllSubmatch *.FindString *.Split":    uses(Ignored, Aliased),
		"*.FindSubmatchIndex *.FindStringSubmatch":  uses(Ignored, Aliased),
		"*.FindAllString *.FindAllSubmatchIndex":    uses(Ignored, Aliased),
		"*.ReplaceAllLiteral *.ReplaceAllString":    uses(Ignored, Aliased, Read),
		"*.FindStringIndex *.FindAllStringSubmatch": uses(Ignored, Aliased),
	},
	"sort": {
		"Slice SliceStable": uses(Shuffled, Called),
		"SliceIsSorted":     uses(Read, Called),
	},
	"maps":         {"clone": uses(Aliased)},
	"hash/crc32":   {"*": uses(Read), "New": uses(Kept), "*.Sum *.AppendBinary": uses(Read, appended)},
	"hash/maphash": {"*": uses(Read), "*.Sum": uses(Read, appended)},
	"crypto/rand":  {"Read": uses(Written)},

	"compress/bzip2": compression,
	"compress/flate": compression,
	"compress/gzip":  compression,
	"compress/lzw":   compression,
	"compress/zlib":  compression,

	"reflect":               reflection,
	"internal/reflectlite":  reflection,
	"internal/abi":          {"NoEscape Escape": uses(Aliased)},
	"internal/bytealg":      {"*": makes(Read)},
	"internal/syscall/unix": {"GetRandom": uses(Written)},
	"internal/chacha8rand":  {"Unmarshal": uses(Written, Read)},
	"internal/race":         {"*": uses(Ignored)},
	"internal/msan":         {"*": uses(Ignored)},
	"internal/asan":         {"*": uses(Ignored)},
	"internal/godebug":      {"*": uses(Ignored)},
	"math":                  {"*": uses(Ignored)},
	"unicode":               {"*": uses(Read)},
})

// compression treats a reader or writer as the stream that it wraps.
var compression = map[string]*Contract{
	"NewReader NewReaderDict":                                   uses(Reader|Aliased, Aliased),
	"NewWriter NewWriterLevel NewWriterDict NewWriterLevelDict": uses(Writer|Aliased, Aliased),
	"Reader.Reset":                           uses(Ignored, Attached|Reader, Attached),
	"Writer.Reset":                           uses(Ignored, Attached),
	"Reader.Read":                            uses(Reader, Written),
	"Reader.Close Reader.Multistream":        uses(Read),
	"Writer.Write Writer.Flush Writer.Close": uses(Writer|Forwarded, Read),
}

// reflection lets a reflect.Value be inspected. What takes pointers out of one,
// puts them in, or calls through one has no contract, and so keeps and writes.
var reflection = map[string]*Contract{
	"TypeOf TypeFor DeepEqual rtype.* Value.Type Value.Kind Value.Len Value.Cap Value.NumField": uses(Read),
	"Value.IsNil Value.IsValid Value.IsZero Value.CanAddr Value.CanSet Value.CanInterface":      uses(Read),
	"Value.CanInt Value.CanUint Value.CanFloat Value.Bool Value.Int Value.Uint Value.Float":     uses(Read),
	"Value.Complex Value.Equal": uses(Read),
	"ValueOf Indirect Value.Elem Value.Index Value.Field Value.FieldByName Value.Addr":       uses(Aliased, Read),
	"Value.Slice Value.Slice3 Value.Convert Value.MapIndex Value.MapKeys":                    uses(Aliased, Read),
	"Value.SetBool Value.SetInt Value.SetUint Value.SetFloat Value.SetComplex Value.SetZero": uses(Written),
	"Swapper": uses(appended),
}

// ioContracts are the methods of io.Reader, io.Writer, hash.Hash and their
// kin, whose documentation forbids keeping the buffer. Only the standard library is trusted to comply.
var ioContracts = map[string]*Contract{
	"Write":       uses(Read),
	"WriteAt":     uses(Read),
	"WriteString": uses(Read),
	"Read":        uses(Read, Written),
	"ReadAt":      uses(Read, Written),
	"Sum":         uses(Read, appended),
}

// Packages returns the paths of those that have contracts, in order.
func Packages() (paths []string) {
	for key := range contracts {
		paths = append(paths, key[0])
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func byName(table map[string]map[string]*Contract) map[[2]string]*Contract {
	all := map[[2]string]*Contract{}
	for path, entries := range table {
		for names, k := range entries {
			for _, name := range strings.Fields(names) {
				all[[2]string{path, name}] = k
			}
		}
	}
	return all
}

// Relays lists, for a method of ioContracts, the interfaces of package io to which a stream may pass on its buffer.
var Relays = map[string][]string{
	"Write":   {"Writer", "WriterAt"},
	"WriteAt": {"WriterAt"},
	"Read":    {"Reader", "ReaderAt", "Writer", "WriterAt"},
	"ReadAt":  {"ReaderAt"},
}

// HookNames lists the methods, other than Read and Write, that come with a usage.
var HookNames = []struct {
	Use   Usage
	Names []string
}{
	{encoded, []string{
		"String", "GoString", "Error", "Format", "LogValue", "IsZero", "AppendText", "AppendBinary",
		"MarshalJSON", "MarshalText", "MarshalBinary", "MarshalXML", "MarshalXMLAttr", "GobEncode",
	}},
	{Filled, []string{
		"Scan", "UnmarshalJSON", "UnmarshalText", "UnmarshalBinary", "UnmarshalXML", "UnmarshalXMLAttr", "GobDecode",
	}},
	{Reader, []string{"ReadByte", "ReadRune", "UnreadRune", "WriteTo"}},
	{Writer, []string{"WriteByte", "Flush", "ReadFrom"}},
	{locked, []string{"Lock", "Unlock"}},
}

// DecodeHooks are given the very bytes that are being decoded.
var DecodeHooks = []string{"UnmarshalJSON", "UnmarshalText"}
