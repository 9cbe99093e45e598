package sqlite

import (
	"math"

	"golang.org/x/sys/windows"
)

// roomIn is how many more bytes can be written in a folder. If that is not known, it is plenty.
func roomIn(folder string) int64 {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return math.MaxInt64
	}
	var available uint64
	if err := windows.GetDiskFreeSpaceEx(name, &available, nil, nil); err != nil {
		return math.MaxInt64
	}
	return int64(available)
}
