// A service with two habits of real Go programs.
//
//	reloading_service leaky|mended SECONDS   reloads a 33 MB config that often; the leaky one keeps every old config
//	reloading_service burst THREADS          on SIGUSR1, blocks that many goroutines in system calls for a moment
package main

import (
	"bytes"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const configBytes = 33_000_000

var configs [][]byte

func reloadEvery(interval time.Duration, keepOld bool) {
	start := time.Now()
	for reloads := 1; ; reloads++ {
		if !keepOld {
			configs = nil
		}
		configs = append(configs, bytes.Repeat([]byte{1}, configBytes))
		runtime.GC() // the runtime's own collection every two minutes does not speed up with the test
		time.Sleep(time.Until(start.Add(interval * time.Duration(reloads))))
	}
}

// The runtime starts a thread for each blocked call, and never ends one.
func burstOnSignal(threads int) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	for range signals {
		for i := 0; i < threads; i++ {
			go func() { _ = syscall.Nanosleep(&syscall.Timespec{Sec: 3}, nil) }()
		}
	}
}

func main() {
	number, _ := strconv.ParseFloat(os.Args[2], 64)
	if os.Args[1] == "burst" {
		burstOnSignal(int(number))
	}
	reloadEvery(time.Duration(number*float64(time.Second)), os.Args[1] == "leaky")
}
