// Package nginx carries the include files inside the binary.
package nginx

import "embed"

// Includes holds the files that go into a bundle.
//
//go:embed *.conf
var Includes embed.FS
