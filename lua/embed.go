// Package lua carries the edge's Lua modules, and their unit tests, inside the binary.
package lua

import "embed"

// Modules holds tideweir/.
//
//go:embed tideweir
var Modules embed.FS

// Specs holds spec/.
//
//go:embed spec
var Specs embed.FS
