package program

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"sync"
)

// A Digest identifies all that an Index has read. Two with the same one answer every question alike.
type Digest [sha256.Size]byte

type parseFunc = func(fset *token.FileSet, name string, text []byte) (*ast.File, error)

// fileSums has the hash of each file's text as it was parsed. Reading the file again could find a later edit.
type fileSums struct {
	mu     sync.Mutex
	byName map[string][sha256.Size]byte
}

// recording returns a parser that also notes each file's hash. go/packages calls it from several goroutines.
// dir is where the go command runs.
func (s *fileSums) recording(parse parseFunc, dir string) parseFunc {
	s.byName = map[string][sha256.Size]byte{}
	return func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
		// What cgo makes of a file says where that lies.
		sum := sha256.Sum256(bytes.ReplaceAll(text, []byte("\n//line "+dir), []byte("\n//line ")))
		s.mu.Lock()
		s.byName[name] = sum
		s.mu.Unlock()
		return parse(fset, name, text)
	}
}

// digest covers the whole program, because a dynamic call may lead into any package. It leaves out the directories,
// so that a copy of the code elsewhere, such as the one that pip makes, has the same digest.
func (p *Index) digest(sums *fileSums) Digest {
	hash := sha256.New()
	fmt.Fprintf(hash, "target %q %q %v %q\n", p.target.GOOS, p.target.GOARCH, p.target.CgoEnabled, p.target.BuildTags)
	for _, root := range p.Roots {
		fmt.Fprintf(hash, "root %q\n", root.PkgPath)
	}
	for _, pkg := range p.Packages {
		fmt.Fprintf(hash, "package %q assembly=%v\n", pkg.PkgPath, hasAssembly(pkg))
		if pkg.Module != nil {
			// The language's version decides whether each turn of a loop has its own variable.
			fmt.Fprintf(hash, "module %q %q\n", pkg.Module.Path, pkg.Module.GoVersion)
		}
		for _, name := range pkg.CompiledGoFiles {
			// A verdict's reason quotes a file's name. One from cgo has that in its text, and is named by Go's cache.
			if slices.Contains(pkg.GoFiles, name) {
				fmt.Fprintf(hash, "name %q\n", filepath.Base(name))
			}
			fmt.Fprintf(hash, "file %x\n", sums.byName[name])
		}
		for _, file := range p.pureFiles[pkg] {
			fmt.Fprintf(hash, "pure %q %x\n", filepath.Base(file.name), sha256.Sum256(file.text))
		}
	}
	return Digest(hash.Sum(nil))
}
