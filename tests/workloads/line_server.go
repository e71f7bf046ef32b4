// line_server.cpp in Go. It has no heap profile, so its code is found with breakpoints.
package main

import (
	"bytes"
	"os"
	"strconv"
)

var catalogue, passing, leaked [][]byte

func makeObjects(count int) [][]byte {
	objects := make([][]byte, count)
	for index := range objects {
		objects[index] = make([]byte, 24+index%7*16)
	}
	return objects
}

func main() {
	every, _ := strconv.Atoi(os.Args[1])
	catalogue = makeObjects(200000)
	line := make([]byte, 1)
	for request := 1; ; request++ {
		if _, err := os.Stdin.Read(line); err != nil {
			return
		}
		passing = makeObjects(500)
		if request%every == 0 {
			leaked = append(leaked, bytes.Repeat([]byte{'x'}, every*256))
		}
		os.Stdout.Write(line)
	}
}
