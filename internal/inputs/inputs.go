// Package inputs finds the files that compiling a Go package reads, on any platform and under any
// build tags. The go command tells only of the present build, and not of what C files include.
package inputs

import (
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Profile is the name of the file that Go reads for profile-guided optimisation.
const Profile = "default.pgo"

// A Package is what one directory needs.
type Package struct {
	Files    []string // absolute and sorted; those that C includes or links may lie anywhere
	Embedded []string // the patterns of its go:embed lines, as globs below its directory
	Imports  []string
}

// Read returns the inputs of the package in dir, an absolute path, leaving out its tests.
func Read(dir string) (Package, error) {
	context := build.Default
	context.UseAllFiles, context.CgoEnabled = true, true
	// Files for different builds may disagree, even on the package's name. The lists are whole all the same.
	p, _ := context.ImportDir(dir, 0)

	files := map[string]bool{}
	var sources []string
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.MFiles,
		p.FFiles, p.SFiles, p.SwigFiles, p.SwigCXXFiles, p.SysoFiles) {
		files[filepath.Join(dir, name)] = true
		if !slices.Contains(p.GoFiles, name) && !slices.Contains(p.SysoFiles, name) {
			sources = append(sources, filepath.Join(dir, name))
		}
	}
	if isFile(filepath.Join(dir, Profile)) {
		files[filepath.Join(dir, Profile)] = true
	}
	if err := addNative(files, dir, sources); err != nil {
		return Package{}, err
	}
	var embedded []string
	for _, pattern := range p.EmbedPatterns {
		embedded = append(embedded, strings.TrimPrefix(pattern, "all:"))
		if err := addEmbedded(files, dir, pattern); err != nil {
			return Package{}, err
		}
	}
	return Package{slices.Sorted(maps.Keys(files)), embedded, p.Imports}, nil
}

// addEmbedded follows the rules of package embed.
func addEmbedded(files map[string]bool, dir, pattern string) error {
	pattern, all := strings.CutPrefix(pattern, "all:")
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // the compiler reports a bad pattern
	for _, match := range matches {
		top := filepath.Join(dir, match)
		if isFile(top) {
			files[top] = true
			continue
		}
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			hidden := path != top && !all && strings.ContainsAny(entry.Name()[:1], "._")
			skip := hidden || slices.Contains([]string{".bzr", ".git", ".hg", ".svn"}, entry.Name())
			if entry.IsDir() && (skip || isFile(filepath.Join(path, "go.mod"))) {
				return fs.SkipDir
			}
			if !skip && entry.Type().IsRegular() {
				files[path] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	cgoFlags = regexp.MustCompile(`(?m)^[ \t/*]*#cgo[ \t][^:\n]*FLAGS:(.*)`)
	// flagWord matches a path or a library in those flags, which quotes or -Wl's commas may delimit.
	flagWord = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s,"']+`)
	include  = regexp.MustCompile(`(?m)^[ \t/*]*(?:#[ \t]*(?:include|embed)|\.incbin|\.include)[ \t]*["<]([^">\n]+)`)
)

// addNative adds what sources include and link. What they name by an absolute path is the system's.
func addNative(files map[string]bool, dir string, sources []string) error {
	search := []string{dir}
	var libraries []string
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		for _, line := range cgoFlags.FindAllStringSubmatch(string(text), -1) {
			for _, word := range flagWord.FindAllString(line[1], -1) {
				word = strings.Trim(word, `"'`)
				if name, ok := strings.CutPrefix(word, "-l"); ok {
					libraries = append(libraries, "lib"+name+".a", "lib"+name+".so", strings.TrimPrefix(name, ":"))
				}
				if path, ok := pathIn(word, dir); ok && isFile(path) {
					files[path] = true
				} else if ok {
					search = append(search, path)
				}
			}
		}
	}
	for _, name := range libraries {
		for _, path := range find(name, search) {
			files[path] = true
		}
	}

	for i := 0; i < len(sources); i++ {
		text, err := os.ReadFile(sources[i])
		if err != nil {
			return err
		}
		for _, match := range include.FindAllStringSubmatch(string(text), -1) {
			for _, path := range find(match[1], slices.Concat(search, []string{filepath.Dir(sources[i])})) {
				if !slices.Contains(sources, path) {
					files[path] = true
					sources = append(sources, path)
				}
			}
		}
	}
	return nil
}

// pathIn returns the path that a word of #cgo flags gives relative to the package's directory.
func pathIn(word, dir string) (string, bool) {
	_, path, ok := strings.Cut(word, "${SRCDIR}")
	if !ok {
		path = strings.TrimPrefix(strings.TrimPrefix(word, "-I"), "-L")
		ok = !filepath.IsAbs(path) && !strings.HasPrefix(path, "-")
	}
	return filepath.Join(dir, path), ok
}

func find(name string, search []string) (found []string) {
	for _, dir := range search {
		if path := filepath.Join(dir, name); !filepath.IsAbs(name) && isFile(path) {
			found = append(found, path)
		}
	}
	return found
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
