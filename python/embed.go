// Package python embeds the runtime package. A program carries only the variables that it uses.
//
// It is not meant for other modules. It is outside internal/ only because go:embed cannot reach above its directory.
package python

import "embed"

// Runtime is what every built package carries, below the directory dlpackgo.
//
//go:embed dlpackgo/_ext.pyi dlpackgo/runtime/*.py dlpackgo/runtime/*.pyi
//go:embed dlpackgo/runtime/_*/*.py dlpackgo/runtime/_*/*.pyi
var Runtime embed.FS

// Exchange is the modules of Runtime that package exchange cannot work without.
//
//go:embed dlpackgo/runtime/_broken.py dlpackgo/runtime/_cache.py dlpackgo/runtime/_errors.py
//go:embed dlpackgo/runtime/_hints.py dlpackgo/runtime/_numbers.py dlpackgo/runtime/_exchange/*.py
var Exchange embed.FS

// Standalone imports those modules in an extension that has no runtime package.
//
//go:embed standalone.py
var Standalone string
