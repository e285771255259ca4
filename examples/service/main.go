// Command service answers searches over HTTP from an index that it also changes,
// refits and saves, without dropping a request.
//
//	go run ./examples/service -model corpus.lowrank
//	curl 'localhost:8080/search?q=sailing+ship&n=3'
//	curl localhost:8080/update -d '{"add": [{"id": "galleon", "text": "A Spanish ship"}]}'
//	curl -X POST localhost:8080/refit
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lowrank-go/lowrank/engine/search"
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	modelPath := flag.String("model", "corpus.lowrank", "the index to load, and to save after each change")
	flag.Parse()
	if err := run(*address, *modelPath); err != nil {
		log.Fatal(err)
	}
}

func run(address, modelPath string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	index, err := search.Load(modelPath)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	log.Printf("searching %d documents on http://%s", index.Len(), listener.Addr())
	server := &http.Server{Handler: newHandler(ctx, index, modelPath), ReadHeaderTimeout: 10 * time.Second}
	drained := make(chan error, 1)
	context.AfterFunc(ctx, func() { drained <- server.Shutdown(context.WithoutCancel(ctx)) })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-drained
}
