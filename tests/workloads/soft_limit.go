// Keeps 512 KiB a second alive beside twenty times as much garbage. Under GOMEMLIMIT with GOGC=off, its memory is level.
package main

import (
	"bytes"
	"time"
)

var sessions [][]byte
var reply []byte

func main() {
	for range time.Tick(time.Second / 16) {
		sessions = append(sessions, bytes.Repeat([]byte{1}, 32<<10))
		for i := 0; i < 20; i++ {
			reply = bytes.Repeat([]byte{2}, 32<<10)
		}
	}
}
