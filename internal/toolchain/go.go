// Package toolchain finds Go, the C compiler and CPython, and says in one line what to install when
// one of them is missing.
package toolchain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

const minGo = "go1.26"

// Go is the go command on PATH, with the settings that the user gave it.
type Go struct {
	Root   string `json:"GOROOT"`
	CC     string `json:"CC"`
	CFlags string `json:"CGO_CFLAGS"`
	Flags  string `json:"GOFLAGS"`
	OS     string `json:"GOOS"`
	Arch   string `json:"GOARCH"`
	// Version is that of the toolchain which the command runs for a module that needs minGo.
	Version string `json:"GOVERSION"`
}

// FindGo returns the go command as it behaves in the module at dir, where it may switch to a newer
// toolchain by itself.
func FindGo(dir string) (Go, error) {
	remedy := fmt.Sprintf("install Go %s or later (https://go.dev/dl/)", strings.TrimPrefix(minGo, "go"))
	if _, err := exec.LookPath("go"); err != nil {
		return Go{}, fmt.Errorf("no go command on PATH: %s", remedy)
	}
	out, err := RunGo(dir, append(os.Environ(), "GOWORK=off"),
		"env", "-json", "GOROOT", "CC", "CGO_CFLAGS", "GOFLAGS", "GOOS", "GOARCH", "GOVERSION")
	if err != nil {
		return Go{}, err
	}
	var g Go
	if err := json.Unmarshal(out, &g); err != nil {
		return Go{}, fmt.Errorf("reading go env: %w", err)
	}
	// Experiments follow the version after a space. Development builds have no valid version.
	release, _, _ := strings.Cut(g.Version, " ")
	if version.IsValid(release) && version.Compare(release, minGo) < 0 {
		return Go{}, fmt.Errorf("%s is too old: %s", release, remedy)
	}
	return g, nil
}

// CheckCgo reports why g cannot build an extension for this machine.
func (g Go) CheckCgo() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("extensions can be built on Linux only, not on %s", runtime.GOOS)
	}
	if g.OS != runtime.GOOS || g.Arch != runtime.GOARCH {
		return fmt.Errorf("cannot cross-compile for %s/%s: unset GOOS and GOARCH", g.OS, g.Arch)
	}
	command, err := Split(g.CC)
	if err != nil || len(command) == 0 {
		return fmt.Errorf("CC is %q, which is not a command", g.CC)
	}
	compiler := command[0]
	if _, err := exec.LookPath(compiler); err != nil {
		return fmt.Errorf("no C compiler (%q not found): install gcc or clang, "+
			"as with `apt install build-essential`, or name one in CC", compiler)
	}
	return nil
}

// Environ returns the environment for go commands in a private module, but for GOFLAGS.
func Environ() []string {
	return append(os.Environ(), "GO111MODULE=on", "GOWORK=off", "CGO_ENABLED=1")
}

// CgoCFlags returns a value for CGO_CFLAGS: -O2, the user's flags, which may override it, and extra.
func (g Go) CgoCFlags(extra ...string) (string, error) {
	flags := "-O2"
	if g.CFlags != "-O2 -g" { // Go's default, whose debug information would only be stripped again
		flags += " " + g.CFlags
	}
	added, err := Join(extra...)
	return strings.TrimSpace(flags + " " + added), err
}

// RunGo runs the go command in dir and returns its standard output. The text of the error is the
// command's own message.
func RunGo(dir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(env), "PWD="+dir)
	return output(cmd)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if message := strings.TrimSpace(stderr.String()); err != nil && message != "" {
		return out, errors.New(message)
	}
	return out, err
}
