package toolchain

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// zigRequirement is also in pyproject.toml and in the build backend.
const zigRequirement = "ziglang==0.17.*"

//go:embed pyconfig.h.txt
var pyconfig []byte

func (p Python) howToGetZig() string {
	return fmt.Sprintf("run `%s -m pip install \"%s\"`", p.Executable, zigRequirement)
}

// zigFor sets Zig up for a target. It needs no file from the target: Zig brings the C library, and the headers of the
// stable ABI are the same everywhere.
func zigFor(g Go, host, python Python, target Platform) (Compiler, error) {
	if host.Zig == "" {
		return Compiler{}, fmt.Errorf("building for %s needs Zig: %s", target.Name, host.howToGetZig())
	}
	zig := filepath.Join(host.Zig, "zig")
	sysroot, err := sysrootFor(zig, python)
	if err != nil {
		return Compiler{}, fmt.Errorf("preparing to build for %s: %w", target.Name, err)
	}
	c := compilerFor(target)
	c.Includes = []string{filepath.Join(sysroot, "include")}
	c.Licences = map[string]string{"zig/LICENSE": filepath.Join(host.Zig, "LICENSE")}
	triple := target.triple
	// Debug information has this machine's paths, so it is stripped, except that Mach-O keeps it out of the library
	// anyway. We pass -s ourselves, because Go's linker does not find out that Zig takes it.
	switch target.OS {
	case "linux":
		c.Strip = []string{"-s"}
	case "darwin":
		triple += "." + g.oldestMacOS()
		c.LDFlags = append(c.LDFlags, "-L"+sysroot, "-F"+sysroot)
		c.Finish = finishMachO
	case "windows":
		c.Strip = []string{"-s"}
		c.LDFlags = append(c.LDFlags, filepath.Join(sysroot, "python3.lib"))
		c.Licences["mingw-w64/COPYING"] = filepath.Join(host.Zig, "lib", "libc", "mingw", "COPYING")
	}
	cc, err := Join(zig, "cc", "-target", triple)
	cxx, _ := Join(zig, "c++", "-target", triple)
	c.Env = append(c.Env, "CC="+cc, "CXX="+cxx)
	return c, err
}

// sysrootFor returns a directory with the headers and libraries that Zig lacks. Its name is a hash of its contents, so
// all builds share it, and so also share what Go has compiled against it.
func sysrootFor(zig string, python Python) (string, error) {
	files, err := sysrootFiles(python)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(files[name]))
	}
	parent, err := CacheDir("zig")
	if err != nil {
		return "", err
	}
	sysroot := filepath.Join(parent, fmt.Sprintf("%x", hash.Sum(nil)[:12]))
	if _, err := os.Stat(sysroot); err == nil {
		return sysroot, nil
	}
	partial, err := os.MkdirTemp(parent, "partial")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := WriteFiles(partial, files); err != nil {
		return "", err
	}
	cmd := exec.Command(zig, "dlltool", "-m", "i386:x86-64", "-d", "python3.def", "-l", "python3.lib")
	cmd.Dir = partial
	if _, err := Output(cmd); err != nil {
		return "", err
	}
	err = os.Rename(partial, sysroot)
	if _, absent := os.Stat(sysroot); absent == nil { // perhaps by another build
		return sysroot, nil
	}
	return "", err
}

var pythonName = regexp.MustCompile(`\b_?Py\w+`)

// emptyLibrary is a stub that names a library of macOS and lists no symbols. The library is then loaded with the
// extension, and its symbols are found at that time, as Python's are.
const emptyLibrary = "--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos, arm64-macos ]\ninstall-name: '%s'\n...\n"

func sysrootFiles(python Python) (map[string][]byte, error) {
	files := map[string][]byte{"libresolv.tbd": fmt.Appendf(nil, emptyLibrary, "/usr/lib/libresolv.9.dylib")}
	// With libresolv, these are all that Go's standard library links.
	for _, name := range []string{"CoreFoundation", "Security"} {
		installName := fmt.Sprintf("/System/Library/Frameworks/%s.framework/Versions/A/%[1]s", name)
		files[name+".framework/"+name+".tbd"] = fmt.Appendf(nil, emptyLibrary, installName)
	}

	// A header finds the pyconfig.h that lies beside it, so all of them are copied.
	headers, names := os.DirFS(python.Includes[0]), []string{}
	err := fs.WalkDir(headers, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && name != "cpython" {
			return fs.SkipDir
		} else if err != nil || path.Ext(name) != ".h" || name == "pyconfig.h" {
			return err
		}
		files["include/"+name], err = fs.ReadFile(headers, name)
		names = append(names, pythonName.FindAllString(string(files["include/"+name]), -1)...)
		return err
	})
	if err == nil && files["include/Python.h"] == nil {
		err = errors.New("no Python.h in " + python.Includes[0])
	}
	// An import library may name too much, since only what is used gets imported.
	slices.Sort(names)
	files["python3.def"] = []byte("LIBRARY python3.dll\nEXPORTS\n" + strings.Join(slices.Compact(names), "\n") + "\n")
	files["include/pyconfig.h"] = pyconfig
	return files, err
}
