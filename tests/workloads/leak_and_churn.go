// leak_and_churn.cpp in Go.
//
//	leak_and_churn heap|unprofiled|goroutines PER_SECOND
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

const stepBytes = 256 << 10

type store struct{ orders [][]byte }

var lastPage []byte

// Small enough to be inlined, so that only the tables of inlined calls can name it.
func (s *store) rememberOrder() { s.orders = append(s.orders, make([]byte, stepBytes)) }

//go:noinline
func renderPage() {
	lastPage = make([]byte, stepBytes)
	lastPage[0] = 1
}

//go:noinline
func watchOrder() { go func() { select {} }() }

func main() {
	mode := os.Args[1]
	perSecond, _ := strconv.ParseFloat(os.Args[2], 64)
	step := 1
	if mode != "goroutines" {
		step, perSecond = stepBytes, perSecond*1024
	}
	runtime.MemProfile(nil, false) // the linker switches the profile off in a program that never reads it
	if mode == "unprofiled" {
		runtime.MemProfileRate = 0
	}

	var shop store
	started := time.Now()
	for round := 1; ; round++ {
		for churn := 0; churn < 10; churn++ {
			if mode == "goroutines" {
				go func() {}()
			} else {
				renderPage()
			}
		}
		if mode == "goroutines" {
			watchOrder()
		} else {
			shop.rememberOrder()
			for page := 0; page < stepBytes; page += 4096 {
				shop.orders[round-1][page] = 1
			}
		}
		fmt.Printf("%.3f %d\n", float64(time.Now().UnixMilli())/1000, round*step)
		time.Sleep(time.Until(started.Add(time.Duration(float64(round*step) / perSecond * float64(time.Second)))))
	}
}
