package rig

import (
	"flag"
	"os"
	"testing"
)

// Main is a TestMain that runs several tests at once even on few cores, because they mostly wait.
func Main(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil { // -parallel is parsed later, and wins
		panic(err)
	}
	m.Run()
	_ = os.RemoveAll(builtDir)
}
