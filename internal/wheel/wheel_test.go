package wheel

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sample = Contents{
	Manifest: Manifest{
		Name:      "_My__Lib_",
		Version:   "1.2.3",
		Summary:   "A summary",
		Tag:       "cp311-abi3-linux_x86_64",
		APIModule: "__init__",
		Requires:  []string{"numpy"},
	},
	Files:    map[string][]byte{"lib/a,b.py": []byte("abc"), "lib/_ext.abi3.so": nil, "lib/x/y/é.py": []byte("deep")},
	Licences: map[string][]byte{"go/LICENSE": []byte("Terms")},
}

func pack(dir string) (string, error) { return sample.Pack(dir, "python3", os.Stderr) }

func TestContents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path, err := pack(dir)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "my_lib-1.2.3-cp311-abi3-linux_x86_64.whl"), path)
	left, _ := os.ReadDir(dir)
	assert.Len(t, left, 1)

	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	read := func(name string) string {
		text, err := fs.ReadFile(archive, "my_lib-1.2.3.dist-info/"+name)
		require.NoError(t, err)
		return string(text)
	}
	assert.Equal(t, "Metadata-Version: 2.4\nName: my_lib\nVersion: 1.2.3\nSummary: A summary\n"+
		"Requires-Python: >=3.11\nRequires-Dist: numpy\nLicense-File: go/LICENSE\n", read("METADATA"))
	assert.Equal(t, "Terms", read("licenses/go/LICENSE"))
	assert.Contains(t, read("WHEEL"), "Root-Is-Purelib: false\nTag: cp311-abi3-linux_x86_64\n")
	// The digest of "abc" is the SHA-256 standard's own example.
	assert.Contains(t, read("RECORD"), `"lib/a,b.py",sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3`+"\n")
	assert.Contains(t, read("RECORD"), "my_lib-1.2.3.dist-info/RECORD,,\n")
	nested, err := fs.ReadFile(archive, "lib/x/y/é.py")
	require.NoError(t, err)
	assert.Equal(t, "deep", string(nested))
	assert.Equal(t, fs.FileMode(0o755), archive.File[0].Mode())
	assert.Equal(t, fs.FileMode(0o644), archive.File[1].Mode())
	assert.Equal(t, 1980, archive.File[0].Modified.Year())
}

func TestSameFilesGiveSameBytes(t *testing.T) {
	distinct := map[string]bool{}
	for range 10 {
		path, err := pack(t.TempDir())
		require.NoError(t, err)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		distinct[string(data)] = true
	}
	assert.Len(t, distinct, 1)
}

func TestPackingLeavesNoStagingDirectory(t *testing.T) {
	out, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	_, err := pack(out)
	require.NoError(t, err)
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestPackerSaysWhyItFailed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o666))
	var stderr strings.Builder
	_, err := sample.Pack(file, "python3", &stderr)
	assert.ErrorIs(t, err, ErrReported)
	assert.Regexp(t, `^dlpackgo: cannot write the wheel: .*\n$`, stderr.String())
}

func TestPlatformTag(t *testing.T) {
	libc := []string{"libc.so.6", "ld-linux-x86-64.so.2"}
	for name, c := range map[string]struct {
		libraries, versions []string
		want                string
	}{
		"newest symbol":    {libc, []string{"GLIBC_2.3.2", "GLIBC_2.34", "GLIBC_2.4"}, "manylinux_2_34_x86_64"},
		"only old symbols": {libc, []string{"GLIBC_2.2.5"}, "manylinux_2_17_x86_64"},
		"another library":  {[]string{"libc.so.6", "libz.so.1"}, []string{"GLIBC_2.34"}, "linux_x86_64"},
		"unnumbered need":  {libc, []string{"GLIBC_2.34", "GLIBC_ABI_DT_RELR"}, "linux_x86_64"},
		"not glibc":        {[]string{"libc.so"}, nil, "linux_x86_64"},
	} {
		assert.Equal(t, c.want, linuxTag("x86_64", c.libraries, c.versions), name)
	}
}

func TestPlatformRefusesOtherFiles(t *testing.T) {
	_, err := Inspect([]byte("not a library at all"), "x86_64")
	assert.ErrorContains(t, err, "reading the extension")
}
