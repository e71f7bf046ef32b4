// order_service.cpp in Go. It never reads its heap profile, so the linker switches that off.
//
//	order_service objects|twins|small|bounded KIB_PER_SECOND [PAGES_PER_ORDER]
//
// With `twins` the leak and the garbage have the same content too. With `small` the leak is a list of small nodes.
package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

const (
	blockBytes   = 1024
	nodeBytes    = 128
	queueLength  = 300
	cacheEntries = 500
)

type node struct {
	next *node
	text [nodeBytes - 8]byte
}

type shop struct {
	twins  bool
	orders [][]byte
	newest *node
	outbox [queueLength][]byte
	prices [cacheEntries][]byte
	part   []byte
}

func (s *shop) fill(block []byte, number int) []byte {
	if s.twins {
		number = 1
	}
	strconv.AppendInt(block[:0], int64(number)*7919, 10)
	return block
}

//go:noinline
func (s *shop) renderPage(number, pages int) {
	for page := 0; page < pages; page++ {
		s.part = s.fill(make([]byte, blockBytes), number*pages+page)
	}
	s.outbox[number%queueLength] = s.part
}

//go:noinline
func (s *shop) cachePrice(number int) {
	s.prices[number%cacheEntries] = s.fill(make([]byte, blockBytes), -number)
}

//go:noinline
func (s *shop) rememberOrder(number int, small bool) {
	if !small {
		s.orders = append(s.orders, s.fill(make([]byte, blockBytes), number))
		return
	}
	for part := 0; part < blockBytes/nodeBytes; part++ {
		s.newest = &node{next: s.newest}
		s.fill(s.newest.text[:], number+part)
	}
}

func main() {
	mode, pages := os.Args[1], 12
	kibPerSecond, _ := strconv.ParseFloat(os.Args[2], 64)
	if len(os.Args) > 3 {
		pages, _ = strconv.Atoi(os.Args[3])
	}
	store := &shop{twins: mode == "twins"}
	started, leaked := time.Now(), 0
	nextReport := started
	for number := 0; time.Since(started) < 10*time.Minute; number++ {
		store.renderPage(number, pages)
		store.cachePrice(number)
		if mode != "bounded" {
			store.rememberOrder(number, mode == "small")
			leaked += blockBytes
		}
		if now := time.Now(); !now.Before(nextReport) {
			nextReport = now.Add(100 * time.Millisecond)
			fmt.Printf("%.3f %d\n", float64(now.UnixMilli())/1000, leaked)
		}
		due := started.Add(time.Duration(float64(number) / kibPerSecond * float64(time.Second)))
		if early := time.Until(due); early > 5*time.Millisecond {
			time.Sleep(early)
		}
	}
}
