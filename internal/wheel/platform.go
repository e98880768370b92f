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
	Tag       string   // the platform's part of a wheel's
	Libraries []string // that the system does not come with
	Bundler   string   // the command that puts those in a wheel
	Undefined []string // symbols that nothing can supply
}

// Inspect reads an extension for a machine, as a tag names that.
func Inspect(library []byte, machine string) (needs Needs, err error) {
	inspect := inspectMachO
	if bytes.HasPrefix(library, []byte(elf.ELFMAG)) {
		inspect = inspectELF
	} else if bytes.HasPrefix(library, []byte("MZ")) {
		inspect = inspectPE
	}
	if needs, err = inspect(bytes.NewReader(library), machine); err != nil {
		return Needs{}, fmt.Errorf("reading the extension: %w", err)
	} else if len(needs.Libraries) > 0 {
		needs.Undefined = nil // one of those may have them
	}
	return needs, nil
}

var (
	isPythons = regexp.MustCompile(`^_?Py`).MatchString
	isGlibcs  = regexp.MustCompile(`^(libc\.so\.6|libdl\.so\.2|libm\.so\.6|libpthread\.so\.0|lib(resolv\.so\.2|rt\.so\.1|util\.so\.1)|ld-linux.*)$`).MatchString
	// These prefixes are those of the libraries that a build without Apple's SDK only names.
	isApples  = regexp.MustCompile(`^(k?CF|k?Sec|res_9_)`).MatchString
	isWindows = regexp.MustCompile(`(?i)^(python3.*|api-ms-win-.*|(advapi|crypt|gdi|kernel|ole|oleaut|secur|shell|user|ws2_)32|bcrypt|msvcrt|ntdll|ucrtbase|userenv|winmm)\.dll$`).MatchString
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
		if s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) == elf.STB_GLOBAL && s.Version == "" && !isPythons(s.Name) {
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
	needs.Tag, needs.Libraries = linuxTag(machine, libraries, versions), slices.DeleteFunc(slices.Clone(libraries), isGlibcs)
	return needs, err
}

// linuxTag is a manylinux one for a library that needs nothing but glibc.
func linuxTag(machine string, libraries, symbolVersions []string) string {
	local := "linux_" + machine
	if len(symbolVersions) == 0 || slices.ContainsFunc(libraries, func(name string) bool { return !isGlibcs(name) }) {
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
	const buildVersion, anyLibrary = 0x32, 0xfe // a load command; a symbol's library, for which Zig writes 0
	const undefined = 1                         // and external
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
		if name := strings.TrimPrefix(s.Name, "_"); s.Type == undefined && s.Desc>>8%anyLibrary == 0 && !isPythons(name) && !isApples(name) {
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
		if _, dll, _ := strings.Cut(symbol, ":"); !isWindows(dll) && !slices.Contains(needs.Libraries, dll) {
			needs.Libraries = append(needs.Libraries, dll)
		}
	}
	return needs, err
}
