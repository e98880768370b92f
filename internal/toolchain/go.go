// Package toolchain finds Go, CPython and a C compiler for each platform, and says in one line what to install when
// one of them is missing. It also holds the rules of the go command that several packages follow.
package toolchain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const minGo = "go1.26"

// Go is the go command on PATH, with the settings that the user gave it.
type Go struct {
	Root     string `json:"GOROOT"`
	CC       string `json:"CC"`
	Cgo      string `json:"CGO_ENABLED"`
	CFlags   string `json:"CGO_CFLAGS"`
	Flags    string `json:"GOFLAGS"`
	OS       string `json:"GOOS"`
	Arch     string `json:"GOARCH"`
	AMD64    string `json:"GOAMD64"`
	ARM64    string `json:"GOARM64"`
	ModCache string `json:"GOMODCACHE"`
	Mod      string `json:"GOMOD"`
	Work     string `json:"GOWORK"`
	EnvFile  string `json:"GOENV"`
	Version  string `json:"GOVERSION"` // a development build's is not valid
}

// Settings returns the go command as it behaves in dir, where it may switch to a newer toolchain by itself.
func Settings(dir string, env []string) (g Go, err error) {
	out, err := RunGo(dir, env, "env", "-json", "GOROOT", "CC", "CGO_ENABLED", "CGO_CFLAGS", "GOFLAGS",
		"GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOMODCACHE", "GOMOD", "GOWORK", "GOENV", "GOVERSION")
	if err == nil {
		err = json.Unmarshal(out, &g)
	}
	g.Version, _, _ = strings.Cut(g.Version, " ") // experiments follow
	return g, err
}

// FindGo returns the settings in the module at dir, if there is a go command and it is new enough.
func FindGo(dir string) (Go, error) {
	remedy := fmt.Sprintf("install Go %s or later (https://go.dev/dl/)", strings.TrimPrefix(minGo, "go"))
	if _, err := exec.LookPath("go"); err != nil {
		return Go{}, fmt.Errorf("no go command on PATH: %s", remedy)
	}
	g, err := Settings(dir, append(os.Environ(), "GOWORK=off"))
	if version.IsValid(g.Version) && version.Compare(g.Version, minGo) < 0 {
		return Go{}, fmt.Errorf("%s is too old: %s", g.Version, remedy)
	}
	return g, err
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

// GoCommand returns the go command, set to run in dir.
func GoCommand(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(slices.Clip(env), "PWD="+dir)
	return cmd
}

// RunGo runs that command and returns its standard output.
func RunGo(dir string, env []string, args ...string) ([]byte, error) {
	return Output(GoCommand(dir, env, args...))
}

// Output is cmd.Output, but the text of an error is the command's own message.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if message := strings.TrimSpace(stderr.String()); err != nil && message != "" {
		return out, errors.New(message)
	}
	return out, err
}
