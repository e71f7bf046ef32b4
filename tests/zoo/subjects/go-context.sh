# shellcheck shell=bash disable=SC2034
# A child of a long-lived context is never cancelled, so its parent keeps it (golang/go#16099).

LIMIT=384M CAUSE='handleOrder|context'

install() {
  cat > main.go << 'END'
package main

import ("context"; "fmt"; "net/http"; "os"; "os/signal")

type key struct{}

var serving, _ = signal.NotifyContext(context.Background(), os.Interrupt)

func handleOrder(response http.ResponseWriter, request *http.Request) {
	for line := 0; line < 20; line++ {
		ctx, _ := context.WithCancel(context.WithValue(serving, key{}, make([]byte, 400)))
		fmt.Fprintln(response, ctx.Err())
	}
}

func main() { http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(handleOrder)) }
END
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 "$(conda_programs go-1.26 go-nocgo=1.26)/go" build -o shop main.go
}
serve() { exec ./shop; }
load() { request 240 /orders/; }
