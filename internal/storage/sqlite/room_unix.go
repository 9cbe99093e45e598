//go:build linux || darwin

package sqlite

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// roomIn is how many more bytes can be written in a folder. If that is not known, it is plenty.
func roomIn(folder string) int64 {
	var stat unix.Statfs_t
	if err := unix.Statfs(folder, &stat); err != nil || stat.Blocks == 0 {
		return math.MaxInt64
	}
	if os.Geteuid() == 0 { // Root may also use the blocks that the file system holds back.
		return int64(stat.Bfree * uint64(stat.Bsize))
	}
	return int64(stat.Bavail * uint64(stat.Bsize))
}
