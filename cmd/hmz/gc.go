package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Between two collections hmz may allocate half as much again as it keeps, within these bounds.
	minGarbage = 20 << 20
	maxGarbage = 48 << 20
	// minGCPercent takes the place of maxGarbage for a large heap, as a percentage of it.
	minGCPercent = 50
	// smallestHeap is the least that the runtime applies its percentage to.
	smallestHeap = 4 << 20
)

// paceGC sets the garbage collector's percentage from the live heap, now and after each collection.
// hmz keeps little and allocates fast, so at the default of 100 it would spend a fifth of its time on
// collecting, while a fixed higher one would multiply the memory of a large report. GOGC overrides it.
func paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	kept := max(live[0].Value.Uint64(), smallestHeap)
	percent := 100 * min(max(kept+kept/2, minGarbage), maxGarbage) / kept
	debug.SetGCPercent(int(max(percent, minGCPercent)))

	// The next collection finds this object unreachable.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceGC() }, struct{}{})
}
