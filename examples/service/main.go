// Command service answers searches over HTTP, and swaps in a refitted model
// without dropping a request.
//
//	go run ./examples/service -model corpus.lowrank -corpus corpus.txt
//	curl 'localhost:8080/search?q=sailing+ship&n=3'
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

	"github.com/lowrank-go/lowrank/engine/lsa"
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve on")
	modelPath := flag.String("model", "corpus.lowrank", "the model to load, and to replace after a refit")
	corpusPath := flag.String("corpus", "corpus.txt", "the file to refit on, with a document on each line")
	flag.Parse()
	if err := run(*address, *modelPath, *corpusPath); err != nil {
		log.Fatal(err)
	}
}

func run(address, modelPath, corpusPath string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	model, err := lsa.Load[float32](modelPath)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	log.Printf("searching %d documents on http://%s", model.Documents(), listener.Addr())
	server := &http.Server{Handler: newHandler(ctx, model, modelPath, corpusPath), ReadHeaderTimeout: 10 * time.Second}
	drained := make(chan error, 1)
	context.AfterFunc(ctx, func() { drained <- server.Shutdown(context.WithoutCancel(ctx)) })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-drained
}
