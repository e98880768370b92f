package build

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// tools is everything that a build needs from this machine, known to be there.
type tools struct {
	sources      sources.Tree
	host, target toolchain.Python
	goRoot       string
	env          []string // for go commands
	flags        toolchain.Flags
}

func findTools(hostPython, targetPython string) (t tools, err error) {
	if t.sources, err = sources.Find(); err != nil {
		return t, err
	}
	g, err := toolchain.FindGo(t.sources.Dir)
	if err != nil {
		return t, err
	}
	if err := g.CheckCgo(); err != nil {
		return t, err
	}
	if t.host, err = toolchain.FindPython(hostPython); err != nil {
		return t, err
	}
	if err := t.host.CheckPybindgen(); err != nil {
		return t, err
	}
	t.target = t.host
	if targetPython != "" {
		if t.target, err = toolchain.FindPython(targetPython); err != nil {
			return t, err
		}
	}
	if err := t.target.CheckHeaders(); err != nil {
		return t, err
	}
	cflags, err := cFlags(g, t.target, t.sources)
	if err != nil {
		return t, err
	}
	t.goRoot = g.Root
	t.env = append(toolchain.Environ(), "CGO_CFLAGS="+cflags)
	t.flags, err = toolchain.ParseFlags(g.Flags)
	return t, err
}

func cFlags(g toolchain.Go, python toolchain.Python, ours sources.Tree) (string, error) {
	headers, err := ours.HeaderHash()
	if err != nil {
		return "", err
	}
	// Go's cache follows the flags, but no header outside the package that it compiles.
	v := python.Version
	flags := []string{fmt.Sprintf("-DDLPACKGO_HEADERS=py%d_%d_%d_%s", v[0], v[1], v[2], headers)}
	for _, dir := range python.Includes {
		// Assertions in Python's inline functions would otherwise carry this path into the wheel.
		flags = append(flags, "-I"+dir, "-ffile-prefix-map="+dir+"=python")
	}
	return g.CgoCFlags(flags...)
}
