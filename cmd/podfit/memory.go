package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// heapFloor raises the floor of paceCollector, for work that makes much garbage beside a heap that stays the same.
var heapFloor atomic.Uint64

// paceCollector lets a small heap grow to a floor before it is collected, and a large one by a part of itself. Go's one
// ratio has small questions spend a third of their time collecting, and large dumps take twice their memory. GOGC overrides it.
func paceCollector() {
	const leastPercent, mostPercent = 60, 800
	floorBytes := max(256<<20, heapFloor.Load())
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := min(mostPercent, 100*floorBytes/max(1, live[0].Value.Uint64()))
	debug.SetGCPercent(max(leastPercent, int(percent)-100))
	// This runs again after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
