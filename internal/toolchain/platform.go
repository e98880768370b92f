package toolchain

import (
	"fmt"
	"go/version"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Platform is a system and a processor that a wheel can be for.
type Platform struct {
	OS, Arch string // in Go's words
	Name     string // for --target; "" if Zig does not build for it
	Machine  string // in a wheel's tag
	triple   string // for Zig
}

// Platforms are those that any machine can build for.
var Platforms = []Platform{
	{"linux", "amd64", "linux-x86_64", "x86_64", "x86_64-linux-gnu.2.17"},
	{"linux", "arm64", "linux-aarch64", "aarch64", "aarch64-linux-gnu.2.17"},
	{"darwin", "arm64", "macos-arm64", "arm64", "aarch64-macos"},
	{"darwin", "amd64", "macos-x86_64", "x86_64", "x86_64-macos"},
	{"windows", "amd64", "windows-x86_64", "amd64", "x86_64-windows-gnu"},
}

// ParsePlatforms reads values of --target. Each platform comes once, in the order of Platforms.
func ParsePlatforms(names []string) (chosen []Platform, err error) {
	var known []string
	for _, p := range Platforms {
		known = append(known, p.Name)
		if slices.Contains(names, p.Name) || slices.Contains(names, "all") {
			chosen = append(chosen, p)
		}
	}
	for _, name := range names {
		if name != "all" && !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown target %q: want %s or all", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// Platform returns the platform that the interpreter runs on. Its processor may be an emulated one.
func (p Python) Platform() Platform {
	for _, known := range Platforms {
		if known.OS == runtime.GOOS && known.Machine == p.Machine {
			return known
		}
	}
	return Platform{OS: runtime.GOOS, Arch: runtime.GOARCH, Machine: p.Machine}
}

// macOSTarget returns the release of macOS to build for. wanted is the user's choice, or "". It is raised to the oldest
// release on which Go's runtime starts, since the wheel's tag must not promise more.
func (g Go) macOSTarget(wanted string) string {
	major := func(release string) int {
		text, _, _ := strings.Cut(release, ".")
		n, _ := strconv.Atoi(text) // 0 if it is no number
		return n
	}
	if major(wanted) < major(g.oldestMacOS()) {
		return g.oldestMacOS()
	}
	return wanted
}

// oldestMacOS returns the first release on which g's programs run.
func (g Go) oldestMacOS() string {
	if version.IsValid(g.Version) && version.Compare(g.Version, "go1.27") < 0 {
		return "12.0"
	}
	return "13.0"
}
