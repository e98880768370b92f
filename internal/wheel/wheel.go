// Package wheel writes Python wheels. The same files always give the same bytes.
package wheel

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
)

//go:embed *.tmpl
var templateFiles embed.FS

var (
	templates  = template.Must(template.ParseFS(templateFiles, "*.tmpl"))
	separators = regexp.MustCompile(`[-_.]+`)
	// epoch is the earliest time that a zip file can hold.
	epoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// A Tag says which interpreters can install a wheel.
type Tag struct{ Python, ABI, Platform string }

func (t Tag) String() string { return t.Python + "-" + t.ABI + "-" + t.Platform }

// A Wheel is a binary distribution with no dependencies.
type Wheel struct {
	Name    string // a Python identifier with a letter or digit in it
	Version string
	Summary string // one line
	Tag     Tag
	Files   map[string][]byte // by slash path below site-packages
}

// Distribution returns the name that installers know the wheel by.
func (w Wheel) Distribution() string {
	return strings.Trim(separators.ReplaceAllString(strings.ToLower(w.Name), "_"), "_")
}

// Save writes the wheel into dir and returns its path. The file appears whole or not at all.
func (w Wheel) Save(dir string) (string, error) {
	var archive bytes.Buffer
	if err := w.write(&archive); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-%s-%s.whl", w.Distribution(), w.Version, w.Tag)
	partial := filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
	defer os.Remove(partial)
	if err := os.WriteFile(partial, archive.Bytes(), 0o666); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.Rename(partial, path)
}

func (w Wheel) write(out io.Writer) error {
	type entry struct {
		name string
		data []byte
	}
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(w.Files)) {
		entries = append(entries, entry{name, w.Files[name]})
	}
	info := w.Distribution() + "-" + w.Version + ".dist-info/"
	for _, name := range []string{"METADATA", "WHEEL"} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name+".tmpl", w); err != nil {
			return err
		}
		entries = append(entries, entry{info + name, text.Bytes()})
	}

	var rows [][]string
	for _, e := range entries {
		sum := sha256.Sum256(e.data)
		digest := "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:])
		rows = append(rows, []string{e.name, digest, strconv.Itoa(len(e.data))})
	}
	var record bytes.Buffer
	if err := csv.NewWriter(&record).WriteAll(append(rows, []string{info + "RECORD", "", ""})); err != nil {
		return err
	}
	entries = append(entries, entry{info + "RECORD", record.Bytes()})

	archive := zip.NewWriter(out)
	// Compression is a visible part of a rebuild, and higher levels save only a few percent.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, 3)
	})
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(0o644)
		if strings.HasSuffix(e.name, ".so") {
			header.SetMode(0o755)
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
