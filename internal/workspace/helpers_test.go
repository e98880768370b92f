package workspace

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

type files = map[string]string

func writeTree(t *testing.T, dir string, tree files) string {
	for name, text := range tree {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

func readTree(t *testing.T, dir string) files {
	tree := files{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		tree[strings.TrimPrefix(path, dir+"/")] = string(text)
		return err
	}))
	return tree
}

// A world has its own module cache and a module proxy on disk, so the tests use no network, and a
// fetch of anything that they did not publish fails.
type world struct {
	*testing.T
	config Config
	proxy  string
	steps  []string
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, proxy: t.TempDir()}
	for name, value := range map[string]string{
		"DLPACKGO_CACHE": filepath.Join(t.TempDir(), "a cache"), "GOMODCACHE": t.TempDir(),
		"GOPROXY": "file://" + w.proxy, "GOSUMDB": "off", "GOPRIVATE": "", "GOFLAGS": "-modcacherw", "GOWORK": "",
	} {
		t.Setenv(name, value)
	}
	w.publish("example.com/dep", "v1.0.0", "", files{"dep.go": "package dep"})
	w.publish("example.com/dep", "v1.5.0", "", files{"dep.go": "package dep"})
	w.publish(sources.Gonum, "v0.15.0", "", files{"mat/mat.go": "package mat"})
	w.publish(sources.Gonum, "v0.18.0", "", files{"mat/mat.go": "package mat"})

	ours, err := sources.Open(writeTree(t, t.TempDir(), files{
		"go.mod": "module " + sources.Module + "\ngo 1.26.0\nrequire (\n" +
			sources.Gonum + " v0.18.0\nexample.com/dep v1.5.0\n)\n",
		"pkg/dlpack/dlpack.go":   "package dlpack\nconst Carried = true",
		"pkg/dlgonum/dlgonum.go": "package dlgonum\nimport _ \"" + sources.Gonum + "/mat\"",
		"internal/builtin/b.go":  "package builtin",
	}))
	require.NoError(t, err)
	g, err := toolchain.FindGo(ours.Dir)
	require.NoError(t, err)
	w.config = Config{
		GoRoot:   g.Root,
		Env:      toolchain.Environ(),
		Flags:    toolchain.Flags{{Name: "modcacherw"}},
		Sources:  ours,
		Progress: func(step string) { w.steps = append(w.steps, step) },
	}
	return w
}

func (w *world) publish(module, version, directives string, tree files) {
	if tree["go.mod"] == "" {
		tree["go.mod"] = "module " + module + "\ngo 1.21\n" + directives + "\n"
	}
	dir := filepath.Join(w.proxy, module, "@v")
	list, _ := os.ReadFile(filepath.Join(dir, "list"))
	var archive strings.Builder
	zipped := zip.NewWriter(&archive)
	for name, text := range tree {
		file, err := zipped.Create(module + "@" + version + "/" + name)
		require.NoError(w, err)
		_, err = file.Write([]byte(text))
		require.NoError(w, err)
	}
	require.NoError(w, zipped.Close())
	writeTree(w.T, dir, files{
		"list":            string(list) + version + "\n",
		version + ".info": `{"Version": "` + version + `"}`,
		version + ".mod":  tree["go.mod"],
		version + ".zip":  archive.String(),
	})
}

func (w *world) project(tree files) string { return writeTree(w.T, w.TempDir(), tree) }

func (w *world) tryOpen(cwd string, packages ...string) (*Workspace, error) {
	config := w.config
	config.Cwd, config.Packages = cwd, packages
	return Open(config)
}

// build opens a workspace and compiles what generated code would: the packages, and our run time.
func (w *world) build(cwd string, packages ...string) *Workspace {
	ws, err := w.tryOpen(cwd, packages...)
	require.NoError(w, err)
	defer ws.Close()
	writeTree(w.T, ws.Dir, files{"ext/ext.go": `package ext
import (
	_ "` + strings.Join(pathsOf(ws), `"; _ "`) + `"
	"` + sources.Module + `/pkg/dlpack"
)
const _ = dlpack.Carried`})
	_, err = ws.Go("build", "./ext")
	require.NoError(w, err)
	return ws
}

func pathsOf(ws *Workspace) (paths []string) {
	for _, p := range ws.Packages {
		paths = append(paths, p.Path)
	}
	return paths
}

func (w *world) selected(ws *Workspace, module string) string {
	out, err := ws.Go("list", "-m", "-f", "{{.Version}}", module)
	require.NoError(w, err)
	return strings.TrimSpace(string(out))
}
