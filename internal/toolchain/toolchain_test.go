package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeCommand makes PATH hold one program, which prints output.
func fakeCommand(t *testing.T, name, output string) {
	dir := t.TempDir()
	script := "#!/bin/sh\nprintf %s \"$FAKE_OUTPUT\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
	t.Setenv("PATH", dir)
	t.Setenv("FAKE_OUTPUT", output)
}

func TestMissingGo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := FindGo(".")
	assert.EqualError(t, err, "no go command on PATH: install Go 1.26 or later (https://go.dev/dl/)")
}

func TestGoVersions(t *testing.T) {
	for version, accepted := range map[string]bool{
		"go1.9":                  false,
		"go1.25.7":               false,
		"go1.25.7 X:greenteagc":  false,
		"go1.26.0":               true,
		"go1.100.1":              true,
		"devel go1.27-0123abcde": true,
	} {
		fakeCommand(t, "go", `{"GOVERSION": "`+version+`"}`)
		_, err := FindGo(t.TempDir())
		if accepted {
			assert.NoError(t, err, version)
		} else {
			assert.ErrorContains(t, err, "is too old: install Go 1.26", version)
		}
	}
}

func TestFindCompiler(t *testing.T) {
	fakeCommand(t, "my cc", "")
	t.Setenv("CC", "")
	python := Python{Executable: "python", Machine: "x86_64", Includes: []string{"headers"}}
	find := func(g Go, target *Platform) error {
		_, err := FindCompiler(g, python, python, target)
		return err
	}
	native := Go{OS: runtime.GOOS, Arch: runtime.GOARCH, CC: `"my cc" -m64`}
	assert.NoError(t, find(native, nil))
	assert.EqualError(t, find(native, &Platforms[2]),
		"building for macos-arm64 needs Zig: run `python -m pip install \"ziglang==0.17.*\"`")

	missing := native
	missing.CC = "gcc -m64"
	assert.Regexp(t, `no C compiler \("gcc" not found\): install gcc or clang.*ziglang`, find(missing, nil))

	cross := native
	cross.OS = "plan9"
	assert.ErrorContains(t, find(cross, nil), "unset GOOS and GOARCH")
}

func TestTheMacOSTargetIsOneOnWhichGoRuns(t *testing.T) {
	targets := map[string]string{"": "12.0", "10.9": "12.0", "11": "12.0", "12.3": "12.3", "14.0": "14.0"}
	for wanted, want := range targets {
		assert.Equal(t, want, Go{Version: "go1.26.0"}.macOSTarget(wanted), wanted)
	}
}

func TestParsePlatforms(t *testing.T) {
	all, err := ParsePlatforms([]string{"macos-arm64", "all"})
	require.NoError(t, err)
	assert.Equal(t, Platforms, all)
	_, err = ParsePlatforms([]string{"all", "linux-arm64"})
	assert.ErrorContains(t, err, `unknown target "linux-arm64": want linux-x86_64, linux-aarch64,`)
}

func TestTheUsersLinkerFlagsJoinOurs(t *testing.T) {
	c := Compiler{LDFlags: []string{"-L/a b", "-x"}}
	for users, want := range map[string]string{
		"":                             `-s -w -buildid= "-extldflags='-L/a b' -x"`,
		"-s=false -extldflags '-y -z'": `-s -w -buildid= -s=false -extldflags '-y -z' "-extldflags='-L/a b' -x -y -z"`,
		"--extldflags=-y":              `-s -w -buildid= --extldflags=-y "-extldflags='-L/a b' -x -y"`,
	} {
		got, err := c.LinkerFlags(users, Stripped)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestOnlyAStrippedLibraryLosesItsSymbols(t *testing.T) {
	c := Compiler{Strip: []string{"-s"}}
	for symbols, want := range map[Symbols]string{
		Stripped:      "-s -w -buildid= -extldflags=-s",
		FunctionNames: "-w -buildid= -extldflags=",
		DebugInfo:     "-buildid= -extldflags=",
	} {
		got, err := c.LinkerFlags("", symbols)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestParseFlags(t *testing.T) {
	flags, err := ParseFlags(` -race --tags=a  '-ldflags=-X "a.B=c d"' -tags=it's`)
	require.NoError(t, err)
	assert.Equal(t, Flags{
		{"race", "", false}, {"tags", "a", true}, {"ldflags", `-X "a.B=c d"`, true}, {"tags", "it's", true},
	}, flags)
	assert.Equal(t, "it's", flags.Value("tags"))
	assert.True(t, flags.IsOn("race"))
	assert.False(t, append(flags, Flag{"race", "false", true}).IsOn("race"))

	_, err = ParseFlags("-ldflags=-X a.B=c")
	assert.ErrorContains(t, err, `"a.B=c" is not a flag: put quotes around`)
	_, err = ParseFlags("'-x")
	assert.ErrorContains(t, err, "a ' is not closed")
}

func TestCgoCFlags(t *testing.T) {
	flags, err := Go{CFlags: "-O2 -g"}.CgoCFlags("-I/plain", "-I/a b", "-I/it's here")
	require.NoError(t, err)
	assert.Equal(t, `-O2 -I/plain '-I/a b' "-I/it's here"`, flags)

	flags, err = Go{CFlags: "-O0 -fsanitize=address"}.CgoCFlags()
	require.NoError(t, err)
	assert.Equal(t, "-O2 -O0 -fsanitize=address", flags)

	_, err = Go{}.CgoCFlags(`-I/it's "here"`)
	assert.ErrorContains(t, err, "both kinds of quote")
}

func TestFindPythonIgnoresTheCurrentDirectory(t *testing.T) {
	real, err := FindPython("python3")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("json.py", []byte("raise SystemExit(1)"), 0o644))

	p, err := FindPython(real.Executable)
	require.NoError(t, err)
	assert.Equal(t, 3, p.Version[0])
	assert.Contains(t, p.Keywords, "lambda")
	assert.Contains(t, p.StandardModules, "math")
	assert.NoError(t, p.CheckHeaders())
}

func TestUnusablePythons(t *testing.T) {
	for output, want := range map[string]string{
		`{"Implementation": "cpython", "Version": [3, 10, 4]}`: "python is cpython 3.10: use CPython 3.11 or later",

		"hello\n" + `{"Implementation": "pypy", "Version": [3, 11]}`: "python is pypy 3.11: use CPython",
		"hello": "python is not a working Python 3",
	} {
		fakeCommand(t, "python", output)
		_, err := FindPython("python")
		assert.ErrorContains(t, err, want)
	}
	_, err := FindPython("no-such-python")
	assert.ErrorContains(t, err, `no Python interpreter "no-such-python"`)
}

func TestMissingPartsOfPython(t *testing.T) {
	p := Python{Executable: "python", Version: [3]int{3, 12, 1}, Includes: []string{t.TempDir()}}
	assert.ErrorContains(t, p.CheckHeaders(), "apt install python3.12-dev")
	assert.ErrorContains(t, p.CheckPybindgen(), "pip install pybindgen==0.22.1")
}

func TestABI(t *testing.T) {
	python, abi, suffix := Python{Version: [3]int{3, 13, 0}}.ABI("linux")
	assert.Equal(t, []string{"cp311", "abi3", ".abi3.so"}, []string{python, abi, suffix})

	free := Python{Version: [3]int{3, 14, 0}, FreeThreaded: true, ABIFlags: "t", ExtSuffix: ".cpython-314t.so"}
	python, abi, suffix = free.ABI("linux")
	assert.Equal(t, []string{"cp314", "cp314t", ".cpython-314t.so"}, []string{python, abi, suffix})
}
