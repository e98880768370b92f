// Dlpackgo makes Python packages from Go packages. The dlpackgo wheel compiles it at first use, and
// starts it with its interpreter in DLPACKGO_PYTHON and its Go sources in DLPACKGO_SOURCES.
package main

import (
	"cmp"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dlpackgo/dlpackgo/internal/build"
	"github.com/dlpackgo/dlpackgo/internal/scaffold"
	"github.com/dlpackgo/dlpackgo/internal/sources"
	"github.com/dlpackgo/dlpackgo/internal/toolchain"
	"github.com/dlpackgo/dlpackgo/internal/wheel"
)

//go:embed usage.txt
var usage string

// A usageError is a fault in the command line.
type usageError struct{ error }

var errReported = errors.New("another process has failed, and said why")

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 1 if the work failed, 2 if the command line is wrong.
func run(args []string, stdout, stderr io.Writer) int {
	var err error
	switch {
	case len(args) == 0:
		fmt.Fprint(stderr, usage)
		return 2
	case args[0] == "build" || args[0] == "stage":
		err = runBuild(args[0], args[1:], stdout, stderr)
	case args[0] == "sources":
		err = runSources(args[1:], stderr)
	case args[0] == "new":
		err = runNew(args[1:], stdout)
	case args[0] == "help" || args[0] == "-h" || args[0] == "--help":
		err = flag.ErrHelp
	default:
		err = usageError{fmt.Errorf("unknown command %q", args[0])}
	}

	switch {
	case err == nil:
		return 0
	case err == flag.ErrHelp:
		fmt.Fprint(stdout, usage)
		return 0
	case err == errReported || err == wheel.ErrReported:
		return 1
	case errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "dlpackgo: %v (see dlpackgo --help)\n", err)
		return 2
	}
	fmt.Fprintf(stderr, "dlpackgo: %v\n", err)
	return 1
}

func buildOptions(stderr io.Writer) build.Options {
	return build.Options{HostPython: hostPython(), Progress: progressTo(stderr)}
}

func progressTo(out io.Writer) func(step string) {
	return func(step string) { fmt.Fprintf(out, "dlpackgo: %s\n", step) }
}

// A buildRequest is a command line of build or stage.
type buildRequest struct {
	options   build.Options
	platforms []toolchain.Platform // none means this machine
	outDir    string
}

// runBuild runs the command build or stage, which share their flags. stage serves the build backend and is not in
// the usage text: it leaves the contents of the wheel in a staging directory, for the backend to add to and pack.
func runBuild(command string, args []string, stdout, stderr io.Writer) error {
	request, err := parseBuild(command, args, stderr)
	if err != nil {
		return err
	}
	if command == "stage" {
		err = request.stage(stdout)
	} else {
		err = request.packEach(stdout, stderr)
	}
	if newer, ok := errors.AsType[*build.NewerGoError](err); ok && os.Getenv("GOTOOLCHAIN") != newer.Toolchain {
		request.options.Progress("switching to " + newer.Toolchain)
		return relaunch(newer.Toolchain, append([]string{command}, args...), stdout, stderr)
	}
	return err
}

func parseBuild(command string, args []string, stderr io.Writer) (r buildRequest, err error) {
	r.options = buildOptions(stderr)
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.StringVar(&r.outDir, "o", "dist", "")
	flags.StringVar(&r.options.Name, "name", "", "")
	flags.StringVar(&r.options.TargetPython, "python", "", "")
	flags.StringVar(&r.options.APIModule, "api-module", "", "")
	flags.StringVar(&r.options.Explain, "explain", "", "")
	flags.Var((*list)(&r.options.Directives), "directive", "")
	flags.Var((*list)(&r.options.Imports), "import", "")
	flags.Var((*list)(&r.options.Only), "only", "")
	flags.BoolVar(&r.options.Debug, "debug", false, "")
	var isSnippet bool
	var stepsFile string // for progress, if standard error is to have only the reason for a failure
	if command == "stage" {
		flags.StringVar(&r.options.Version, "project-version", "", "")
		flags.BoolVar(&r.options.IsLocal, "local", false, "")
		flags.BoolVar(&isSnippet, "snippet", false, "")
		flags.StringVar(&stepsFile, "steps", "", "")
	}
	var targets list
	flags.Var(&targets, "target", "")
	if r.options.Packages, err = parse(flags, args, "PKG"); err != nil {
		return r, err
	}
	if stepsFile != "" {
		steps, err := os.OpenFile(stepsFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666) // it stays open until the end
		if err != nil {
			return r, err
		}
		r.options.Progress = progressTo(steps)
	}
	if isSnippet {
		r.options.Snippet = r.options.Packages[0]
		r.options.Packages = nil
	}
	if r.options.ImportTimeout, err = importTimeout(); err != nil {
		return r, err
	}
	if r.platforms, err = toolchain.ParsePlatforms(targets); err != nil {
		return r, usageError{err}
	}
	return r, nil
}

// packEach writes a wheel for each platform. It prints each wheel's path, after its report unless that is the same as
// the last one.
func (r buildRequest) packEach(stdout, stderr io.Writer) error {
	var lastReport string
	return r.buildEach(func(contents wheel.Contents, report string) error {
		path, err := contents.Pack(r.outDir, r.options.HostPython, stderr)
		if err != nil {
			return err
		}
		if report != lastReport {
			lastReport = report
			fmt.Fprintln(stdout, report)
		}
		fmt.Fprintln(stdout, path)
		return nil
	})
}

// stage writes a staging directory and prints the report.
func (r buildRequest) stage(stdout io.Writer) error {
	if len(r.platforms) > 1 {
		return usageError{errors.New("stage takes one target")}
	}
	return r.buildEach(func(contents wheel.Contents, report string) error {
		if report != "" {
			fmt.Fprintln(stdout, report)
		}
		return contents.Stage(r.outDir)
	})
}

// buildEach builds for one platform after another, and passes each result to deliver.
func (r buildRequest) buildEach(deliver func(contents wheel.Contents, report string) error) error {
	options := r.options
	for i := range max(len(r.platforms), 1) {
		if len(r.platforms) > 0 {
			options.Target = &r.platforms[i]
			options.Progress("building for " + options.Target.Name)
		}
		result, err := build.Run(options)
		if err != nil {
			return err
		}
		if err := deliver(result.Contents, strings.TrimRight(result.Report, "\n")); err != nil {
			return err
		}
	}
	return nil
}

func importTimeout() (time.Duration, error) {
	text := cmp.Or(os.Getenv(build.TimeoutVariable), "30")
	limit, err := time.ParseDuration(text + "s")
	if err != nil || limit < 0 {
		return 0, fmt.Errorf("%s is %q: want a number of seconds", build.TimeoutVariable, text)
	}
	return limit, nil
}

// relaunch runs the launcher again, which compiles this program with the toolchain that it is told to use.
func relaunch(toolchain string, args []string, stdout, stderr io.Writer) error {
	ours, err := sources.Find()
	if err != nil {
		return err
	}
	const launcher = "import sys; sys.path.insert(0, sys.argv.pop(1)); import dlpackgo_build.command as c; c.main()"
	cmd := exec.Command(hostPython(), "-B", "-P", "-c", launcher, filepath.Join(ours.Dir, "python"))
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN="+toolchain)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	if err = cmd.Run(); cmd.ProcessState != nil && err != nil {
		return errReported
	}
	return err
}

// runSources serves the build backend, and is not in the usage text.
func runSources(args []string, stderr io.Writer) (err error) {
	options := buildOptions(stderr)
	flags := flag.NewFlagSet("sources", flag.ContinueOnError)
	outDir := flags.String("o", "", "")
	root := flags.String("root", "", "")
	flags.Var((*list)(&options.Imports), "import", "")
	if options.Packages, err = parse(flags, args, "PKG"); err != nil {
		return err
	}
	if *outDir == "" || !filepath.IsAbs(*root) {
		return usageError{errors.New("sources needs -o, and an absolute --root")}
	}
	return build.CopySources(options, *root, *outDir)
}

func runNew(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("new", flag.ContinueOnError)
	var wrap list
	flags.Var(&wrap, "wrap", "")
	dirs, err := parse(flags, args, "DIR")
	if err != nil {
		return err
	}
	if len(dirs) > 1 {
		return usageError{fmt.Errorf("new takes one DIR, got %d", len(dirs))}
	}
	project, err := scaffold.Write(dirs[0], hostPython(), wrap)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Created %s. Run `pip install .` there, then `import %s`.\n", dirs[0], project.Name)
	return nil
}

// A list is a flag that may be repeated.
type list []string

func (l *list) String() string { return fmt.Sprintf("%q", *l) }

func (l *list) Set(value string) error {
	if strings.TrimSpace(value) == "" {
		return errors.New("it is empty")
	}
	*l = append(*l, value)
	return nil
}

// parse reads flags among a command's operands, and returns the operands, of which there is at least one.
func parse(flags *flag.FlagSet, args []string, operand string) ([]string, error) {
	flags.SetOutput(io.Discard)
	var operands []string
	for len(args) > 0 {
		if err := flags.Parse(args); err == flag.ErrHelp {
			return nil, err
		} else if err != nil {
			return nil, usageError{err}
		}
		args = flags.Args()
		if len(args) > 0 {
			operands = append(operands, args[0])
			args = args[1:]
		}
	}
	if len(operands) == 0 {
		return nil, usageError{fmt.Errorf("%s needs a %s", flags.Name(), operand)}
	}
	var err error
	flags.Visit(func(f *flag.Flag) {
		if f.Value.String() == "" {
			err = usageError{fmt.Errorf("flag -%s is empty", f.Name)}
		}
	})
	return operands, err
}

func hostPython() string { return cmp.Or(os.Getenv("DLPACKGO_PYTHON"), "python3") }
