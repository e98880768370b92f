package build

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

var (
	//go:embed cpu/cpu.c
	cpuLibrary []byte
	//go:embed cpu/_cpu.py
	cpuModule []byte
)

// cpuLevel returns what cpu.c must find for g's code to run, and the setting that asks for it. Every processor has level 1.
func cpuLevel(g toolchain.Go) (level int, setting string) {
	switch {
	case g.Arch == "amd64" && len(g.AMD64) == 2:
		return int(g.AMD64[1] - '0'), "GOAMD64=" + g.AMD64
	case g.Arch == "arm64" && (!strings.HasPrefix(g.ARM64, "v8.0") || strings.Contains(g.ARM64, "lse")):
		return 2, "GOARM64=" + g.ARM64
	}
	return 1, ""
}

// checkCPUAtImport makes the runtime package, whose files are given, look at the processor before it loads the extension.
func checkCPUAtImport(g toolchain.Go, c toolchain.Compiler, dir string, files map[string][]byte) error {
	level, setting := cpuLevel(g)
	if level == 1 {
		return nil
	}
	compiler, err := toolchain.Split(g.CC)
	if err != nil {
		return err
	}
	library := filepath.Join(dir, "_cpu.bin")
	defer os.Remove(library)
	cmd := exec.Command(compiler[0], append(append(compiler[1:], c.CFlags...), "-O2", "-s", "-shared", "-fPIC", "-o", "_cpu.bin", "-x", "c", "-")...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(cpuLibrary)
	if _, err := toolchain.Output(cmd); err != nil {
		return fmt.Errorf("compiling the check for %s: %w", setting, err)
	}
	const first, opening = "from .. import _ext\n", "runtime/__init__.py"
	check := fmt.Sprintf("from . import _cpu\n\n_cpu.require(%d, %q)\n\n", level, setting)
	files[opening], files["runtime/_cpu.py"] = bytes.Replace(files[opening], []byte(first), []byte(check+first), 1), cpuModule
	files["runtime/_cpu.bin"], err = os.ReadFile(library)
	return err
}
