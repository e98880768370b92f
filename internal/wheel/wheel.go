// Package wheel works out a wheel's platform tag, and hands its contents to the Python that packs it.
//
// The contents travel in a staging directory, which python/dlpackgo_build/staged.py reads:
//
//	manifest.json  the Manifest, and the names of the files below
//	files/         what is installed in site-packages
//	licences/      the licence files of everything that is linked into the extension
package wheel

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/workspace"
)

// A Manifest describes a built Python package. Its JSON names are the fields of Package in staged.py.
type Manifest struct {
	Name         string   `json:"name"` // what Python imports
	Version      string   `json:"version"`
	Summary      string   `json:"summary"`                 // one line
	Tag          string   `json:"tag"`                     // says which interpreters can install it
	APIModule    string   `json:"api_module"`              // the module of the package that holds the bindings
	Requires     []string `json:"requires,omitempty"`      // what it needs installed, as in Requires-Dist
	LocalModules []string `json:"local_modules,omitempty"` // the directories of the user's own Go modules

	Watched workspace.Watched `json:"watched,omitzero"` // what an editable install builds again for
}

// Contents are all that a build puts in a wheel.
type Contents struct {
	Manifest
	Files    map[string][]byte // by slash path below site-packages
	Licences map[string][]byte // by slash path below the wheel's directory of licences
}

// Stage writes the contents into dir, as a staging directory.
func (c Contents) Stage(dir string) error {
	manifest, err := json.MarshalIndent(struct {
		Manifest
		Files    []string `json:"files,omitempty"`
		Licences []string `json:"licences,omitempty"`
	}{c.Manifest, slices.Sorted(maps.Keys(c.Files)), slices.Sorted(maps.Keys(c.Licences))}, "", "\t")
	if err != nil {
		return err
	}
	return errors.Join(
		toolchain.WriteFiles(filepath.Join(dir, "files"), c.Files),
		toolchain.WriteFiles(filepath.Join(dir, "licences"), c.Licences),
		toolchain.WriteFiles(dir, map[string][]byte{"manifest.json": manifest}),
	)
}

// ErrReported says that packing failed, and that the packer has already printed the reason.
var ErrReported = errors.New("the wheel could not be packed")

// Pack writes a wheel of the contents alone into outDir, and returns its path. The packer runs under the interpreter
// python, and prints its warnings and errors to stderr.
func (c Contents) Pack(outDir, python string, stderr io.Writer) (string, error) {
	ours, err := sources.Find()
	if err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp("", "dlpackgo-staged-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := c.Stage(staging); err != nil {
		return "", err
	}

	cmd := ours.Script(python, "pack", staging, outDir)
	cmd.Stderr = stderr
	name, err := cmd.Output()
	if err != nil && cmd.ProcessState != nil && cmd.ProcessState.Exited() {
		return "", ErrReported
	}
	if err != nil {
		return "", fmt.Errorf("packing the wheel: %w", err)
	}
	return filepath.Join(outDir, strings.TrimSpace(string(name))), nil
}
