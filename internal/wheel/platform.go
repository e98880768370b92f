package wheel

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// oldestGlibc is the 2.x of the oldest manylinux that installers accept on every architecture.
const oldestGlibc = 17

var glibcLibraries = []string{
	"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1",
}

// Platform returns the platform tag of a shared library that was built on host, a result of
// sysconfig.get_platform. The tag is a manylinux one if the library needs nothing but glibc.
func Platform(library []byte, host string) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(library))
	if err != nil {
		return "", fmt.Errorf("reading the extension: %w", err)
	}
	needed, err := file.ImportedLibraries()
	if err != nil {
		return "", fmt.Errorf("reading the extension: %w", err)
	}
	// A library without symbol versions, which is an error here, was not linked against glibc.
	needs, _ := file.DynamicVersionNeeds()
	var versions []string
	for _, need := range needs {
		for _, dependency := range need.Needs {
			versions = append(versions, dependency.Dep)
		}
	}
	return platformTag(host, needed, versions), nil
}

func platformTag(host string, libraries, symbolVersions []string) string {
	local := strings.NewReplacer("-", "_", ".", "_").Replace(host)
	arch, isLinux := strings.CutPrefix(local, "linux_")
	if !isLinux || len(symbolVersions) == 0 {
		return local
	}
	for _, library := range libraries {
		if !slices.Contains(glibcLibraries, library) && !strings.HasPrefix(library, "ld-linux") {
			return local
		}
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
	return fmt.Sprintf("manylinux_2_%d_%s", newest, arch)
}
