package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// mendSearchPaths makes a #cgo line such as -I../include work, although it leaves its module. The go command resolves
// that path from the name of our link and not from its target, so the real directory is added to the environment.
func (w *Workspace) mendSearchPaths(packages []listed) error {
	var includes, libraries []string
	for _, p := range packages {
		includes = append(includes, w.strayed(p, "-I", slices.Concat(p.CgoCPPFLAGS, p.CgoCFLAGS, p.CgoCXXFLAGS))...)
		libraries = append(libraries, w.strayed(p, "-L", p.CgoLDFLAGS)...)
	}
	for variable, flags := range map[string][]string{"CGO_CPPFLAGS": includes, "CGO_LDFLAGS": libraries} {
		if len(flags) == 0 {
			continue
		}
		before, err := w.Go("env", variable)
		if err != nil {
			return err
		}
		added, err := toolchain.Join(flags...)
		if err != nil {
			return err
		}
		w.Env = append(w.Env, variable+"="+strings.TrimSpace(string(before))+" "+added)
	}
	return nil
}

// strayed returns the package's flags of one option, such as -I, whose directories were resolved wrongly in that way.
// Each is returned with the directory that was meant.
func (w *Workspace) strayed(p listed, option string, flags []string) (meant []string) {
	real := w.RealPaths(p.Dir)
	for i, flag := range flags {
		dir, ok := strings.CutPrefix(flag, option)
		if flag == option && i+1 < len(flags) {
			dir = flags[i+1]
		}
		if !ok || real == p.Dir || !filepath.IsAbs(dir) || w.RealPaths(dir) != dir {
			continue
		}
		target := filepath.Join(real, relative(p.Dir, dir))
		if exists(target) && (inside(dir, w.Dir) || inside(w.Dir, dir) || !exists(dir)) {
			meant = append(meant, option+target)
		}
	}
	return meant
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
