//go:build !purego

package half

import "github.com/dlpackgo/dlpackgo/pkg/internal/cpu"

var hasVectors = cpu.HasAVX2 && cpu.HasF16C
