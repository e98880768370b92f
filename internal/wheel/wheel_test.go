package wheel

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/sources"
)

var sample = Wheel{
	Name:     "_My__Lib_",
	Version:  "1.2.3",
	Summary:  "A summary",
	Tag:      "cp311-abi3-linux_x86_64",
	Files:    map[string][]byte{"lib/a,b.py": []byte("abc"), "lib/_ext.abi3.so": nil},
	Licences: map[string][]byte{"go/LICENSE": []byte("Terms")},
}

func save(t *testing.T, dir string) (string, error) {
	ours, err := sources.Find()
	require.NoError(t, err)
	return sample.Save(dir, ours, "python3")
}

func TestContents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path, err := save(t, dir)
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
		"Requires-Python: >=3.11\nLicense-File: go/LICENSE\n", read("METADATA"))
	assert.Equal(t, "Terms", read("licenses/go/LICENSE"))
	assert.Contains(t, read("WHEEL"), "Root-Is-Purelib: false\nTag: cp311-abi3-linux_x86_64\n")
	// The digest of "abc" is the SHA-256 standard's own example.
	assert.Contains(t, read("RECORD"), `"lib/a,b.py",sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3`+"\n")
	assert.Contains(t, read("RECORD"), "my_lib-1.2.3.dist-info/RECORD,,\n")
	assert.Equal(t, fs.FileMode(0o755), archive.File[0].Mode())
	assert.Equal(t, fs.FileMode(0o644), archive.File[1].Mode())
	assert.Equal(t, 1980, archive.File[0].Modified.Year())
}

func TestSameFilesGiveSameBytes(t *testing.T) {
	distinct := map[string]bool{}
	for range 10 {
		path, err := save(t, t.TempDir())
		require.NoError(t, err)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		distinct[string(data)] = true
	}
	assert.Len(t, distinct, 1)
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
