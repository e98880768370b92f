package wheel

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Needs are what a shared library asks of the machine that loads it.
type Needs struct {
	Tag       string   // the platform part of the wheel's tag
	Libraries []string // those that it links and that the system does not come with
	Bundler   string   // the command that puts such libraries in a wheel
	Undefined []string // symbols that nothing can supply
}

// Inspect finds out what an extension needs. machine is its processor, as a wheel's tag spells it.
func Inspect(library []byte, machine string) (needs Needs, err error) {
	inspect := inspectMachO
	if bytes.HasPrefix(library, []byte(elf.ELFMAG)) {
		inspect = inspectELF
	} else if bytes.HasPrefix(library, []byte("MZ")) {
		inspect = inspectPE
	}
	if needs, err = inspect(bytes.NewReader(library), machine); err != nil {
		return Needs{}, fmt.Errorf("reading the extension: %w", err)
	}
	if len(needs.Libraries) > 0 {
		needs.Undefined = nil // one of those libraries may define the symbols
	}
	return needs, nil
}

var (
	isPythonSymbol = regexp.MustCompile(`^_?Py`).MatchString
	// A build without Apple's SDK links empty stand-ins for the system libraries that define these.
	isAppleSymbol = regexp.MustCompile(`^(k?CF|k?Sec|res_9_)`).MatchString

	isGlibcLibrary = regexp.MustCompile(`^(libc\.so\.6|libdl\.so\.2|libm\.so\.6|libpthread\.so\.0|` +
		`libresolv\.so\.2|librt\.so\.1|libutil\.so\.1|ld-linux.*)$`).MatchString
	isWindowsLibrary = regexp.MustCompile(`(?i)^(python3.*|api-ms-win-.*|` +
		`(advapi|crypt|gdi|kernel|ole|oleaut|secur|shell|user|ws2_)32|` +
		`bcrypt|msvcrt|ntdll|ucrtbase|userenv|winmm)\.dll$`).MatchString
)

// oldestGlibc is the 2.x of the oldest manylinux that installers accept on every architecture.
const oldestGlibc = 17

func inspectELF(library io.ReaderAt, machine string) (Needs, error) {
	file, err := elf.NewFile(library)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Bundler: "auditwheel repair"}
	symbols, _ := file.DynamicSymbols() // an error means that there are none
	for _, s := range symbols {
		isRequired := s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) == elf.STB_GLOBAL
		if isRequired && s.Version == "" && !isPythonSymbol(s.Name) {
			needs.Undefined = append(needs.Undefined, s.Name)
		}
	}
	// A library without symbol versions, which is an error here, was not linked against glibc.
	var versions []string
	wanted, _ := file.DynamicVersionNeeds()
	for _, need := range wanted {
		for _, dependency := range need.Needs {
			versions = append(versions, dependency.Dep)
		}
	}
	libraries, err := file.ImportedLibraries()
	needs.Tag = linuxTag(machine, libraries, versions)
	needs.Libraries = slices.DeleteFunc(libraries, isGlibcLibrary)
	return needs, err
}

// linuxTag returns a manylinux tag for a library that needs nothing but glibc, and a plain linux tag for any other.
func linuxTag(machine string, libraries, symbolVersions []string) string {
	local := "linux_" + machine
	isOther := func(name string) bool { return !isGlibcLibrary(name) }
	if len(symbolVersions) == 0 || slices.ContainsFunc(libraries, isOther) {
		return local
	}
	newest := oldestGlibc
	for _, version := range symbolVersions {
		rest, isGlibc := strings.CutPrefix(version, "GLIBC_2.")
		number, _, _ := strings.Cut(rest, ".")
		minor, err := strconv.Atoi(number)
		if !isGlibc || err != nil {
			return local
		}
		newest = max(newest, minor)
	}
	return fmt.Sprintf("manylinux_2_%d_%s", newest, machine)
}

func inspectMachO(library io.ReaderAt, machine string) (Needs, error) {
	const (
		buildVersion = 0x32 // the load command LC_BUILD_VERSION
		undefined    = 1    // the type of a symbol that is undefined and external
		anyLibrary   = 0xfe // the library ordinal of a symbol that is looked up in the whole process
	)
	file, err := macho.NewFile(library)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Bundler: "delocate-wheel"}
	for _, load := range file.Loads {
		if raw := load.Raw(); file.ByteOrder.Uint32(raw) == buildVersion {
			needs.Tag = fmt.Sprintf("macosx_%d_0_%s", file.ByteOrder.Uint32(raw[12:])>>16, machine)
		}
	}
	if needs.Tag == "" || file.Symtab == nil {
		return Needs{}, errors.New("it names no version of macOS, or has no symbols")
	}
	for _, s := range file.Symtab.Syms {
		name := strings.TrimPrefix(s.Name, "_")
		ordinal := s.Desc >> 8
		hasNoLibrary := ordinal == anyLibrary || ordinal == 0 // Zig writes 0
		if s.Type == undefined && hasNoLibrary && !isPythonSymbol(name) && !isAppleSymbol(name) {
			needs.Undefined = append(needs.Undefined, name)
		}
	}
	needs.Libraries, err = file.ImportedLibraries()
	needs.Libraries = slices.DeleteFunc(needs.Libraries, func(path string) bool {
		return strings.HasPrefix(path, "/usr/lib/") || strings.HasPrefix(path, "/System/")
	})
	return needs, err
}

func inspectPE(library io.ReaderAt, machine string) (Needs, error) {
	file, err := pe.NewFile(library)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Tag: "win_" + machine, Bundler: "delvewheel repair"}
	symbols, err := file.ImportedSymbols()
	for _, symbol := range symbols {
		if _, dll, _ := strings.Cut(symbol, ":"); !isWindowsLibrary(dll) && !slices.Contains(needs.Libraries, dll) {
			needs.Libraries = append(needs.Libraries, dll)
		}
	}
	return needs, err
}
