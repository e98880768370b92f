package facts

// FileMethods lists the Go methods that a Python file can serve. Each has the methods that the file needs for it.
var FileMethods = map[string]string{
	"Read": "read", "ReadByte": "read", "ReadAt": "read seek", "Seek": "seek", "Size": "seek", "Close": "close",
	"Write": "write", "WriteByte": "write", "WriteString": "write", "WriteAt": "write seek", "Flush": "flush",
}
