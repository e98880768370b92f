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

// zigFor needs nothing of the target's. Zig brings its C library, and the stable ABI's headers are the same everywhere.
func zigFor(g Go, host, python Python, target Platform) (Compiler, error) {
	if host.Zig == "" {
		return Compiler{}, fmt.Errorf("building for %s needs Zig: %s", target.Name, host.howToGetZig())
	}
	zig, c, triple := filepath.Join(host.Zig, "zig"), compilerFor(target), target.triple
	sysroot, err := sysrootFor(zig, python)
	if err != nil {
		return Compiler{}, fmt.Errorf("preparing to build for %s: %w", target.Name, err)
	}
	c.Includes, c.Licences = []string{filepath.Join(sysroot, "include")}, map[string]string{"zig/LICENSE": filepath.Join(host.Zig, "LICENSE")}
	// Go's linker does not find out that Zig takes -s. Debug information has this machine's paths, but Mach-O keeps it elsewhere.
	switch target.OS {
	case "linux":
		c.LDFlags = append(c.LDFlags, "-s")
	case "darwin":
		triple += "." + g.oldestMacOS()
		c.LDFlags, c.Finish = append(c.LDFlags, "-L"+sysroot, "-F"+sysroot), finishMachO
	case "windows":
		c.LDFlags = append(c.LDFlags, "-s", filepath.Join(sysroot, "python3.lib"))
		c.Licences["mingw-w64/COPYING"] = filepath.Join(host.Zig, "lib", "libc", "mingw", "COPYING")
	}
	cc, err := Join(zig, "cc", "-target", triple)
	cxx, _ := Join(zig, "c++", "-target", triple)
	c.Env = append(c.Env, "CC="+cc, "CXX="+cxx)
	return c, err
}

// sysrootFor returns a directory with what Zig lacks. It is named by its contents and shared by all builds, as is Go's cache of them.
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

// emptyLibrary names one of macOS's, so that it is loaded. Its symbols are found then, as Python's are.
const emptyLibrary = "--- !tapi-tbd\ntbd-version: 4\ntargets: [ x86_64-macos, arm64-macos ]\ninstall-name: '%s'\n...\n"

func sysrootFiles(python Python) (map[string][]byte, error) {
	files := map[string][]byte{"libresolv.tbd": fmt.Appendf(nil, emptyLibrary, "/usr/lib/libresolv.9.dylib")}
	for _, name := range []string{"CoreFoundation", "Security"} { // with libresolv, all that Go's standard library links
		files[name+".framework/"+name+".tbd"] = fmt.Appendf(nil, emptyLibrary, fmt.Sprintf("/System/Library/Frameworks/%s.framework/Versions/A/%[1]s", name))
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
