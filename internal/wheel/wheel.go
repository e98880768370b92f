// Package wheel names and tags Python wheels. The build backend's archives.py writes them.
package wheel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

const metadata = "Metadata-Version: 2.4\nName: %s\nVersion: %s\nSummary: %s\nRequires-Python: >=3.11\n"

var separators = regexp.MustCompile(`[-_.]+`)

// A Wheel is a binary distribution.
type Wheel struct {
	Name     string // a Python identifier with a letter or digit in it
	Version  string
	Summary  string            // one line
	Tag      string            // says which interpreters can install it
	Requires []string          // what it needs installed, as in Requires-Dist
	Files    map[string][]byte // by slash path below site-packages
	Licences map[string][]byte // by slash path below the directory of those
}

// Save writes the wheel into dir and returns its path.
func (w Wheel) Save(dir string, ours sources.Tree, python string) (string, error) {
	distribution := strings.Trim(separators.ReplaceAllString(strings.ToLower(w.Name), "_"), "_")
	info := map[string][]byte{"METADATA": fmt.Appendf(nil, metadata, distribution, w.Version, w.Summary)}
	for _, requirement := range w.Requires {
		info["METADATA"] = fmt.Appendf(info["METADATA"], "Requires-Dist: %s\n", requirement)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Licences)) {
		info["METADATA"], info["licenses/"+name] = fmt.Appendf(info["METADATA"], "License-File: %s\n", name), w.Licences[name]
	}
	contents, err := json.Marshal([]map[string][]byte{w.Files, info})
	if err != nil {
		return "", err
	}
	cmd := ours.Script(python, "archives", dir, distribution+"-"+w.Version, w.Tag)
	cmd.Stdin = bytes.NewReader(contents)
	name, err := toolchain.Output(cmd)
	return filepath.Join(dir, strings.TrimSpace(string(name))), err
}
