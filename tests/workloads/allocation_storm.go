// allocation_storm.cpp in Go. The time that it prints is the whole process's, so it includes the collector.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

var live [1024][]byte

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func main() {
	runtime.MemProfile(nil, false) // keeps the heap profile on
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		started := cpuNanoseconds()
		for count := 0; count < 40000; count++ {
			live[count%len(live)] = make([]byte, 16+count*7919%2048)
		}
		fmt.Println(cpuNanoseconds() - started)
	}
}
