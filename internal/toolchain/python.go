package toolchain

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// minMinor is the first Python 3 whose stable ABI has the buffer protocol.
const minMinor = 11

//go:embed probe.py
var probe string

// Python describes an interpreter.
type Python struct {
	Executable      string
	Implementation  string
	Version         [3]int
	FreeThreaded    bool
	ExtSuffix       string
	ABIFlags        string
	Machine         string // as in a wheel's tag
	Prefix          string
	Includes        []string
	HasPybindgen    bool
	Zig             string // the directory of its package ziglang, if it has that
	Keywords        []string
	StandardModules []string
}

// FindPython asks an interpreter, given as a path or a command on PATH, about itself.
func FindPython(command string) (Python, error) {
	if _, err := exec.LookPath(command); err != nil {
		return Python{}, fmt.Errorf("no Python interpreter %q: name CPython 3.%d or later", command, minMinor)
	}
	cmd := exec.Command(command, "-c", probe)
	cmd.Env = append(os.Environ(), "PYTHONSAFEPATH=1") // the user's json.py is not the one we mean
	out, err := Output(cmd)
	var p Python
	if err == nil {
		// Start-up hooks may have printed lines of their own.
		err = json.Unmarshal(out[strings.LastIndexByte(string(out), '\n')+1:], &p)
	}
	if err != nil {
		return Python{}, fmt.Errorf("%s is not a working Python 3: %w", command, err)
	}
	if p.Implementation != "cpython" || p.Version[1] < minMinor {
		return Python{}, fmt.Errorf("%s is %s %d.%d: use CPython 3.%d or later",
			command, p.Implementation, p.Version[0], p.Version[1], minMinor)
	}
	p.Includes = slices.Compact(p.Includes)
	return p, nil
}

// CheckHeaders reports a missing Python.h.
func (p Python) CheckHeaders() error {
	for _, dir := range p.Includes {
		if _, err := os.Stat(filepath.Join(dir, "Python.h")); err == nil {
			return nil
		}
	}
	return fmt.Errorf("no Python.h in %s: install Python's headers, as with `apt install python%d.%d-dev`",
		strings.Join(p.Includes, " or "), p.Version[0], p.Version[1])
}

// CheckPybindgen reports that p cannot run the generator.
func (p Python) CheckPybindgen() error {
	if !p.HasPybindgen {
		return fmt.Errorf("%s cannot import pybindgen: run `pip install pybindgen==0.22.1`", p.Executable)
	}
	return nil
}

// ABI returns the Python and ABI tags of a wheel built for p, and the suffix of its extension on a system.
// Free-threaded CPython 3.14 has no stable ABI, so it gets a wheel of its own.
func (p Python) ABI(system string) (pythonTag, abiTag, suffix string) {
	if p.FreeThreaded {
		pythonTag = fmt.Sprintf("cp%d%d", p.Version[0], p.Version[1])
		return pythonTag, pythonTag + p.ABIFlags, p.ExtSuffix
	}
	suffix = ".abi3.so"
	if system == "windows" {
		suffix = ".pyd"
	}
	return fmt.Sprintf("cp3%d", minMinor), "abi3", suffix
}
