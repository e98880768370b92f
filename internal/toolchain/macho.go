package toolchain

import (
	"bytes"
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"errors"
	"slices"
)

const initSymbol = "_PyInit__ext"

// The load commands that are read here.
const (
	loadDynamicSymbols = 0xb
	loadSignature      = 0x1d
	loadDyldInfo       = 0x80000022
)

// exportOnlyInit does to a Mach-O library, in place, what Apple's linker does for -exported_symbol and Zig's cannot. Otherwise
// the names in Go's runtime would be found by any other library that looks them up in the whole process.
func exportOnlyInit(library []byte) error {
	file, err := macho.NewFile(bytes.NewReader(library))
	if err != nil {
		return err
	}
	const headerSize, symbolSize = 32, 16
	commands, at := map[uint32][]byte{}, headerSize
	for _, load := range file.Loads {
		commands[file.ByteOrder.Uint32(library[at:])] = library[at:][:len(load.Raw())]
		at += len(load.Raw())
	}
	info, dynamic := commands[loadDyldInfo], commands[loadDynamicSymbols]
	if info == nil || dynamic == nil || file.Symtab == nil {
		return errors.New("the Mach-O library is of an unknown kind: install " + zigRequirement)
	}
	word := func(command []byte, i int) int { return int(file.ByteOrder.Uint32(command[4*i:])) }
	if weakBinds := word(info, 7); weakBinds != 0 {
		return nil // C++ needs its inline functions to be found, so that the process has one of each
	}
	first, count := word(dynamic, 4), word(dynamic, 5)
	kept := slices.IndexFunc(file.Symtab.Syms[first:first+count], func(s macho.Symbol) bool { return s.Name == initSymbol })
	if kept < 0 {
		return errors.New("the extension does not export " + initSymbol)
	}

	// The loader reads a trie. This one has a root with one edge, and a leaf with no flags, an address and no edges.
	leaf := binary.AppendUvarint([]byte{0}, file.Symtab.Syms[first+kept].Value-file.Segment("__TEXT").Addr)
	trie := append([]byte("\x00\x01"+initSymbol+"\x00"), byte(len(initSymbol)+4), byte(len(leaf)))
	exports := library[word(info, 10):][:word(info, 11)]
	clear(exports)
	copy(exports, append(trie, leaf...))

	// Tools read the symbol table, in which the exported symbols follow the local ones.
	symbols := library[word(commands[uint32(macho.LoadCmdSymtab)], 2)+first*symbolSize:][:count*symbolSize]
	last := symbols[len(symbols)-symbolSize:]
	entry := slices.Clone(symbols[kept*symbolSize:][:symbolSize])
	copy(symbols[kept*symbolSize:], last)
	copy(last, entry)
	for symbol := range slices.Chunk(symbols[:len(symbols)-symbolSize], symbolSize) {
		const external, onceExternal = 0x01, 0x10
		symbol[4] = symbol[4]&^external | onceExternal
	}
	for i, n := range map[int]int{3: first + count - 1, 4: first + count - 1, 5: 1} {
		file.ByteOrder.PutUint32(dynamic[4*i:], uint32(n))
	}

	if signature := commands[loadSignature]; signature != nil {
		return signAgain(library[:word(signature, 2)], library[word(signature, 2):])
	}
	return nil
}

// signAgain brings an ad-hoc signature up to date. It has no key: it is a directory with the hash of each page.
func signAgain(code, signature []byte) error {
	const directoryMagic, sha256Kind = 0xfade0c02, 2
	word := binary.BigEndian.Uint32
	directory := signature[word(signature[16:]):] // the first of its parts
	if word(directory) != directoryMagic || int(word(directory[32:])) != len(code) || directory[37] != sha256Kind {
		return errors.New("the signature is of an unknown kind: install " + zigRequirement)
	}
	hashes := directory[word(directory[16:]):]
	for page := range slices.Chunk(code, 1<<directory[39]) {
		sum := sha256.Sum256(page)
		hashes = hashes[copy(hashes, sum[:]):]
	}
	return nil
}
