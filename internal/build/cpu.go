package build

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

//go:embed cpu/cpu.c
var cpuLibrary []byte

// cpuLevel returns what cpu.c must find for g's code to run, and the setting that asks for it.
// Every processor has level 1.
func cpuLevel(g toolchain.Go) (level int, setting string) {
	switch {
	case g.Arch == "amd64" && len(g.AMD64) == 2:
		return int(g.AMD64[1] - '0'), "GOAMD64=" + g.AMD64
	case g.Arch == "arm64" && (!strings.HasPrefix(g.ARM64, "v8.0") || strings.Contains(g.ARM64, "lse")):
		return 2, "GOARM64=" + g.ARM64
	}
	return 1, ""
}

// checkCPUAtImport adds a library to the files of a package that needs a newer processor. The runtime package asks
// that library before it loads the extension.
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
	args := slices.Concat(compiler[1:], c.CFlags, []string{
		fmt.Sprintf("-DWANTED_LEVEL=%d", level), fmt.Sprintf("-DSETTING=%q", setting),
		"-O2", "-s", "-shared", "-fPIC", "-o", "_cpu.bin", "-x", "c", "-",
	})
	cmd := exec.Command(compiler[0], args...)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(cpuLibrary)
	if _, err := toolchain.Output(cmd); err != nil {
		return fmt.Errorf("compiling the check for %s: %w", setting, err)
	}
	files["runtime/_cpu.bin"], err = os.ReadFile(library)
	return err
}
