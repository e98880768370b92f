package flow

import (
	"go/types"
	"slices"
	"strings"
)

// sealedTrees are the parts of the standard library that are never followed.
// They are built on reflection, the runtime or the system, where following
// would be slow and would still end in the cautious answer.
var sealedTrees = strings.Fields(`
	compress context crypto/rand crypto/tls crypto/x509 encoding/asn1 encoding/gob encoding/json encoding/xml fmt
	hash/crc32 hash/maphash internal iter log net os reflect regexp runtime strconv sync syscall testing
	text/template html/template time unique vendor weak`)

// sealed reports whether a package of the standard library is known only by contracts.
func sealed(path string) bool {
	switch path {
	case "math", "math/bits", "unicode":
		return true
	case "internal/byteorder", "internal/stringslite", "internal/saferio", "net/url", "net/netip":
		return false
	}
	return slices.ContainsFunc(sealedTrees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

// modelled reports whether path is one of our own packages that is known only
// by contracts. They hold addresses as numbers and in registries.
func modelled(path string) bool { return path == dlpackPath || path == dlpackPath+"/dlcuda" }

var (
	assembly   = contract{args: []usage{exposed | aliased}, why: "which is in assembly"}
	unfollowed = contract{args: []usage{surrendered}, why: "which is not followed"}
)

func uses(args ...usage) *contract { return &contract{args: args} }

func makes(args ...usage) *contract { return &contract{args: args, fresh: true} }

const appended = written | aliased

// contracts holds, by package, lists of F, T.M, T.*, *.M or * for the rest.
// Each entry restates the documentation of its functions. Whatever goes in may come out, in a
// result, a field or a call back, so an argument is only read or ignored if none of that can happen.
var contracts = index(map[string]map[string]*contract{
	dlpackPath: {
		"*": uses(appended),
		"*.Rank *.Dim *.Stride *.Size *.IsContiguous *.At *.String":                   uses(read),
		"*.Close *.Closed *.DType *.Device *.Flags *.ReadOnly *.NBytes *.ByteOffset":  uses(read),
		"*.Stream *.Owner *.Check Stream.* Discard DiscardLegacy Order Hold":          uses(read),
		"*.Set *.Fill *.CopyFrom Copy":                                                uses(written, read),
		"Make Zeros *.Clone":                                                          makes(read),
		"*.Shape *.Strides Tensor.Layout":                                             makes(read),
		"Tensor.Retain Tensor.WithStream Tensor.To Tensor.Export Tensor.ExportLegacy": uses(owned, read),
		"*.Data *.Pointer *.Strided *.Values *.Rows *.View *.Tensor":                  uses(aliased, read),
		"*.Slice *.Step *.Index *.Transpose *.Reshape":                                uses(aliased, read),
		"ViewOf MutViewOf FromSlice FromStrided WrapBytes Lookup Import ImportLegacy": uses(aliased, read),
		"Borrow":                       uses(ignored, aliased),
		"Wrap":                         uses(aliased, read, read, kept),
		"Adopt":                        uses(aliased, read, kept),
		"RegisterBackend StreamObject": uses(kept),
	},
	dlpackPath + "/dlcuda": {
		"*":                                   uses(appended),
		"Kernel.Launch":                       uses(ignored, read, written),
		"Available DeviceOf Load Synchronize": uses(read),
		"Module.*":                            uses(ignored),
		"Make":                                makes(read),
	},

	strings.TrimSuffix(dlpackPath, "dlpack") + "exchange": {"Export": uses(owned), "ExportLike": uses(ignored, owned)},

	// gonum returns to its pools only what it took from them, but decides that at run time.
	matPath: {"putDenseWorkspace putSymDenseWorkspace putTriWorkspace putVecDenseWorkspace putFloat64s putInts": uses(ignored)},

	"sync": {
		"Mutex.* RWMutex.* Cond.Signal Cond.Broadcast": uses(ignored),
		"Cond.Wait":                     uses(locked),
		"Pool.Get":                      uses(drawn),
		"WaitGroup.Add":                 uses(counted),
		"WaitGroup.Done":                uses(finished),
		"WaitGroup.Wait":                uses(awaited),
		"WaitGroup.Go":                  uses(ignored, started),
		"Once.Do":                       uses(ignored, calledOnce),
		"OnceFunc OnceValue OnceValues": uses(kept | calledOnce),
		"NewCond":                       uses(aliased),
		"Pool.Put":                      uses(ignored, kept),
		"Map.*":                         uses(shuffled|opened, kept),
		"Map.Load":                      uses(opened, read),
		"Map.Range":                     uses(opened, called),
	},
	"sync/atomic": {
		"*": uses(shuffled|opened, kept),
		"*.Load LoadInt32 LoadInt64 LoadUint32 LoadUint64": uses(opened),
		// These work on ordinary variables, which may be read in other ways too.
		"LoadPointer LoadUintptr": uses(kept | opened),
		"StorePointer SwapPointer CompareAndSwapPointer StoreUintptr SwapUintptr CompareAndSwapUintptr": uses(shuffled|kept|opened, kept),
	},
	"runtime": {
		"KeepAlive Pinner.*":      uses(read),
		"Stack Callers":           uses(written),
		"SetFinalizer AddCleanup": uses(kept),
	},
	"time": {
		"*":         uses(read),
		"AfterFunc": uses(ignored, kept),
		"LoadLocationFromTZData LoadLocation FixedZone": uses(kept),
		"Parse ParseInLocation":                         uses(kept, read), // its error quotes the layout
		"*.AppendFormat *.AppendText":                   uses(read, appended, read),
		"*.AppendBinary":                                uses(read, appended),
	},
	"os": {
		"WriteFile":     uses(kept, read), // an error holds the name
		"ReadFile":      makes(kept),
		"File.WriteAt":  uses(read),
		"File.ReadAt":   uses(read, written),
		"File.ReadFrom": uses(read, reader),
		"File.WriteTo":  uses(read, writer),
	},
	"io": {"PipeWriter.Write": uses(read), "PipeReader.Read": uses(read, written)},

	"fmt": {
		"Print Println Printf Sprint Sprintln Sprintf": uses(encoded),
		"Errorf":                             uses(read, encoded|wrapped),
		"wrapError.Error wrapErrors.Error":   uses(ignored),
		"wrapError.Unwrap wrapErrors.Unwrap": uses(aliased),
		"Fprint Fprintln Fprintf":            uses(writer, encoded),
		"Append Appendln Appendf":            uses(appended, encoded),
		"Sscan Sscanln Sscanf":               uses(read, filled),
		"Fscan Fscanln Fscanf":               uses(reader, filled),
	},
	"log": {
		"Print Println Printf Fatal Fatalln Fatalf Panic Panicln Panicf":                   uses(encoded),
		"*.Print *.Println *.Printf *.Fatal *.Fatalln *.Fatalf *.Panic *.Panicln *.Panicf": uses(ignored, encoded),
	},
	"encoding/json": {
		"Marshal MarshalIndent Valid":             makes(encoded),
		"Unmarshal":                               uses(decoded, filled),
		"NewDecoder NewEncoder":                   uses(aliased),
		"Decoder.*":                               uses(reader, filled),
		"Encoder.Encode":                          uses(writer, encoded),
		"Encoder.SetEscapeHTML Encoder.SetIndent": uses(ignored, kept),
	},
	"encoding/gob": {
		"NewDecoder NewEncoder": uses(aliased),
		"Decoder.Decode":        uses(reader, filled),
		"Encoder.Encode":        uses(writer, encoded),
	},
	"encoding/xml": {
		"Marshal MarshalIndent": makes(encoded),
		"Unmarshal":             uses(read, filled),
	},
	"encoding/binary": {
		"Read":   uses(reader, plain, written),
		"Write":  uses(writer, plain, forwarded),
		"Size":   uses(read),
		"Encode": uses(written, plain, read),
		"Decode": uses(read, plain, written),
		"Append": uses(appended, plain, read),
	},
	"strconv": {
		"*": uses(aliased),
		"AppendBool AppendFloat AppendInt AppendUint AppendQuote AppendQuoteRune AppendQuoteRuneToASCII": uses(appended, read),
		"AppendQuoteRuneToGraphic AppendQuoteToASCII AppendQuoteToGraphic":                               uses(appended, read),
	},
	"regexp": {
		"Match MatchString":                         uses(kept, read), // an error holds the pattern
		"*.Match *.MatchString *.ReplaceAll":        uses(ignored, read),
		"*.FindIndex *.FindAllIndex":                makes(ignored, read),
		"*.Find *.FindAll *.FindSubmatch":           uses(ignored, aliased),
		"*.FindAllSubmatch *.FindString *.Split":    uses(ignored, aliased),
		"*.FindSubmatchIndex *.FindStringSubmatch":  uses(ignored, aliased),
		"*.FindAllString *.FindAllSubmatchIndex":    uses(ignored, aliased),
		"*.ReplaceAllLiteral *.ReplaceAllString":    uses(ignored, aliased, read),
		"*.FindStringIndex *.FindAllStringSubmatch": uses(ignored, aliased),
	},
	"sort": {
		"Slice SliceStable": uses(shuffled, called),
		"SliceIsSorted":     uses(read, called),
	},
	"maps":         {"clone": uses(aliased)},
	"hash/crc32":   {"*": uses(read), "New": uses(kept), "*.Sum *.AppendBinary": uses(read, appended)},
	"hash/maphash": {"*": uses(read), "*.Sum": uses(read, appended)},
	"crypto/rand":  {"Read": uses(written)},

	"compress/bzip2": compression,
	"compress/flate": compression,
	"compress/gzip":  compression,
	"compress/lzw":   compression,
	"compress/zlib":  compression,

	"reflect":               reflection,
	"internal/reflectlite":  reflection,
	"internal/abi":          {"NoEscape Escape": uses(aliased)},
	"internal/bytealg":      {"*": makes(read)},
	"internal/syscall/unix": {"GetRandom": uses(written)},
	"internal/chacha8rand":  {"Unmarshal": uses(written, read)},
	"internal/race":         {"*": uses(ignored)},
	"internal/msan":         {"*": uses(ignored)},
	"internal/asan":         {"*": uses(ignored)},
	"internal/godebug":      {"*": uses(ignored)},
	"math":                  {"*": uses(ignored)},
	"unicode":               {"*": uses(read)},
})

// compression treats a reader or writer as the stream that it wraps.
var compression = map[string]*contract{
	"NewReader NewReaderDict":                                   uses(reader|aliased, aliased),
	"NewWriter NewWriterLevel NewWriterDict NewWriterLevelDict": uses(writer|aliased, aliased),
	"Reader.Reset":                           uses(ignored, attached|reader, attached),
	"Writer.Reset":                           uses(ignored, attached),
	"Reader.Read":                            uses(reader, written),
	"Reader.Close Reader.Multistream":        uses(read),
	"Writer.Write Writer.Flush Writer.Close": uses(writer|forwarded, read),
}

// reflection lets a reflect.Value be inspected. What takes pointers out of one,
// puts them in, or calls through one has no contract, and so keeps and writes.
var reflection = map[string]*contract{
	"TypeOf TypeFor DeepEqual rtype.* Value.Type Value.Kind Value.Len Value.Cap Value.NumField": uses(read),
	"Value.IsNil Value.IsValid Value.IsZero Value.CanAddr Value.CanSet Value.CanInterface":      uses(read),
	"Value.CanInt Value.CanUint Value.CanFloat Value.Bool Value.Int Value.Uint Value.Float":     uses(read),
	"Value.Complex Value.Equal": uses(read),
	"ValueOf Indirect Value.Elem Value.Index Value.Field Value.FieldByName Value.Addr":       uses(aliased, read),
	"Value.Slice Value.Slice3 Value.Convert Value.MapIndex Value.MapKeys":                    uses(aliased, read),
	"Value.SetBool Value.SetInt Value.SetUint Value.SetFloat Value.SetComplex Value.SetZero": uses(written),
	"Swapper": uses(appended),
}

// ioContracts are the methods of io.Reader, io.Writer, hash.Hash and their
// kin, whose documentation forbids keeping the buffer. Only the standard library is trusted to comply.
var ioContracts = map[string]*contract{
	"Write":       uses(read),
	"WriteAt":     uses(read),
	"WriteString": uses(read),
	"Read":        uses(read, written),
	"ReadAt":      uses(read, written),
	"Sum":         uses(read, appended),
}

func index(table map[string]map[string]*contract) map[[2]string]*contract {
	byName := map[[2]string]*contract{}
	for path, entries := range table {
		for names, k := range entries {
			for _, name := range strings.Fields(names) {
				byName[[2]string{path, name}] = k
			}
		}
	}
	return byName
}

// contractFor returns the contract of fn, or nil if its code is to be followed.
func contractFor(fn *types.Func, followed bool) *contract {
	names := []string{fn.Name(), "*"}
	if typ, method, ok := strings.Cut(memberName(fn), "."); ok {
		names = []string{typ + "." + method, "*." + method, typ + ".*", "*"}
	}
	for _, name := range names {
		if k := contracts[[2]string{fn.Pkg().Path(), name}]; k != nil && (!strings.HasSuffix(name, "*") || k.covers(fn)) {
			return k
		}
	}
	if followed {
		return nil
	}
	if k := interfaceContract(fn); k != nil {
		return k
	}
	return &unfollowed
}

// covers reports whether an entry for all the rest of a package or type can speak for fn.
// It cannot know what becomes of a func or an interface, unless it assumes that they are kept or called on.
func (k *contract) covers(fn *types.Func) bool {
	for i, v := range inputsOf(fn.Signature()) {
		_, isParam := types.Unalias(v.Type()).(*types.TypeParam)
		if !isParam && isCode(v.Type()) && k.usageOf(i)&(kept|filled) == 0 {
			return false
		}
	}
	return true
}

// relays lists, for a method of ioContracts, the interfaces of package io to which a stream may pass on its buffer.
var relays = map[string][]string{
	"Write":   {"Writer", "WriterAt"},
	"WriteAt": {"WriterAt"},
	"Read":    {"Reader", "ReaderAt", "Writer", "WriterAt"},
	"ReadAt":  {"ReaderAt"},
}

// interfaceContract returns the entry of ioContracts that method is declared like, or nil.
func interfaceContract(method *types.Func) *contract {
	sig := method.Signature()
	if sig.Recv() == nil || sig.Params().Len() == 0 {
		return nil
	}
	if first := sig.Params().At(0).Type(); !isString(first) && !types.Identical(first, types.NewSlice(types.Typ[types.Byte])) {
		return nil
	}
	return ioContracts[method.Name()]
}
