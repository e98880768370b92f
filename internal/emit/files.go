package emit

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/analyse"
)

// fileMembers has the stubs of what _streams.py adds to a file's class, by the purpose that the class must have a
// function for. Every file gets those for "".
var fileMembers = []struct{ purpose, name, signature string }{
	{"read", "read", "(self, size: _builtins.int | None = -1, /) -> _builtins.bytes"},
	{"read", "read1", "(self, size: _builtins.int | None = -1, /) -> _builtins.bytes"},
	{"read", "readline", "(self, size: _builtins.int | None = -1, /) -> _builtins.bytes"},
	{"read", "readlines", "(self, hint: _builtins.int | None = -1, /) -> _builtins.list[_builtins.bytes]"},
	{"read", "readinto", "(self, buffer: _ext._TensorLike, /) -> _builtins.int"},
	{"read", "readinto1", "(self, buffer: _ext._TensorLike, /) -> _builtins.int"},
	{"write", "write", "(self, data: _ext._TensorLike, /) -> _builtins.int"},
	{"write", "writelines", "(self, lines: _abc.Iterable[_ext._TensorLike], /) -> None"},
	{"seek", "seek", "(self, offset: _builtins.int, whence: _builtins.int = 0, /) -> _builtins.int"},
	{"seek", "tell", "(self) -> _builtins.int"},
	{"", "readable", "(self) -> _builtins.bool"},
	{"", "writable", "(self) -> _builtins.bool"},
	{"", "seekable", "(self) -> _builtins.bool"},
	{"", "isatty", "(self) -> _builtins.bool"},
	{"", "flush", "(self) -> None"},
	{"", "close", "(self) -> None"},
	{"", "closed", "(self) -> _builtins.bool"},
}

// fileStubs returns the heads of those that a class has, and that none of Go's own members hides.
func fileStubs(c *analyse.Class) (heads []string) {
	if !c.IsFile() {
		return nil
	}
	taken := slices.Concat(
		each(c.Methods, func(fn *analyse.Function) string { return fn.Name }),
		each(c.Fields, func(f *analyse.Field) string { return f.Name }),
	)
	for _, member := range fileMembers {
		if slices.Contains(taken, member.name) || member.purpose != "" && c.Special[member.purpose] == nil {
			continue
		}
		head := "def " + member.name + member.signature
		if member.name == "closed" {
			head = "@_builtins.property\n    " + head
		}
		heads = append(heads, head)
	}
	if c.Special["read"] != nil && c.Special["iter"] == nil {
		heads = append(heads, "def __iter__(self) -> _abc.Iterator[_builtins.bytes]")
	}
	return heads
}
