package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir creates a directory below dlpackgo's cache, if need be, and returns its real path.
func CacheDir(names ...string) (dir string, err error) {
	dir = os.Getenv("DLPACKGO_CACHE")
	if dir == "" {
		dir, err = os.UserCacheDir()
		dir = filepath.Join(dir, "dlpackgo")
	}
	if err == nil {
		dir, err = filepath.Abs(filepath.Join(dir, filepath.Join(names...)))
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", fmt.Errorf("%w: set DLPACKGO_CACHE to a writable directory", err)
	}
	return filepath.EvalSymlinks(dir)
}

// WriteFiles writes files below dir, by their slash-separated paths.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
