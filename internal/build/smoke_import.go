package build

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/dlpackgo/dlpackgo/internal/generate"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

// TimeoutVariable is the environment variable that sets Options.ImportTimeout, in seconds.
const TimeoutVariable = "DLPACKGO_IMPORT_TIMEOUT"

//go:embed smoke_import.py
var smokeImportScript string

const undefinedSymbol = "nothing defines the C symbol %s: add its source to the package, or its library to #cgo LDFLAGS"

// causes explain a failed import by what it printed. The first that matches is the one.
var causes = []struct {
	output *regexp.Regexp
	cause  string
}{
	{regexp.MustCompile(`ImportError: .*static TLS block`),
		"its C code has more thread-local data than a Go library may have (about 1 KB): " +
			"make a large __thread or thread_local variable a pointer to allocated memory"},
	{regexp.MustCompile(`ImportError: (.+): cannot open shared object file`),
		"the loader does not find $1: install it, link it statically, " +
			"or name its directory in LD_LIBRARY_PATH or with -Wl,-rpath"},
	{regexp.MustCompile(`ImportError: .*(?:undefined symbol: |symbol not found in flat namespace '_)([^\s']+)`),
		fmt.Sprintf(undefinedSymbol, "$1")},
	{regexp.MustCompile(`failed to reserve|out of memory|pthread_create failed`),
		"Go's runtime could not get memory or a thread: it needs about 1.5 GB of address space (ulimit -v)"},
	{regexp.MustCompile(`(?m)^panic: `), "Go panicked while it initialised a package"},
}

// A smokeTest imports a built package. Only an import runs the Go packages' initialisers and looks for the libraries
// that they link.
type smokeTest struct {
	name    string // for messages
	modules []string
	files   map[string][]byte
}

// modulesOf returns the Python names of the packages, given that of the top level.
func modulesOf(top string, packages []generate.Package) (names []string) {
	for _, p := range packages {
		names = append(names, strings.TrimSuffix(top+"."+p.Module, "."))
	}
	return names
}

// run writes the files into dir, and imports the modules from there.
func (t smokeTest) run(python toolchain.Python, dir string, limit time.Duration) error {
	defer os.RemoveAll(dir)
	if err := errors.Join(os.RemoveAll(dir), toolchain.WriteFiles(dir, t.files)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	// -S leaves out installed packages, among them an editable install's hook, which would build again.
	args := append([]string{"-S", "-P", "-B", "-c", smokeImportScript, dir}, t.modules...)
	cmd := exec.CommandContext(ctx, python.Executable, args...)
	cmd.WaitDelay = time.Second // a process that an initialiser started may keep the pipe open
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	_, err = os.Stat(filepath.Join(dir, ".imported"))
	if err == nil && cmd.ProcessState.Success() {
		return nil
	}

	output := strings.ReplaceAll(string(out), dir+string(filepath.Separator), "")
	cause := causeOf(output, cmd.ProcessState)
	if ctx.Err() != nil {
		cause = fmt.Sprintf("it was still starting after %v: a Go package's initialiser is blocked, "+
			"or needs more seconds in %s", limit, TimeoutVariable)
	}
	return fmt.Errorf("%s was built, but cannot be imported: %s\n%s\n"+
		"Nothing was written. If it is for a machine on which it will import, skip this check with %s=0",
		t.name, cause, strings.TrimSpace(output), TimeoutVariable)
}

func causeOf(output string, state *os.ProcessState) string {
	for _, c := range causes {
		if match := c.output.FindStringSubmatchIndex(output); match != nil {
			return string(c.output.ExpandString(nil, c.cause, output, match))
		}
	}
	switch {
	case strings.Contains(output, "ImportError: ") || strings.Contains(output, "Traceback (most recent call last)"):
		return "Python raised an exception"
	case state.Exited():
		return fmt.Sprintf("it ended the process (%v), as os.Exit or log.Fatal in a package's initialiser does", state)
	}
	return fmt.Sprintf("it crashed (%v)", state)
}
