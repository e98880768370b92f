package columnar

import (
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
)

// A Mismatch says that an array's type is not the one that Go wants.
type Mismatch struct{ Want, Got string }

func (m *Mismatch) Error() string { return fmt.Sprintf("want %s, got %s; cast it", m.Want, m.Got) }

// Unwrap makes it a TypeError.
func (m *Mismatch) Unwrap() error { return dlpack.ErrDType }

// NullError returns the error for a null in place of a value that cannot be nil.
func NullError(t *Type) error {
	return core.Errorf(core.TypeError, "want %v, got a null; fill or drop the nulls, or take a pointer in Go", t)
}

// InField returns an error as that of one field.
func InField(name string, err error) error { return fmt.Errorf("in its field '%s': %w", name, err) }

func wrongLength(want, got int) error {
	return core.Errorf(core.ValueError, "want %d elements, got %d", want, got)
}
