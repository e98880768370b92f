// Package python embeds the runtime package. A program carries only the variables that it uses.
package python

import "embed"

// Runtime is what every built package carries, below the directory dlpackgo.
//
//go:embed dlpackgo/_ext.pyi dlpackgo/runtime/*.py
var Runtime embed.FS

// Exchange is the modules of Runtime that package exchange cannot work without.
//
//go:embed dlpackgo/runtime/_cache.py dlpackgo/runtime/_errors.py dlpackgo/runtime/_hints.py dlpackgo/runtime/_negotiate.py
//go:embed dlpackgo/runtime/_broken.py dlpackgo/runtime/_routes.py dlpackgo/runtime/_torch.py
var Exchange embed.FS

// Standalone imports those modules in an extension that has no runtime package.
//
//go:embed standalone.py
var Standalone string
