//go:build !purego

package half

// Every arm64 has NEON, with its conversions of float16.
const hasVectors = true
