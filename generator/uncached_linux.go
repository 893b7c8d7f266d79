package generator

import (
	"os"

	"golang.org/x/sys/unix"
)

// bypassCache ignores failure: a file system without O_DIRECT goes on caching.
func bypassCache(file *os.File, on bool) {
	var flags int
	if on {
		flags = unix.O_DIRECT
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
}
