// Package varied differs between platforms, and links all the system libraries that Go's own packages do.
package varied

import (
	"crypto/x509"
	"net"
	"runtime"
)

const Platform = runtime.GOOS + "/" + runtime.GOARCH

func Network(host string) bool {
	_, err := net.LookupHost(host)
	_, other := new(x509.Certificate).Verify(x509.VerifyOptions{})
	return err == nil && other == nil
}
