package toolchain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Compiler is a C toolchain that is set up to make an extension for one platform.
type Compiler struct {
	Platform
	Env      []string // for go commands
	Includes []string // the directories of Python's headers
	CFlags   []string
	LDFlags  []string                   // for the last link only
	Strip    []string                   // for that link too, if the library is to have no symbols
	Finish   func(library []byte) error // if not nil, completes in place what the linker left undone
	Licences map[string]string          // the licence files of the code that it adds, by their names in a wheel
}

// FindCompiler returns Zig if there is a target. Otherwise it returns the system's compiler, set up for python, or Zig
// if the system has none. Zig is looked for in the interpreter host.
func FindCompiler(g Go, host, python Python, target *Platform) (Compiler, error) {
	if target != nil {
		return zigFor(g, host, python, *target)
	}
	if g.OS != runtime.GOOS || g.Arch != runtime.GOARCH {
		return Compiler{}, fmt.Errorf("the environment asks for %s/%s: unset GOOS and GOARCH, and name a --target",
			g.OS, g.Arch)
	}
	command, err := Split(g.CC)
	if err != nil || len(command) == 0 {
		return Compiler{}, fmt.Errorf("CC is %q, which is not a command", g.CC)
	}
	if _, err := exec.LookPath(command[0]); err == nil {
		return systemFor(g, python), nil
	}
	missing := fmt.Sprintf("no C compiler (%q not found): "+
		"install gcc or clang, as with `apt install build-essential`, or name one in CC", command[0])
	if os.Getenv("CC") != "" || python.Platform().Name == "" || python.FreeThreaded {
		return Compiler{}, errors.New(missing)
	} else if host.Zig == "" {
		return Compiler{}, fmt.Errorf("%s; or %s", missing, host.howToGetZig())
	}
	return zigFor(g, host, python, python.Platform())
}

func systemFor(g Go, python Python) Compiler {
	c := compilerFor(python.Platform())
	c.Includes = python.Includes
	switch c.OS {
	case "darwin":
		// A flag, unlike the variable, is seen by Go's cache.
		oldest := "-mmacosx-version-min=" + g.macOSTarget(os.Getenv("MACOSX_DEPLOYMENT_TARGET"))
		c.CFlags = append(c.CFlags, oldest)
		c.LDFlags = append(c.LDFlags, oldest, "-Wl,-exported_symbol,"+initSymbol)
	case "windows":
		// pyconfig.h leaves these to Microsoft's compiler and to the build system.
		library := "python3.dll"
		c.CFlags = append(c.CFlags, "-DMS_WIN64=")
		if python.FreeThreaded {
			c.CFlags = append(c.CFlags, "-DPy_GIL_DISABLED=1")
			library = fmt.Sprintf("python%d%dt.dll", python.Version[0], python.Version[1])
		}
		// MinGW's own libraries are linked statically, because Python does not look along PATH for them. Python's DLL
		// is linked directly, because older MinGW misreads Python's import libraries.
		c.LDFlags = append(c.LDFlags, "-static", filepath.Join(python.Prefix, library))
	}
	return c
}

// compilerFor returns the settings for a platform that are the same for every compiler.
func compilerFor(p Platform) Compiler {
	c := Compiler{Platform: p, Env: []string{"GOOS=" + p.OS, "GOARCH=" + p.Arch}}
	if p.OS == "darwin" {
		// The interpreter supplies its symbols. The library's own name would be that of a temporary file.
		c.LDFlags = []string{"-Wl,-undefined,dynamic_lookup", "-Wl,-install_name,@rpath/_ext"}
	}
	return c
}

// Symbols says what a library tells debuggers and profilers. It always has the tables behind Go's own stack traces.
type Symbols int

const (
	Stripped      Symbols = iota
	FunctionNames         // a table of symbols
	DebugInfo             // that, and lines and variables
)

// LinkerFlags returns a value for -ldflags that has both c's flags and the user's. The two lists for the C linker are
// joined, because Go heeds only the last -extldflags.
func (c Compiler) LinkerFlags(users string, symbols Symbols) (string, error) {
	words, err := Split(users)
	if err != nil {
		return "", fmt.Errorf("-ldflags: %w", err)
	}
	var theirs string
	for i, word := range words {
		if name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "="); name == "extldflags" && joined {
			theirs = value
		} else if name == "extldflags" && i+1 < len(words) {
			theirs = words[i+1]
		}
	}
	var omitted []string
	forC := c.LDFlags
	switch symbols {
	case Stripped:
		omitted = []string{"-s", "-w"}
		forC = slices.Concat(forC, c.Strip)
	case FunctionNames:
		omitted = []string{"-w"}
	}
	ours, err := Join(forC...)
	if err != nil {
		return "", err
	}
	// A build ID would vary with the path of Python's headers.
	// The user's flags follow ours, so that they can undo them.
	external := strings.TrimSpace("-extldflags=" + ours + " " + theirs)
	return Join(slices.Concat(omitted, []string{"-buildid="}, words, []string{external})...)
}
