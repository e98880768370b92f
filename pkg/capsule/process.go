package capsule

// Whatever uses this package is a guest in Python's process.
import _ "github.com/dlpackgo/dlpackgo/pkg/internal/process"
