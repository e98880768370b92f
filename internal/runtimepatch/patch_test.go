package runtimepatch

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// newestGo is downloaded into the module cache, where an overlay is refused.
const newestGo = "go1.27.3"

func settings(t *testing.T, name string) toolchain.Go {
	g, err := toolchain.Settings(".", append(os.Environ(), "GOTOOLCHAIN="+name))
	require.NoError(t, err)
	return g
}

// The tests of what the hooks do are in the packages that have the rules.
func TestEachSupportedGoPassesTheTestsOfSupervision(t *testing.T) {
	for _, name := range []string{"local", newestGo} {
		t.Run(name, func(t *testing.T) {
			g, dir := settings(t, name), t.TempDir()
			patch, err := Write(g.Root, g.ModCache, filepath.Join(dir, "patch"))
			require.NoError(t, err)
			text, err := json.Marshal(map[string]any{"Replace": patch.Replace})
			require.NoError(t, err)
			overlay := filepath.Join(dir, "overlay.json")
			require.NoError(t, os.WriteFile(overlay, text, 0o666))

			cmd := exec.Command(filepath.Join(g.Root, "bin", "go"), "test", "-overlay="+overlay, "-tags=patched",
				"-trimpath", "-vet=off", "-count=1", "-timeout=5m", "-v",
				"../../pkg/internal/goroutine", "../../pkg/internal/unexposed")
			cmd.Env = append(append(os.Environ(), "GOTOOLCHAIN=local", "GOROOT="+g.Root, "CGO_ENABLED=0"), patch.Env...)
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Contains(t, string(out), "--- PASS: TestAMembersPanicEndsEachKindOfWait")
		})
	}
}

func TestNoLineMoves(t *testing.T) {
	root := settings(t, "local").Root
	texts, err := patched(root)
	require.NoError(t, err)
	for _, e := range edits {
		original, err := os.ReadFile(filepath.Join(root, "src", e.file))
		require.NoError(t, err)
		assert.Equal(t, strings.Count(string(original), "\n"), strings.Count(texts[e.file], "\n"), e.file)
	}
}

func TestAGoThatHasChangedIsRefused(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, toolchain.WriteFiles(root, map[string][]byte{"src/" + edits[0].file: []byte("package runtime")}))
	_, err := Write(root, "", t.TempDir())
	assert.ErrorContains(t, err, "select one of those with GOTOOLCHAIN")
	assert.ErrorContains(t, err, `runtime/runtime2.go has "gcAssistBytes int64" 0 times`)

	assert.ErrorContains(t, Explain(errors.New("# runtime\nundefined: hchan")), "select one of those with GOTOOLCHAIN")
	assert.EqualError(t, Explain(errors.New("# example.com/sync\nundefined: x")), "# example.com/sync\nundefined: x")
}
