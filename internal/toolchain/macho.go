package toolchain

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"errors"
	"slices"
)

const initSymbol = "_PyInit__ext"

// The load commands that are read here, and that debug/macho does not name.
const (
	loadUUID      = 0x1b
	loadSignature = 0x1d
	loadDyldInfo  = 0x80000022
)

// A machO is a library that is being changed in place.
type machO struct {
	*macho.File // as it was
	data        []byte
	commands    map[macho.LoadCmd][]byte
}

// word returns the 32-bit word at index i of a load command.
func (m machO) word(command macho.LoadCmd, i int) int {
	return int(m.ByteOrder.Uint32(m.commands[command][4*i:]))
}

func (m machO) setWord(command macho.LoadCmd, i, value int) {
	m.ByteOrder.PutUint32(m.commands[command][4*i:], uint32(value))
}

// finishMachO does to a library, in place, what Apple's linker would have done and Zig's has not.
func finishMachO(library []byte) error {
	file, err := macho.NewFile(bytes.NewReader(library))
	if err != nil {
		return err
	}
	const headerSize = 32
	m := machO{file, library, map[macho.LoadCmd][]byte{}}
	at := headerSize
	for _, load := range file.Loads {
		m.commands[macho.LoadCmd(file.ByteOrder.Uint32(library[at:]))] = library[at:][:len(load.Raw())]
		at += len(load.Raw())
	}
	if m.commands[loadDyldInfo] == nil || m.commands[loadUUID] == nil || m.Dysymtab == nil {
		return errUnknownMachO
	}
	if err := cmp.Or(m.completeIndirectSymbols(), m.exportOnlyInit()); err != nil {
		return err
	}
	code := library
	if m.commands[loadSignature] != nil {
		code = library[:m.word(loadSignature, 2)]
	}
	// Zig's UUID is a hash of the bytes that it wrote, so it is worked out again from the corrected ones.
	uuid := m.commands[loadUUID][8:]
	clear(uuid)
	sum := sha256.Sum256(code)
	copy(uuid, sum[:])
	if len(code) < len(library) {
		return signAgain(code, library[len(code):])
	}
	return nil
}

var errUnknownMachO = errors.New("the Mach-O library is of an unknown kind: install " + zigRequirement)

// completeIndirectSymbols repairs the indirect symbol table. That names the symbol of each stub, then of each slot in
// the global offset table, then of each stub's pointer. Zig skips a slot whose symbol is stripped, so the later entries
// are shifted, and the table ends in uninitialised memory.
func (m machO) completeIndirectSymbols() error {
	const (
		pointerSize    = 8
		definedHere    = 0x80000000 // INDIRECT_SYMBOL_LOCAL
		weakDefinition = 0x80       // N_WEAK_DEF
	)
	written := m.Dysymtab.IndirectSyms
	slots := m.Section("__got")
	pointers := m.Section("__la_symbol_ptr")
	jumps := m.Section("__stubs")
	if slots == nil || pointers == nil || jumps == nil {
		return errUnknownMachO
	}
	if uint64(len(written)) != (slots.Size+2*pointers.Size)/pointerSize {
		return errUnknownMachO
	}
	stubs := written[:pointers.Size/pointerSize]
	imports := slices.DeleteFunc(slices.Clone(written[len(stubs):]), func(i uint32) bool {
		return i-m.Dysymtab.Iundefsym >= m.Dysymtab.Nundefsym
	})
	// The slot of an import is zero. That of a weak symbol, which is also bound by name, points to it or to its stub.
	weak := map[uint64]uint32{}
	for i, s := range m.Symtab.Syms[:m.Dysymtab.Iundefsym] {
		if s.Desc&weakDefinition != 0 {
			weak[s.Value] = uint32(i)
		}
	}
	for i, symbol := range stubs {
		weak[jumps.Addr+uint64(i)*jumps.Size/uint64(len(stubs))] = symbol
	}
	table := slices.Clone(stubs)
	for slot := range slices.Chunk(m.data[slots.Offset:][:slots.Size], pointerSize) {
		address := m.ByteOrder.Uint64(slot)
		if i, ok := weak[address]; ok {
			table = append(table, i)
		} else if address != 0 {
			table = append(table, definedHere)
		} else {
			table = append(table, imports[0])
			imports = imports[1:]
		}
	}
	_, err := binary.Encode(m.data[m.Dysymtab.Indirectsymoff:], m.ByteOrder, append(table, stubs...))
	return err
}

// exportOnlyInit does the work of -exported_symbol, which Zig lacks. Otherwise the names in Go's runtime would be found
// by any other library that looks them up in the whole process.
func (m machO) exportOnlyInit() error {
	const symbolSize = 16
	if weakBinds := m.word(loadDyldInfo, 7); weakBinds != 0 {
		return nil // C++ needs its inline functions to be found, so that the process has one of each
	}
	first, count := int(m.Dysymtab.Iextdefsym), int(m.Dysymtab.Nextdefsym)
	exported := m.Symtab.Syms[first : first+count]
	kept := slices.IndexFunc(exported, func(s macho.Symbol) bool { return s.Name == initSymbol })
	if kept < 0 {
		return errors.New("the extension does not export " + initSymbol)
	}

	// The loader reads a trie. This one has a root with one edge, and a leaf with no flags, an address and no edges.
	leaf := binary.AppendUvarint([]byte{0}, m.Symtab.Syms[first+kept].Value-m.Segment("__TEXT").Addr)
	trie := append([]byte("\x00\x01"+initSymbol+"\x00"), byte(len(initSymbol)+4), byte(len(leaf)))
	exports := m.data[m.word(loadDyldInfo, 10):][:m.word(loadDyldInfo, 11)]
	clear(exports)
	copy(exports, append(trie, leaf...))

	// Tools read the symbol table, in which the exported symbols follow the local ones.
	symbols := m.data[m.word(macho.LoadCmdSymtab, 2)+first*symbolSize:][:count*symbolSize]
	last := symbols[len(symbols)-symbolSize:]
	entry := slices.Clone(symbols[kept*symbolSize:][:symbolSize])
	copy(symbols[kept*symbolSize:], last)
	copy(last, entry)
	for symbol := range slices.Chunk(symbols[:len(symbols)-symbolSize], symbolSize) {
		const external, onceExternal = 0x01, 0x10
		symbol[4] = symbol[4]&^external | onceExternal
	}
	m.setWord(macho.LoadCmdDysymtab, 3, first+count-1) // the number of local symbols
	m.setWord(macho.LoadCmdDysymtab, 4, first+count-1) // the index of the first exported one
	m.setWord(macho.LoadCmdDysymtab, 5, 1)             // the number of exported ones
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
