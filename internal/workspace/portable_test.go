package workspace

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) portable(root string, packages ...string) (files, error) {
	ws, err := w.tryOpen(root, packages...)
	require.NoError(w, err)
	defer ws.Close()
	copied, err := ws.Portable(root, nil)
	tree := files{}
	for name, data := range copied {
		tree[name] = string(data)
	}
	return tree, err
}

func TestPortableCopyBuildsElsewhere(t *testing.T) {
	w := newWorld(t)
	const app = "module example.com/app\ngo 1.22\nrequire example.com/core v0.0.0\n"
	common := files{
		"app/app.go":          "package app\nimport _ \"example.com/core\"",
		"core/go.mod":         "module example.com/core\ngo 1.22\n",
		"core/core.go":        "package core\nimport \"embed\"\n//go:embed all:data\nvar Data embed.FS",
		"core/core_plan9.go":  "package core\nimport _ \"example.com/core/other\"",
		"core/other/other.go": "package other",
		"core/data/.hidden":   "",
		"core/LICENSE":        "",
		"core/PATENTS":        "",
		"core/license.key":    "",
		"core/unused/u.go":    "package unused",
		"core/secrets.txt":    "",
	}
	core := []string{"LICENSE", "PATENTS", "core.go", "core_plan9.go", "data/.hidden", "go.mod", "other/other.go"}
	for name, c := range map[string]struct {
		tree      func(dir string) files
		root, pkg string
		coreAt    string
	}{
		"replace": {func(string) files {
			const replace = "replace (\nexample.com/core => ../core // why\nexample.com/x => ../gone\n)\n"
			return files{"app/go.mod": app + replace}
		}, "app", ".", "_go_modules/1"},
		"absolute replace": {func(dir string) files {
			return files{"app/go.mod": app + "replace example.com/core v0.0.0 => \"" + dir + "/core\"\n"}
		}, "app", ".", "_go_modules/1"},
		"go.work above": {func(string) files {
			return files{
				"app/go.mod": "module example.com/app\ngo 1.22\n",
				"go.work":    "go 1.22\nuse (\n./core\napp\n)\n",
			}
		}, "app", ".", "_go_modules/0"},
		"go.work's replace": {func(string) files {
			return files{"app/go.mod": app, "app/go.work": "go 1.22\nuse .\nreplace example.com/core => ../core\n"}
		}, "app", ".", "_go_modules/1"},
		"package above the project": {func(string) files {
			return files{"app/go.mod": app + "replace example.com/core => ../core\n", "app/python/README": ""}
		}, "app/python", "..", "_go_modules/1"},
		"pattern above the project": {func(string) files {
			return files{"app/go.mod": app + "replace example.com/core => ../core\n", "app/python/README": ""}
		}, "app/python", "../...", "_go_modules/1"},
		"all inside": {func(string) files {
			return files{"app/go.mod": app + "replace example.com/core => ../core\n"}
		}, ".", "./app", "core"},
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{T: t, config: w.config}
			dir := writeTree(t, filepath.Join(t.TempDir(), "a b"), common)
			writeTree(t, dir, c.tree(dir))
			tree, err := w.portable(filepath.Join(dir, c.root), c.pkg)
			require.NoError(t, err)
			require.NoError(t, os.RemoveAll(dir))

			copied := w.project(tree)
			assert.Equal(t, core, slices.Sorted(maps.Keys(readTree(t, filepath.Join(copied, c.coreAt)))))
			entry := struct {
				Directory string
				Package   []string
			}{".", []string{c.pkg}}
			if text, ok := tree[entryFile]; ok {
				require.NoError(t, json.Unmarshal([]byte(text), &entry))
			}
			cwd := filepath.Join(copied, entry.Directory)
			assert.Equal(t, "example.com/app", w.build(cwd, entry.Package...).Packages[0].Path)
		})
	}
}

func TestPortableCopyOfAVendoredModule(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"app/go.mod":  userMod + "require example.com/core v0.0.0\nreplace example.com/core => ../core\n",
		"app/u.go":    "package u\nimport _ \"example.com/core\"",
		"core/go.mod": "module example.com/core\ngo 1.22\n",
		"core/c.go":   "package core\nimport _ \"embed\"\n//go:embed .text\nvar Text string",
		"core/.text":  "",
	})
	w.goIn(dir+"/app", "", "mod", "vendor")
	tree, err := w.portable(dir+"/app", ".")
	require.NoError(t, err)
	assert.Contains(t, tree, "vendor/example.com/core/.text")
	assert.Equal(t, "u", w.build(w.project(tree), ".").Packages[0].Name)
}

func TestPortableCopyRefusesCFromOutside(t *testing.T) {
	w := newWorld(t)
	dir := w.project(files{
		"app/go.mod": userMod,
		"app/u.go":   "package u\n// #include \"../c/shared.h\"\nimport \"C\"",
		"c/shared.h": "",
	})
	_, err := w.portable(dir+"/app", ".")
	assert.ErrorContains(t, err, "uses "+dir+"/c/shared.h, which is outside its module")

	tree, err := w.portable(dir, "./app")
	require.NoError(t, err)
	assert.Contains(t, tree, "c/shared.h")
}
