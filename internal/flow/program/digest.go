package program

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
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
func (s *fileSums) recording(parse parseFunc) parseFunc {
	s.byName = map[string][sha256.Size]byte{}
	return func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
		sum := sha256.Sum256(text)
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
			fmt.Fprintf(hash, "file %q %x\n", filepath.Base(name), sums.byName[name])
		}
		for _, file := range p.pureFiles[pkg] {
			fmt.Fprintf(hash, "pure %q %x\n", filepath.Base(file.name), sha256.Sum256(file.text))
		}
	}
	return Digest(hash.Sum(nil))
}
